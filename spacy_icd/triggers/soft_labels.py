"""Boundary smoothing: a span near a trigger is partly that trigger."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ..data.records import Record
from ..storage.checksums import digest
from .candidates import Candidates, Placement, Shape
from .constants import SOFT_LABEL_DISCOUNT


class Targets(NamedTuple):
    """What one text says about each of its candidates."""

    soft: np.ndarray  # [candidates, types]: the soft label for each type.
    trusted: np.ndarray  # [candidates, types]: whether a low soft label counts against the type.
    usable: np.ndarray  # [candidates]: false around a trigger that no candidate covers.
    neighbourhoods: list[tuple[np.ndarray, np.ndarray]]  # Each trigger's rows and soft labels.


def tag_pattern(candidates: Candidates, start: int, end: int) -> int | None:
    """A hash of the parts of speech between two offsets, or None without a tagger."""
    first = bisect_right(candidates.words, start, key=lambda word: word.end)
    stop = bisect_left(candidates.words, end, key=lambda word: word.start)
    tags = [word.tag for word in candidates.words[first:stop]]
    return digest(tags) if any(tags) else None


def soft_labels(
    candidates: Candidates, trigger: Placement, patterns: Collection[int]
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that overlap a trigger, and overlap × word integrity × part of speech for each."""
    overlap = candidates.overlap(trigger)
    rows = np.flatnonzero(overlap)
    starts, ends = candidates.offsets
    integrity = np.where(candidates.spans.shapes[rows] == Shape.WORD, 1, SOFT_LABEL_DISCOUNT)
    seen = [tag_pattern(candidates, starts[row], ends[row]) for row in rows]
    plausibility = [1 if tags is None or tags in patterns else SOFT_LABEL_DISCOUNT for tags in seen]
    # The marked span is right even where the word source disagrees.
    return rows, np.where(overlap[rows] == 1, 1, overlap[rows] * integrity * plausibility)


def make_targets(
    record: Record, candidates: Candidates, labels: Sequence[str], patterns: Collection[int]
) -> Targets:
    soft = np.zeros((len(candidates), len(labels)), np.float32)
    checked = record.checked
    trusted = np.tile(np.array([label in checked for label in labels], bool), (len(candidates), 1))
    usable = np.ones(len(candidates), bool)
    neighbourhoods = []
    for trigger in record.triggers:
        placement = candidates.place(trigger)
        rows, values = soft_labels(candidates, placement, patterns)
        if placement.index is None:
            usable[rows] = False
            continue
        column = labels.index(trigger.type)
        soft[rows, column] = np.maximum(soft[rows, column], values)
        trusted[rows, column] = True
        neighbourhoods.append((rows, values))
    for trigger in record.rejected:
        row = candidates.place(trigger).index
        if row is not None and trigger.type in labels:
            soft[row, labels.index(trigger.type)] = 0
            trusted[row, labels.index(trigger.type)] = True
    return Targets(soft, trusted, usable | soft.any(1), neighbourhoods)
