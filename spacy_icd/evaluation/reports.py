"""Scores as tables, and a run of rounds as a page with a plot."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..storage.atomic import replacing, write_json

Scores = Mapping[str, Any]
GROUPS = ("all", "old", "new")
_PARTS = {"arguments": "Argument F1", "status": "Status F1", "sentences": "Sentence F1"}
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
    return found + [Measure(_PARTS[key], scores[key], "f1") for key in _PARTS if key in scores]


def score_tables(scores: Scores) -> list[Table]:
    accepted = {"precision": "P", "recall": "R", "f1": "F1"}
    tables = []
    if "k" in scores:
        suggested = {"recall_at_k": f"Recall@{scores['k']}", "suggestion_precision": "Suggestion P"}
        tables.append(_table(scores, "Triggers", suggested | accepted))
    if "arguments" in scores:
        tables.append(_role_table(scores["arguments"], accepted | {"overlap_f1": "Overlap F1"}))
    if "status" in scores:
        tables.append(_status_table(scores["status"]["all"], accepted))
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
    curves = _curves(rounds)
    header = ["Round", "Scored on", *(f"{title}, {group}" for title in curves for group in GROUPS)]
    rows = [
        [str(scores["round"]), scores["split"]]
        + [
            "" if (value := by_group[group][place]) is None else f"{value:.1f}"
            for by_group in curves.values()
            for group in GROUPS
        ]
        for place, scores in enumerate(rounds)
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


def _curves(rounds: Sequence[Scores]) -> dict[str, dict[str, list[float | None]]]:
    """Each headline's value by group and round. Arguments, say, may start in a later round."""
    curves: dict[str, dict[str, list[float | None]]] = {}
    for place, scores in enumerate(rounds):
        for measure in headlines(scores):
            by_group = curves.setdefault(measure.title, {g: [None] * len(rounds) for g in GROUPS})
            for group in GROUPS:
                by_group[group][place] = measure.of(group)
    return curves


def _size(scores: Scores) -> int:
    return next(
        scores[key] for key in ("triggers", "texts", "arguments", "events") if key in scores
    )


def _cells(row: Scores, keys: Iterable[str]) -> list[str]:
    return [str(_size(row)), *(f"{row[key]:.1f}" if key in row else "" for key in keys)]


def _table(scores: Scores, unit: str, titles: Mapping[str, str]) -> Table:
    rows = [[name, row["age"], *_cells(row, titles)] for name, row in scores["types"].items()]
    return ["Type", "Age", unit, *titles.values()], rows + _group_rows(scores, titles)


def _role_table(scores: Scores, titles: Mapping[str, str]) -> Table:
    rows = [
        [name, role, *_cells(row, titles)]
        for name, own in scores["types"].items()
        for role, row in own["roles"].items()
    ]
    return ["Type", "Role", "Arguments", *titles.values()], rows + _group_rows(scores, titles)


def _status_table(scores: Scores, titles: Mapping[str, str]) -> Table:
    rows = [[name, "", *_cells(row, titles)] for name, row in scores["statuses"].items()]
    mean = ["(mean)", "", *_cells(scores, titles)]
    return ["Status", "", "Events", *titles.values()], [*rows, mean]


def _group_rows(scores: Scores, titles: Mapping[str, str]) -> list[list[str]]:
    groups = [name for name in GROUPS if _size(scores[name])]
    return [[f"({name} types)", "", *_cells(scores[name], titles)] for name in groups]


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *(list(map(_plain, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _plain(text: str) -> str:
    """Type names are the user's text, and must not become Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>|&]", r"\\\g<0>", " ".join(text.split()))


def _plot(rounds: Sequence[Scores], path: Path) -> None:
    from matplotlib.figure import Figure  # Slow to import, and only this needs it.
    from matplotlib.ticker import MaxNLocator

    curves, numbers = _curves(rounds), [scores["round"] for scores in rounds]
    columns = min(3, len(curves)) or 1
    lines = math.ceil(len(curves) / columns) or 1
    figure = Figure(figsize=(4.5 * columns, 3.5 * lines), layout="constrained")
    for place, (title, by_group) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(lines, columns, place)
        for group, style in zip(GROUPS, ("o-", "s--", "^:"), strict=True):
            axes.plot(numbers, np.array(by_group[group], float), style, label=f"{group} types")
        axes.set(title=title, xlabel="Round", ylim=(0, 103))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower left")
    with replacing(path) as draft:
        figure.savefig(draft, dpi=120)
