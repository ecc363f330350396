"""All that `event_arguments` has learned, and how it follows the store."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import block_diag

from ..components.reader import Reader
from ..data.changes import Change
from ..data.examples import Arguments
from ..data.store import Store
from ..data.types import Renaming
from .constants import MAX_EVENTS
from .features import Context, read_contexts, sentences_at
from .heads import Heads, Lesson, fit_heads
from .spans import Range
from .weights import Weights, find_weights
from .words import covering

# A text, and the offsets of a trigger in it.
type Mention = tuple[str, int, int]
# Each role that was looked for, with its fillers' offsets.
type Labels = dict[str, list[Range]]


@dataclass(frozen=True)
class Model:
    # All the types that have triggers or roles.
    labels: list[str] = field(default_factory=list)
    heads: Mapping[str, Heads] = field(default_factory=dict)
    # The heads that a pipeline came with when it was loaded without its examples.
    inherited: Mapping[str, Heads] = field(default_factory=dict)
    # The pretrained weights that the heads read through.
    weights: Weights | None = None
    # Of the examples, so that no sentence is encoded twice. They are private.
    contexts: Mapping[Mention, Context] = field(default_factory=dict)


def fit_model(old: Model, change: Change, reader: Reader) -> Model:
    """Only the types whose labelled arguments changed are fitted again."""
    store, renaming = change.after, change.renaming
    inherited = _renamed(old.inherited, renaming)
    labels = list(dict.fromkeys([*inherited, *store.trigger_counts]))
    if not (names := list(dict.fromkeys([*inherited, *store.roles]))):
        return Model(labels)
    weights = old.weights if old.heads else find_weights(reader.encoder)
    taught = {name: _taught(store, name, inherited.get(name)) for name in names}
    mentions = {mention for own in taught.values() for mention in own}
    contexts = {mention: old.contexts[mention] for mention in mentions & old.contexts.keys()}
    contexts |= _read(sorted(mentions - contexts.keys()), weights, reader)

    heads = {}
    for name, events in taught.items():
        start = inherited.get(name)
        is_same = name in old.heads and name not in (*renaming.concerned, *renaming.roles)
        if is_same and events == _taught(change.before, name, start):
            heads[name] = old.heads[name]
        elif lessons := list(_lessons(events, contexts)):
            heads[name] = fit_heads(list(_roles(store, name, start)), lessons, weights, start)
        elif start:
            heads[name] = start
    return Model(labels, heads, inherited, weights, contexts)


def _roles(store: Store, name: str, inherited: Heads | None) -> dict[str, int]:
    """Each with the batch from which it was looked for."""
    known = dict.fromkeys(inherited.roles if inherited else (), 0)
    return known | store.roles.get(name, {}) | known


def _taught(store: Store, name: str, inherited: Heads | None) -> dict[Mention, Labels]:
    """The type's newest events, in an order that doesn't depend on how they were taught."""
    first_batches = _roles(store, name, inherited)

    def labels(arguments: Arguments) -> Labels:
        return {
            role: [filler[:2] for filler in arguments.fillers if filler.role == role]
            for role, batch in first_batches.items()
            if batch <= arguments.batch
        }

    events = [
        ((example.text, *trigger[:2]), own)
        for example in store.by_type.get(name, ())
        for trigger, arguments in example.arguments.items()
        if trigger.type == name and (own := labels(arguments))
    ]
    return dict(sorted(events[-MAX_EVENTS:]))


def _read(
    mentions: Sequence[Mention], weights: Weights | None, reader: Reader
) -> dict[Mention, Context]:
    by_text: dict[str, list[Range]] = {}
    for text, start, end in mentions:
        by_text.setdefault(text, []).append((start, end))
    triggers = []
    for text, ranges in by_text.items():
        starts = [start for start, _ in ranges]
        sentences = sentences_at(reader.make_doc(text), starts, reader.encoder.normalises)
        triggers += [(sentence, *own) for sentence, own in zip(sentences, ranges, strict=True)]
    return {mentions[i]: own for i, own in read_contexts(reader.encoder, weights, triggers)}


def _lessons(
    events: Mapping[Mention, Labels], contexts: Mapping[Mention, Context]
) -> Iterator[Lesson]:
    """Fillers are widened to whole words, and those beyond the context are left out."""
    for mention in filter(contexts.__contains__, events):
        offsets, features = contexts[mention]
        fillers = {}
        for role, own in events[mention].items():
            ranges = {covering(offsets, *filler) for filler in own}
            fillers[role] = sorted((first, stop) for first, stop in ranges if first < stop)
        yield Lesson(mention[0], features, fillers)


def _renamed(old: Mapping[str, Heads], renaming: Renaming) -> dict[str, Heads]:
    """Without their examples, roles that are merged can only be averaged."""
    result = {}
    for new, olds in renaming.groups(old).items():
        names = [renaming.role(name, role) for name in olds for role in old[name].roles]
        if roles := list(dict.fromkeys(filter(None, names))):
            members = np.array([[name == role for name in names] for role in roles])
            shares = (members / members.sum(1, keepdims=True)).astype(np.float32)
            weights = shares @ np.concatenate([old[name].weights for name in olds])
            overlaps = block_diag(*(old[name].may_overlap for name in olds))
            result[new] = Heads(roles, weights, members @ overlaps @ members.T)
    return result
