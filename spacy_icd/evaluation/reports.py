"""Scores as tables, and a run of rounds as a page with a plot."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..storage import replacing, write_json

Scores = Mapping[str, Any]
GROUPS = ("all", "old", "new")
_MEASURES = ("triggers", "recall_at_k", "suggestion_precision", "precision", "recall", "f1")


def score_table(scores: Scores) -> tuple[list[str], list[list[str]]]:
    header = ["Type", "Age", "Triggers", f"Recall@{scores['k']}", "Suggestion P", "P", "R", "F1"]
    rows = [[name, one["age"], *_cells(one)] for name, one in scores["types"].items()]
    rows += [[f"({name} types)", "", *_cells(scores[name])] for name in _filled(scores)]
    return header, rows


def warnings_about(scores: Scores) -> list[str]:
    warnings = []
    if scores["all"]["triggers"] and not scores["all"]["recall_at_k"]:
        warnings.append(
            "The pipeline found none of the triggers. Check the types and the language."
        )
    if unknown := [name for name, one in scores["types"].items() if one["age"] == "unknown"]:
        warnings.append(f"The pipeline doesn't know {', '.join(unknown)}; they count as missed.")
    return warnings


def write_report(rounds: Sequence[Scores], folder: Path) -> Path:
    """Write report.md, report.png and report.json. Each round has its number and its `split`."""
    k = rounds[-1]["k"]
    header = ["Round", "Scored on"]
    header += [f"{measure}, {group}" for measure in (f"Recall@{k}", "F1") for group in GROUPS]
    rows = [
        [str(one["round"]), one["split"]]
        + [
            f"{one[group][measure]:.1f}" if group in _filled(one) else ""
            for measure in ("recall_at_k", "f1")
            for group in GROUPS
        ]
        for one in rounds
    ]
    parts = ["# Scores by round", _markdown(header, rows), "![Scores by round](report.png)"]
    if any(one["split"] == "train" for one in rounds):
        parts.append("Scores on `train` flatter the pipeline. Add test files for real ones.")
    for one in rounds:
        parts += [f"## Round {one['round']}", _markdown(*score_table(one))]
        parts += map(_plain, warnings_about(one))
    write_json(folder / "report.json", rounds)
    _plot(rounds, folder / "report.png")
    with replacing(folder / "report.md") as draft:
        draft.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    return folder / "report.md"


def _filled(scores: Scores) -> list[str]:
    return [group for group in GROUPS if scores[group]["triggers"]]


def _cells(scores: Scores) -> list[str]:
    return [str(scores["triggers"]), *(f"{scores[name]:.1f}" for name in _MEASURES[1:])]


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *(list(map(_plain, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _plain(text: str) -> str:
    """Type names are the user's text, and must not become Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>|&]", r"\\\g<0>", " ".join(text.split()))


def _plot(rounds: Sequence[Scores], path: Path) -> None:
    from matplotlib.figure import Figure  # Slow to import, and only this needs it.
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(9, 3.5), layout="constrained")
    titles = {"recall_at_k": f"Recall@{rounds[-1]['k']}", "f1": "F1 of accepted events"}
    for axes, (measure, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        for group, style in zip(GROUPS, ("o-", "s--", "^:"), strict=True):
            shown = [one for one in rounds if group in _filled(one)]
            values = [one[group][measure] for one in shown]
            axes.plot([one["round"] for one in shown], values, style, label=f"{group} types")
        axes.set(title=title, xlabel="Round", ylim=(0, 103))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    with replacing(path) as draft:
        figure.savefig(draft, dpi=120)
