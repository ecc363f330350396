"""Scores as tables, and a run of rounds as a page with a plot."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..storage.atomic import replacing, write_json

Scores = Mapping[str, Any]
GROUPS = ("all", "old", "new")
Table = tuple[list[str], list[list[str]]]


class Measure(NamedTuple):
    """A headline figure."""

    title: str
    part: Scores
    key: str

    def of(self, group: str) -> float | None:
        return self.part[group][self.key] if _size(self.part[group]) else None


def headlines(scores: Scores) -> list[Measure]:
    found = []
    if "k" in scores:
        found += [
            Measure(f"Recall@{scores['k']}", scores, "recall_at_k"),
            Measure("F1", scores, "f1"),
        ]
    if "sentences" in scores:
        found.append(Measure("Sentence F1", scores["sentences"], "f1"))
    return found


def score_tables(scores: Scores) -> list[Table]:
    accepted = {"precision": "P", "recall": "R", "f1": "F1"}
    tables = []
    if "k" in scores:
        suggested = {"recall_at_k": f"Recall@{scores['k']}", "suggestion_precision": "Suggestion P"}
        tables.append(_table(scores, "Triggers", suggested | accepted))
    if "sentences" in scores:
        tables.append(_table(scores["sentences"], "Texts", accepted))
    return [table for table in tables if table[1]]


def warnings_about(scores: Scores) -> list[str]:
    warnings = []
    if "k" in scores and scores["all"]["triggers"] and not scores["all"]["recall_at_k"]:
        warnings.append(
            "The pipeline found none of the triggers. Check the types and the language."
        )
    types = scores.get("sentences", scores).get("types", {})
    if unknown := [name for name, row in types.items() if row["age"] == "unknown"]:
        warnings.append(f"The pipeline doesn't know {', '.join(unknown)}; they count as missed.")
    return warnings


def write_report(rounds: Sequence[Scores], folder: Path) -> Path:
    """Write report.md, report.png and report.json. Each round has its number and its `split`."""
    header = ["Round", "Scored on"]
    header += [f"{measure.title}, {group}" for measure in headlines(rounds[-1]) for group in GROUPS]
    rows = [
        [str(scores["round"]), scores["split"]]
        + [
            "" if (value := measure.of(group)) is None else f"{value:.1f}"
            for measure in headlines(scores)
            for group in GROUPS
        ]
        for scores in rounds
    ]
    parts = ["# Scores by round", _markdown(header, rows), "![Scores by round](report.png)"]
    if any(scores["split"] == "train" for scores in rounds):
        parts.append("Scores on `train` flatter the pipeline. Add test files for real ones.")
    for scores in rounds:
        parts += [f"## Round {scores['round']}", *starmap(_markdown, score_tables(scores))]
        parts += map(_plain, warnings_about(scores))
    write_json(folder / "report.json", rounds)
    _plot(rounds, folder / "report.png")
    with replacing(folder / "report.md") as draft:
        draft.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    return folder / "report.md"


def _size(scores: Scores) -> int:
    return scores.get("triggers", scores.get("texts"))


def _table(scores: Scores, unit: str, titles: Mapping[str, str]) -> Table:
    def cells(row: Scores) -> list[str]:
        return [str(_size(row)), *(f"{row[key]:.1f}" for key in titles)]

    rows = [[name, row["age"], *cells(row)] for name, row in scores["types"].items()]
    rows += [
        [f"({name} types)", "", *cells(scores[name])] for name in GROUPS if _size(scores[name])
    ]
    return ["Type", "Age", unit, *titles.values()], rows


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *(list(map(_plain, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _plain(text: str) -> str:
    """Type names are the user's text, and must not become Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>|&]", r"\\\g<0>", " ".join(text.split()))


def _plot(rounds: Sequence[Scores], path: Path) -> None:
    from matplotlib.figure import Figure  # Slow to import, and only this needs it.
    from matplotlib.ticker import MaxNLocator

    by_measure = list(zip(*map(headlines, rounds), strict=True))
    figure = Figure(figsize=(4.5 * max(1, len(by_measure)), 3.5), layout="constrained")
    numbers = [scores["round"] for scores in rounds]
    for place, measures in enumerate(by_measure, 1):
        axes = figure.add_subplot(1, len(by_measure), place)
        for group, style in zip(GROUPS, ("o-", "s--", "^:"), strict=True):
            values = np.array([measure.of(group) for measure in measures], float)
            axes.plot(numbers, values, style, label=f"{group} types")
        axes.set(title=measures[0].title, xlabel="Round", ylim=(0, 103))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower left")
    with replacing(path) as draft:
        figure.savefig(draft, dpi=120)
