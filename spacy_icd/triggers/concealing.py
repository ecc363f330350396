"""A layer that was trained on few texts has rows that point at their words. Take those out."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace

import torch
from spacy.tokens import Doc
from torch import Tensor

from ..components.concealing import Concealer
from ..components.reader import Reader
from ..data.examples import Example
from ..data.store import Store
from ..data.versions import Source
from .adapter.lessons import Passages
from .adapter.model import Adapter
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
    sample = {example.text: example for example in _sample(examples)}
    others, triggers = [], []
    for text, doc, states in reader.encode(list(sample)):
        is_marked = _is_marked(doc, sample[text])
        others.append(states[~is_marked])
        triggers.append(states[is_marked])
    return others, triggers


@torch.no_grad()
def concealed(
    heads: Heads, words: Iterable[Tensor], triggers: Iterable[Tensor], conceal: Concealer
) -> Heads:
    heads = copy.deepcopy(heads)
    _conceal_rows(heads.edges.weight, words, triggers, conceal)
    return heads


@torch.no_grad()
def concealed_adapter(
    adapter: Adapter, examples: Sequence[Example], passages: Passages, conceal: Concealer
) -> Adapter:
    """Its first layer has a block of columns for each view of the tokens."""
    network, sample = copy.deepcopy(adapter.network), list(passages(_sample(examples)))
    marks = [_is_marked(own.candidates.passage.doc, own.example) for own in sample]
    blocks = network.projection.weight.split(conceal.encoder.network.width, 1)
    for view, block in enumerate(blocks):
        states = [own.views[view] for own in sample]
        words = (own[~is_marked] for own, is_marked in zip(states, marks, strict=True))
        triggers = (own[is_marked] for own, is_marked in zip(states, marks, strict=True))
        _conceal_rows(block, words, triggers, conceal)
    return replace(adapter, network=network)


def _conceal_rows(
    weight: Tensor, words: Iterable[Tensor], triggers: Iterable[Tensor], conceal: Concealer
) -> None:
    private, marked = (torch.cat([weight[:0], *parts]) for parts in (words, triggers))
    private, marked = (part[:: 1 + len(part) // _MAX_TOKENS] for part in (private, marked))
    # A row gives a word away by pointing towards it or away from it.
    weight.copy_(-conceal(-conceal(weight, private, marked), private, marked))


def _sample(examples: Sequence[Example]) -> Sequence[Example]:
    return examples[:: 1 + len(examples) // _MAX_TEXTS]


def _is_marked(doc: Doc, example: Example) -> Tensor:
    within = [any(start <= token.idx < end for start, end, _ in example.triggers) for token in doc]
    return torch.tensor(within, dtype=torch.bool)
