"""Keep each type's profile the description of its newest triggers in the store."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from spacy.tokens import Span

from ...components.reader import Reader
from ...data.batching import batch_by_length
from ...data.changes import Change
from ...data.examples import Example
from ...storage.checksums import digest
from ...text.sentences import CHUNK_TOKENS, split_sentences
from ..candidates import Candidates
from ..constants import MAX_PROFILE_TEXTS
from .mentions import Profile, Taught, Tokens
from .rescorer import Rescorer
from .weights import Weights


def fit_profiles(
    old: Rescorer,
    change: Change,
    is_used: Callable[[Example], bool],
    reader: Reader,
    find_candidates: Callable[[Span], Candidates],
) -> Rescorer:
    groups = change.renaming.groups(old.profiles)
    profiles = {new: old.profiles[new] for new, olds in groups.items() if list(olds) == [new]}
    labels = [
        label
        for label in dict.fromkeys([*groups, *change.after.types])
        if label in change.marked or label not in profiles
    ]

    def newest(label: str) -> list[Example]:
        having = filter(is_used, change.after.by_type.get(label, ()))
        located = [own for own in having if any(mark.type == label for mark in own.triggers)]
        return located[-MAX_PROFILE_TEXTS:]

    examples = {label: newest(label) for label in labels}
    earlier = {
        label: Taught.join([old.profiles[name].taught for name in groups[label]])
        for label in labels
        if label in groups
    }
    changed = set(change.texts)
    known = {
        (label, example.text): taught.take(rows)
        for label, taught in earlier.items()
        if len(groups[label]) == 1
        for example in examples[label]
        if example.text not in changed and (rows := taught.text == digest(example.text)).any()
    }
    missing = {
        own.text: own
        for label in labels
        for own in examples[label]
        if (label, own.text) not in known
    }
    known |= _describe(list(missing.values()), old.weights, reader, find_candidates)

    for label in labels:
        profiles.pop(label, None)
        parts = [known[key] for own in examples[label] if (key := (label, own.text)) in known]
        if label in earlier and (is_inherited := earlier[label].is_inherited).any():
            parts.insert(0, earlier[label].take(is_inherited))
        if parts:
            profiles[label] = Profile(Taught.join(parts))
    return replace(old, profiles=profiles)


def _describe(
    examples: Sequence[Example],
    weights: Weights,
    reader: Reader,
    find_candidates: Callable[[Span], Candidates],
) -> dict[tuple[str, str], Taught]:
    """The triggers that are candidates, by type and text."""
    encoder, by_text, found = reader.encoder, {own.text: own for own in examples}, {}
    for chunk in batch_by_length(reader.encode(list(by_text)), CHUNK_TOKENS, lambda x: len(x[1])):
        sentences = [split_sentences(doc, encoder.normalises) for _, doc, _ in chunk]
        words = torch.cat([states for *_, states in chunk])
        tokens = Tokens.read(encoder, weights, [s for own in sentences for s in own], words)
        shift = 0
        for text, doc, _ in chunk:
            candidates, triggers = find_candidates(doc[:]), by_text[text].triggers
            for label in {trigger.type for trigger in triggers}:
                placed = {candidates.place(mark).index for mark in triggers if mark.type == label}
                if rows := sorted(row for row in placed if row is not None):
                    spans = candidates.spans.take(rows)
                    spans = spans._replace(starts=spans.starts + shift, ends=spans.ends + shift)
                    found[label, text] = Taught.describe(tokens, spans, weights, digest(text))
            shift += len(doc)
    return found
