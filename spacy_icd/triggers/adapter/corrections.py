"""Teaching leaves the network alone, so its say fades near the examples that it gets wrong."""

from collections.abc import Iterable, Mapping

import numpy as np
import torch

from ...data.changes import Change
from ...storage.checksums import digest
from ..constants import TAUGHT_SCORE
from ..exemplars.labelling import word_key
from ..exemplars.rows import concatenate, make_rows, select
from .lessons import MARKED, UNKNOWN, Passage, Passages
from .model import Adapter


def corrections(adapter: Adapter, passages: Iterable[Passage]) -> Mapping[str, np.ndarray]:
    """By type, the spans where the network would overrule a detector that has learned them."""
    parts: dict[str, list[np.ndarray]] = {}
    for passage in passages:
        truth, text = passage.truth(adapter.labels), passage.example.text
        is_marked = truth == MARKED
        detected = torch.where(is_marked, TAUGHT_SCORE, 1 - TAUGHT_SCORE)
        scores = adapter.blend(adapter.logits(passage.inputs), detected)
        is_wrong = (truth != UNKNOWN) & ((scores >= 0.5) != is_marked)
        for column in is_wrong.any(0).nonzero()[:, 0].tolist():
            own, candidates = np.flatnonzero(is_wrong[:, column]), passage.candidates
            rows = make_rows(candidates.spans.take(own).pooling(passage.states).vectors)
            offsets = zip(*(edges[own] for edges in candidates.offsets), strict=True)
            rows["text"] = digest(text)
            rows["word"] = [word_key(text[start:end]) for start, end in offsets]
            parts.setdefault(adapter.labels[column], []).append(rows)
    return {label: concatenate(own) for label, own in parts.items()}


def updated_corrections(
    old: Mapping[str, np.ndarray], adapter: Adapter, change: Change, passages: Passages
) -> dict[str, np.ndarray]:
    """`old` has those for the store before the change."""
    # Renaming makes examples anew, but says nothing new of their spans.
    before = change.before.examples
    texts = [
        text
        for text in change.texts
        if not (change.renaming and text in before and text in change.after.examples)
    ]
    stale = list(map(digest, (*texts, *change.forgotten)))
    examples = filter(None, map(change.after.examples.get, texts))
    concerning = (own for own in examples if not own.concerned.isdisjoint(adapter.labels))
    added, groups = corrections(adapter, passages(concerning)), change.renaming.groups(old)
    found = {}
    for label in adapter.labels:
        earlier = (old[name] for name in groups.get(label, ()))
        parts = [select(rows, ~np.isin(rows["text"], stale)) for rows in earlier]
        if parts := [*parts, *([added[label]] if label in added else [])]:
            found[label] = concatenate(parts)
    return found
