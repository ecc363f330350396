"""Heads that were trained on few texts have rows that point at their words. Take those out."""

import copy
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from ..components.concealing import Concealer
from ..components.reader import Reader
from ..data.examples import Example
from ..data.store import Store
from ..data.versions import Source
from .heads import Heads

# A word that is too rare to be in a sample of this many has left no mark of its own.
_MAX_TEXTS, _MAX_TOKENS = 200, 4_000


def trained_on(store: Store) -> list[Example]:
    """The examples that a round may have trained on or replayed."""
    versions = (version for example in store for version in example.versions)
    last = max((own.place[0] for own in versions if own.source == Source.ROUND), default=-1)
    return [example for example in store if example.versions[0].place[0] <= last]


def tokens_of(examples: Sequence[Example], reader: Reader) -> tuple[list[Tensor], list[Tensor]]:
    """The vectors of a sample's tokens: those outside its triggers, and those within."""
    sample = {example.text: example for example in examples[:: 1 + len(examples) // _MAX_TEXTS]}
    others, triggers = [], []
    for text, doc, states in reader.encode(list(sample)):
        marks = sample[text].triggers
        within = [any(start <= token.idx < end for start, end, _ in marks) for token in doc]
        is_marked = torch.tensor(within, dtype=torch.bool)
        others.append(states[~is_marked])
        triggers.append(states[is_marked])
    return others, triggers


@torch.no_grad()
def concealed(
    heads: Heads, words: Iterable[Tensor], triggers: Iterable[Tensor], conceal: Concealer
) -> Heads:
    weight = heads.edges.weight
    private, marked = (torch.cat([weight[:0], *parts]) for parts in (words, triggers))
    if not len(private):
        return heads
    private, marked = (part[:: 1 + len(part) // _MAX_TOKENS] for part in (private, marked))
    heads = copy.deepcopy(heads)
    # A row gives a word away by pointing towards it or away from it.
    heads.edges.weight.copy_(-conceal(-conceal(weight, private, marked), private, marked))
    return heads
