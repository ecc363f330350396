"""Find the rows of other texts that a type's first stage gets wrong, in one pass for all types."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...data.batching import batch_by_length
from ..constants import HARD_MISS, WEAK_MISS
from .expansions import Expansion, Expansions, priors_of
from .labelling import LabelledSpans
from .rows import Role, concatenate, select, vectors_of

_BLOCK_ROWS = 4_096


class Misses(NamedTuple):
    """Both in the order of teaching. The hard ones are mostly hard negatives."""

    hard: np.ndarray
    weak: np.ndarray


def screen(
    stages: Mapping[str, Expansion],
    texts: Sequence[LabelledSpans],
    own: Mapping[str, Collection[int]],
) -> dict[str, Misses]:
    """`own` has the texts that each type's first stage was fitted on, which are left out."""
    hard = {label: [stage.rows[:0]] for label, stage in stages.items()}
    weak = {label: [stage.rows[:0]] for label, stage in stages.items()}
    for batch in batch_by_length(texts, _BLOCK_ROWS, lambda spans: len(spans.rows)):
        for label, rows, margins in _suspects(stages, batch, own):
            roles = rows["role"]
            misses = np.where(roles >= Role.MARKED, 1 - margins, 1 + margins)
            is_missed = (misses > HARD_MISS) & (roles != Role.UNKNOWN) | (roles == Role.REJECTED)
            is_weak = (roles == Role.UNMARKED) & (misses < WEAK_MISS)
            hard[label].append(select(rows, is_missed & ~is_weak))
            weak[label].append(select(rows, is_missed & is_weak))
    return {label: Misses(concatenate(hard[label]), concatenate(weak[label])) for label in stages}


def _suspects(
    stages: Mapping[str, Expansion],
    texts: Sequence[LabelledSpans],
    own: Mapping[str, Collection[int]],
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """By type, the rows that may be missed, with their roles and margins."""
    concerned = frozenset().union(*{spans.concerned for spans in texts})
    if not (labels := [label for label in stages if label in concerned]):
        return
    rows = concatenate([spans.rows for spans in texts])
    sizes = [len(spans.rows) for spans in texts]
    owners = np.repeat(np.arange(len(texts)), sizes)
    margins = Expansions(stages[label].support for label in labels).margins(
        vectors_of(rows), priors_of(rows)
    )
    naming: dict[str, set[int]] = {}
    for number, spans in enumerate(texts):
        for label in spans.roles:
            naming.setdefault(label, set()).add(number)

    for label, column in zip(labels, margins.numpy().T, strict=True):
        # A text that doesn't name the type has only negatives, which are missed by scoring high.
        numbers = naming.get(label, set()).union(owners[column > HARD_MISS - 1].tolist())
        if numbers := {number for number in numbers if texts[number].text not in own[label]}:
            used = np.isin(owners, list(numbers))
            suspects = select(rows, used)
            suspects["role"] = np.concatenate([texts[n].roles_for(label) for n in sorted(numbers)])
            yield label, suspects, column[used]
