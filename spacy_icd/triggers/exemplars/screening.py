"""Find the rows of other texts that each type's draft gets wrong, in one pass for all types."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from ...data.batching import batch_by_length
from .expansions import Expansion, Panel, priors_of
from .lessons import Role, Texts, concatenate, evidence, select, vectors_of

# A row joins a fit if the draft misses its target by more than the first of these. An unmarked
# one that misses by less than the second is faint: it is far from being accepted.
HARD_MISS, FAINT_MISS = 0.2, 0.5
_BLOCK_ROWS = 4_096


class Misses(NamedTuple):
    """Both in the order of teaching."""

    hard: np.ndarray
    faint: np.ndarray


def screen(
    drafts: Mapping[str, Expansion], texts: Texts, own: Mapping[str, Collection[int]]
) -> dict[str, Misses]:
    """`own` has each type's texts that its draft was fitted on, which are left out."""
    hard = {label: [draft.rows[:0]] for label, draft in drafts.items()}
    faint = {label: [draft.rows[:0]] for label, draft in drafts.items()}
    relevant = (
        (key, versions)
        for key, versions in texts.items()
        if any(one.concerns(name) and key not in own[name] for one in versions for name in drafts)
    )
    for batch in batch_by_length(relevant, _BLOCK_ROWS, lambda item: len(item[1][-1].rows)):
        for label, (rows, margins) in _suspects(drafts, dict(batch), own).items():
            roles = rows["role"]
            misses = np.where(roles >= Role.MARKED, 1 - margins, 1 + margins)
            is_missed = (misses > HARD_MISS) | (roles == Role.REJECTED)
            is_faint = (roles == Role.UNMARKED) & (misses < FAINT_MISS)
            hard[label].append(select(rows, is_missed & ~is_faint))
            faint[label].append(select(rows, is_missed & is_faint))
    return {label: Misses(concatenate(hard[label]), concatenate(faint[label])) for label in drafts}


def _suspects(
    drafts: Mapping[str, Expansion], texts: Texts, own: Mapping[str, Collection[int]]
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """By type, the evidence that may be missed, with the draft's margins."""
    lessons = [lesson for versions in texts.values() for lesson in versions]
    rows = concatenate([lesson.rows for lesson in lessons])
    labels = [label for label in drafts if any(one.concerns(label) for one in lessons)]
    panel = Panel(drafts[label].support for label in labels)
    margins = panel.margins(vectors_of(rows), priors_of(rows)).numpy()
    order = rows["span"].argsort()
    spans = rows["span"][order]
    naming = defaultdict(set)
    for lesson in lessons:
        for label in lesson.roles:
            naming[label].add(lesson.text)

    found = {}
    for label, column in zip(labels, margins.T, strict=True):
        # A text that doesn't name the type has only negatives, which are missed by scoring high.
        keys = naming[label].union(rows["text"][column > HARD_MISS - 1].tolist())
        keys = keys.difference(own[label])
        if parts := [part for key in texts if key in keys for part in evidence(texts[key], label)]:
            suspects = concatenate(parts)
            found[label] = suspects, column[order[spans.searchsorted(suspects["span"])]]
    return found
