"""What is kept of a taught record: span vectors and hashes, and no text."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache

import numpy as np
from torch import Tensor

from ...data.labels import merged_names
from ...data.records import Record
from ...encoder.vectors import quantize, unit_vectors
from ...storage.checksums import digest
from ..candidates import Candidates, Shape

NEAR_OVERLAP = 0.25


class Role(IntEnum):
    """What a span is to one type."""

    UNKNOWN = 0
    UNMARKED = 1
    NEAR = 2  # Overlaps a trigger of the type.
    OTHER_TYPE = 3
    REJECTED = 4
    MARKED = 5
    NAME = 6  # The type's own name, as a free example.


@cache
def row_type(width: int) -> np.dtype:
    hashes = [("text", "i8"), ("span", "i8"), ("word", "i8")]
    # A row is `chosen` if its text's marks were a choice among the known types.
    facts = [("shape", "u1"), ("role", "u1"), ("chosen", "?")]
    return np.dtype([*hashes, *facts, ("vector", "i1", width)])


def make_rows(vectors: Tensor) -> np.ndarray:
    rows = np.zeros(len(vectors), row_type(vectors.shape[1]))
    rows["vector"] = quantize(vectors)
    return rows


def vectors_of(rows: np.ndarray) -> Tensor:
    return unit_vectors(rows["vector"])


def concatenate(parts: Sequence[np.ndarray]) -> np.ndarray:
    """As numpy's own, but several times faster for rows that have fields."""
    raw = f"V{parts[0].dtype.itemsize}"
    return np.concatenate([part.view(raw) for part in parts]).view(parts[0].dtype)


def select(rows: np.ndarray, which: np.ndarray) -> np.ndarray:
    return rows.view(f"V{rows.dtype.itemsize}")[which].view(rows.dtype)


@dataclass(frozen=True, eq=False)
class Lesson:
    """One labelled version of one text."""

    text: int
    rows: np.ndarray
    # For each type that the record names, the roles of spans by their hash.
    roles: Mapping[str, Mapping[int, int]]
    checked: frozenset[str]
    # The types that the marked spans are known not to have, unless marked so.
    ruled_out: frozenset[str]

    def spans(self, label: str, role: Role) -> set[int]:
        return {span for span, own in self.roles.get(label, {}).items() if own == role}

    def marks(self, label: str) -> bool:
        return Role.MARKED in self.roles.get(label, {}).values()

    def concerns(self, label: str) -> bool:
        return label in self.checked or label in self.roles or label in self.ruled_out

    def roles_for(self, label: str) -> np.ndarray:
        default = Role.UNMARKED if label in self.checked else Role.UNKNOWN
        roles = np.full(len(self.rows), default, np.uint8)
        special: dict[int, int] = {}
        if label in self.ruled_out:
            for other in self.roles:
                special |= dict.fromkeys(self.spans(other, Role.MARKED), Role.OTHER_TYPE)
        if special := special | dict(self.roles.get(label, {})):
            roles[:] = [special.get(span, default) for span in self.rows["span"].tolist()]
        return roles

    def relabelled(self, sources: Mapping[str, Collection[str]]) -> Lesson:
        """Under new names, each standing for some old ones."""
        roles: dict[str, dict[int, int]] = {}
        for new, olds in sources.items():
            if not any(old in self.roles for old in olds):
                continue
            merged = roles[new] = {}
            for old in olds:
                for span, role in self.roles.get(old, {}).items():
                    merged[span] = max(role, merged.get(span, role))
            # Rejected as one of the merged types, a span may still be another of them.
            for span, role in list(merged.items()):
                if role == Role.REJECTED and not all(
                    old in self.checked or span in self.spans(old, Role.REJECTED) for old in olds
                ):
                    del merged[span]

        def whole(names: frozenset[str]) -> frozenset[str]:
            return frozenset(merged_names(names, self.roles, sources))

        return replace(
            self, roles=roles, checked=whole(self.checked), ruled_out=whole(self.ruled_out)
        )


# Each text's versions, oldest first, by the text's hash and in the order of teaching.
Texts = Mapping[int, tuple[Lesson, ...]]


def make_name(words: str, vector: Tensor) -> np.ndarray:
    row = make_rows(vector[None])
    row["text"] = row["span"] = row["word"] = digest("name", words)
    row["role"] = Role.NAME
    return row


