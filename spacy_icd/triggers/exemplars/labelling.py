"""An example's spans, and what each of them is to each type."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from ...data.examples import Example
from ...storage.checksums import digest
from ..candidates import Candidates, Shape
from ..constants import NEAR_OVERLAP
from .rows import Role, make_rows, select


@dataclass(frozen=True, eq=False)
class LabelledSpans:
    """The spans on and around an example's marks and, if it was checked, its other words."""

    text: int
    rows: np.ndarray
    # For each type that the example names, the roles of rows by their number.
    roles: Mapping[str, Mapping[int, Role]]
    checked: frozenset[str]
    # For each marked row, the types that it is known not to have, unless it is marked so.
    ruled_out: Mapping[int, frozenset[str]]
    concerned: frozenset[str]

    def marks(self, label: str) -> bool:
        return Role.MARKED in self.roles.get(label, {}).values()

    def roles_for(self, label: str) -> np.ndarray:
        default = Role.UNMARKED if label in self.checked else Role.UNKNOWN
        roles = np.full(len(self.rows), default, np.uint8)
        roles[[row for row, names in self.ruled_out.items() if label in names]] = Role.OTHER_TYPE
        if own := self.roles.get(label):
            roles[list(own)] = list(own.values())
        return roles

    def evidence(self, label: str) -> np.ndarray:
        """The rows that bear on a type, with their roles."""
        roles = self.roles_for(label)
        rows = select(self.rows, roles != Role.UNKNOWN)
        rows["role"] = roles[roles != Role.UNKNOWN]
        return rows


def label_spans(example: Example, candidates: Candidates, states: Tensor) -> LabelledSpans:
    roles, ruled_out = _roles(example, candidates)
    keep = np.zeros(len(candidates), bool)
    if example.checked:
        keep = (candidates.spans.shapes == Shape.WORD) & ~_is_identifier(candidates)
    for own in roles.values():
        keep[list(own)] = True
    kept, numbers = np.flatnonzero(keep), (keep.cumsum() - 1).tolist()

    text, key = example.text, digest(example.text)
    starts, ends = (offsets[kept] for offsets in candidates.offsets)
    rows = make_rows(candidates.spans.take(kept).pooling(states).vectors)
    rows["text"], rows["span"] = key, key ^ (starts << 32 | ends)
    rows["word"] = [word_key(text[start:end]) for start, end in zip(starts, ends, strict=True)]
    rows["order"] = example.place[0] << 32 | example.place[1]
    rows["shape"], rows["chosen"] = candidates.spans.shapes[kept], bool(example.ruled_out)
    for start, end, _ in example.triggers:
        rows["in_trigger"] |= (starts >= start) & (ends <= end)
    return LabelledSpans(
        key,
        rows,
        {label: {numbers[row]: role for row, role in own.items()} for label, own in roles.items()},
        example.checked,
        {numbers[row]: names for row, names in ruled_out.items()},
        example.concerned,
    )


def word_key(words: str) -> int:
    return digest(words.lower())


def _roles(
    example: Example, candidates: Candidates
) -> tuple[dict[str, dict[int, Role]], dict[int, frozenset[str]]]:
    roles: dict[str, dict[int, Role]] = {}
    ruled_out = {}
    for trigger in example.triggers:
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
            ruled_out[placement.index] = example.ruled_out.get(trigger[:2], frozenset())
    for trigger in example.rejected:
        if (row := candidates.place(trigger).index) is not None:
            roles.setdefault(trigger.type, {})[row] = Role.REJECTED
    return roles, ruled_out


def _is_identifier(candidates: Candidates) -> np.ndarray:
    """Numbers and addresses are of no use as negatives."""
    flags = [
        token.like_email or token.like_url or any(map(str.isdigit, token.text))
        for token in candidates.passage
    ]
    counts = np.cumsum([0, *flags])
    return counts[candidates.spans.ends] > counts[candidates.spans.starts]
