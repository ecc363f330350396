"""The store's examples as the adapter reads them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from spacy.tokens import Span
from torch import Tensor

from ...components.reader import Reader
from ...data.examples import Example
from ...text.sentences import split_sentences
from ..candidates import Candidates
from ..rescoring.mentions import Tokens
from ..rescoring.rescorer import Rescorer
from .network import Inputs, views_of

# What an example says of a span and a type.
UNKNOWN, DENIED, MARKED = -1, 0, 1


class Lesson(NamedTuple):
    """All that training keeps of an example, in a byte for each number."""

    inputs: Inputs
    truth: Tensor


@dataclass(frozen=True, eq=False)
class Passage:
    example: Example
    candidates: Candidates
    states: Tensor
    tokens: Tokens | None
    sizes: list[int]

    @property
    def views(self) -> list[Tensor]:
        return views_of(self.states, self.tokens)

    @property
    def inputs(self) -> Inputs:
        return Inputs.of(self.views, self.sizes, self.candidates.spans)

    def truth(self, labels: Sequence[str]) -> Tensor:
        """[spans, labels]."""
        example, candidates = self.example, self.candidates
        table = np.full((len(candidates), len(labels)), UNKNOWN, np.int8)
        names = np.array(labels)
        table[:, [label in example.checked for label in labels]] = DENIED
        placed = [(trigger, candidates.place(trigger)) for trigger in example.triggers]
        for trigger, place in placed:
            # If no candidate is the trigger, its words are no evidence against the type.
            near = UNKNOWN if place.index is None else DENIED
            table[np.ix_(candidates.overlap(place) > 0, names == trigger.type)] = near
            if place.index is not None:
                others = example.ruled_out.get(trigger[:2], ())
                table[place.index, [label in others for label in labels]] = DENIED
        rejected = [(trigger, candidates.place(trigger)) for trigger in example.rejected]
        for marks, verdict in ((rejected, DENIED), (placed, MARKED)):
            for trigger, place in marks:
                if place.index is not None:
                    table[place.index, names == trigger.type] = verdict
        return torch.from_numpy(table)

    def lesson(self, labels: Sequence[str]) -> Lesson:
        vectors, sizes, spans = self.inputs
        return Lesson(Inputs(vectors.to(torch.float8_e4m3fn), sizes, spans), self.truth(labels))


@dataclass(frozen=True)
class Passages:
    reader: Reader
    rescorer: Rescorer | None
    find_candidates: Callable[[Span], Candidates]

    def __call__(self, examples: Iterable[Example]) -> Iterator[Passage]:
        """Shortest first, and without those that have no candidate."""
        encoder, by_text = self.reader.encoder, {own.text: own for own in examples}
        for text, doc, states in self.reader.encode(list(by_text)):
            if len(doc) and len(candidates := self.find_candidates(doc[:])):
                sentences, rescorer = split_sentences(doc, encoder.normalises), self.rescorer
                tokens = None
                if rescorer:
                    tokens = Tokens.read(encoder, rescorer.weights, sentences, states)
                yield Passage(by_text[text], candidates, states, tokens, list(map(len, sentences)))
