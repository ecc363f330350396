"""From scored candidates to suggestions for a reviewer and accepted events for a program."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from torch import Tensor

from .candidates import Spans
from .constants import RIVAL_SHARE


class Scores(NamedTuple):
    scores: Tensor  # [spans, types], from 0 to 1.
    salience: Tensor  # [spans]: how surely a span is some trigger, or 0 if not worth a look.


class Choice(NamedTuple):
    span: int
    type: int
    score: float


def suggest(spans: Spans, scores: np.ndarray, salience: np.ndarray, k: int) -> list[list[Choice]]:
    """For each potential event, the k best pairs of span and type, in the text's order.

    The potential events are the most salient spans that don't overlap; a span of salience 0
    leads none. `scores` is [spans, types], and a score of 0 is never offered.
    """
    groups: dict[int, list[Choice]] = {}
    for leader in apart(spans, salience):
        near = np.flatnonzero(
            (spans.starts < spans.ends[leader]) & (spans.ends > spans.starts[leader])
        )
        flat = scores[near].ravel()
        best = np.argsort(-flat, kind="stable")[:k]
        rows, types = np.divmod(best[flat[best] > 0], scores.shape[1])
        group = [
            _choice(scores, row, column) for row, column in zip(near[rows], types, strict=True)
        ]
        if group:
            groups.setdefault(group[0].span, group)
    return [groups[span] for span in sorted(groups)]


def accept(
    spans: Spans,
    scores: np.ndarray,
    salience: np.ndarray,
    rivals: np.ndarray,
    groups: np.ndarray,
    threshold: float,
) -> list[Choice]:
    """The best salient spans at or above the threshold, with their types.

    `rivals` is [types, types]: whether one type may displace the other on a span. `groups` has a
    number for each type, and the spans that are accepted for one group don't overlap.
    """
    passing = np.where((scores >= threshold) & (salience > 0)[:, None], scores, 0)
    choices = []
    for group in np.unique(groups[passing.any(0)]):
        own = np.flatnonzero(groups == group)
        for row in apart(spans, passing[:, own].max(1)):
            types = own[passing[row, own] > 0]
            odds = (_log_odds(scores[row, types]) - _log_odds(np.array(threshold))).clip(min=0)
            to_beat = (odds * rivals[np.ix_(types, types)]).max(1)
            choices += [_choice(scores, row, type) for type in types[odds >= RIVAL_SHARE * to_beat]]
    return sorted(choices, key=lambda choice: (choice.span, -choice.score))


def apart(spans: Spans, priority: np.ndarray) -> Iterator[int]:
    """Spans by falling priority, skipping those of priority 0 and those under an earlier one."""
    taken = np.zeros(spans.ends.max(initial=0), bool)
    rows = np.flatnonzero(priority)
    for row in rows[np.argsort(-priority[rows], kind="stable")].tolist():
        tokens = taken[spans.starts[row] : spans.ends[row]]
        if not tokens.any():
            tokens[:] = True
            yield row


def columns(labels: Iterable[str], wanted: Collection[str]) -> list[int]:
    """Where each of the wanted labels stands among `labels`."""
    places = {label: column for column, label in enumerate(labels)}
    return [places[label] for label in wanted]


def _choice(scores: np.ndarray, row: int, column: int) -> Choice:
    return Choice(int(row), int(column), float(scores[row, column]))


def _log_odds(scores: np.ndarray) -> np.ndarray:
    scores = scores.astype(np.float64).clip(1e-7, 1 - 1e-7)
    return np.log(scores / (1 - scores))