def roles_of(record: Record, candidates: Candidates) -> dict[str, dict[int, int]]:
    by_row = _roles_by_row(record, candidates)
    return {
        label: dict(zip(_span_keys(record, candidates, list(roles)), roles.values(), strict=True))
        for label, roles in by_row.items()
    }


def make_lesson(
    record: Record, candidates: Candidates, states: Tensor, ruled_out: Collection[str]
) -> Lesson:
    """Keep the spans on and around the marks and, if any type was checked, the other words."""
    keep = np.zeros(len(candidates), bool)
    if record.checked:
        keep = (candidates.spans.shapes == Shape.WORD) & ~_is_identifier(candidates)
    for special in _roles_by_row(record, candidates).values():
        keep[list(special)] = True
    kept = np.flatnonzero(keep)
    rows = make_rows(candidates.spans.take(kept).pooling(states).vectors)
    starts, ends = (offsets[kept].tolist() for offsets in candidates.offsets)
    rows["text"] = digest(record.text)
    rows["span"] = _span_keys(record, candidates, kept.tolist())
    rows["word"] = [digest(record.text[a:b].lower()) for a, b in zip(starts, ends, strict=True)]
    rows["shape"] = candidates.spans.shapes[kept]
    rows["chosen"] = bool(ruled_out)
    # In the order of their hashes, the rows no longer spell out the text.
    rows = select(rows, rows["span"].argsort())
    roles = roles_of(record, candidates)
    return Lesson(digest(record.text), rows, roles, record.checked, frozenset(ruled_out))


def evidence(versions: Sequence[Lesson], label: str) -> list[np.ndarray]:
    """The rows that bear on a type, with their roles. A later version overrules an earlier one."""
    parts: list[np.ndarray] = []
    is_settled = False
    for lesson in reversed(versions):
        if not lesson.concerns(label):
            continue
        roles = lesson.roles_for(label)
        keep = roles == Role.REJECTED if is_settled else roles != Role.UNKNOWN
        for later in parts:
            # A rejection outlives a later version that merely leaves the span unmarked.
            decided = later["span"][later["role"] >= Role.REJECTED]
            keep &= ~np.isin(lesson.rows["span"], decided)
            keep &= (roles == Role.REJECTED) | ~np.isin(lesson.rows["span"], later["span"])
        parts.append(select(lesson.rows, keep))
        parts[-1]["role"] = roles[keep]
        is_settled |= label in lesson.checked
    return parts


def _roles_by_row(record: Record, candidates: Candidates) -> dict[str, dict[int, int]]:
    roles: dict[str, dict[int, int]] = {}
    for trigger in record.triggers:
        placement = candidates.place(trigger)
        overlap = candidates.overlap(placement)
        own = roles.setdefault(trigger.type, {})
        if placement.index is None:
            # No candidate is this trigger, but its words are no evidence against the type.
            own |= dict.fromkeys(np.flatnonzero(overlap).tolist(), Role.UNKNOWN) | own
        else:
            is_word = (overlap > 0) & (candidates.spans.shapes == Shape.WORD)
            near = np.flatnonzero((overlap >= NEAR_OVERLAP) | is_word).tolist()
            own |= dict.fromkeys(near, Role.NEAR) | own | {placement.index: Role.MARKED}
    for trigger in record.rejected:
        if (row := candidates.place(trigger).index) is not None:
            roles.setdefault(trigger.type, {})[row] = Role.REJECTED
    return roles


def _span_keys(record: Record, candidates: Candidates, rows: Sequence[int]) -> list[int]:
    # Keyed by the text itself, so that stored hashes don't give away where a span stood.
    secret = digest("spans", record.text)
    starts, ends = candidates.offsets
    return [digest(secret, int(starts[row]), int(ends[row])) for row in rows]


def _is_identifier(candidates: Candidates) -> np.ndarray:
    """Numbers and addresses are the most private words, and the least use as negatives."""
    flags = [
        token.like_email or token.like_url or any(map(str.isdigit, token.text))
        for token in candidates.passage
    ]
    counts = np.cumsum([0, *flags])
    return counts[candidates.spans.ends] > counts[candidates.spans.starts]
