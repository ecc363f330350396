"""Spans by their word, sense and context, and how like a type's taught triggers they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from spacy.tokens import Span
from torch import Tensor
from torch.nn.functional import normalize

from ...encoder.component import Encoder
from ...encoder.vectors import quantize, unit_vectors
from ..candidates import Shape, Spans
from .weights import Weights


class Mentions(NamedTuple):
    """Unit vectors, with a row for each span."""

    word: Tensor
    sense: Tensor
    # The rest of the sentence, in too few dimensions to give its words away.
    context: Tensor


@dataclass(frozen=True, eq=False)
class Tokens:
    """The tokens of some sentences, numbered straight through."""

    words: Tensor  # From the mixed layers, which the detectors read.
    senses: Tensor  # From the sense layer.
    sentences: np.ndarray  # The number of each token's sentence.

    @classmethod
    def read(
        cls, encoder: Encoder, weights: Weights, sentences: Sequence[Span], words: Tensor
    ) -> Tokens:
        senses = encoder.encode_senses(sentences, int(weights.layer), weights.moments)
        return cls(words, senses, np.repeat(np.arange(len(sentences)), list(map(len, sentences))))

    def mentions(self, spans: Spans, weights: Weights) -> Mentions:
        senses = spans.pooling(self.senses)
        others = self._sentence_sums[self.sentences[spans.starts]] - senses.sums
        context = normalize(others @ weights.topics, dim=1, eps=1e-3)
        return Mentions(spans.pooling(self.words).vectors, senses.vectors, context)

    def lengths(self, spans: Spans) -> np.ndarray:
        """In words or Chinese characters, without white space and markup."""
        return (self._counts[spans.ends] - self._counts[spans.starts]).round()

    def sentence_lengths(self, spans: Spans) -> np.ndarray:
        return np.bincount(self.sentences, np.diff(self._counts))[
            self.sentences[spans.starts]
        ].round()

    def neighbours(self, spans: Spans) -> tuple[Tensor, Tensor]:
        """The sense vector of the word before each span and after it, or zeros if there is none."""
        places = np.flatnonzero(np.diff(self._counts))

        def vectors(numbers: np.ndarray) -> Tensor:
            tokens = places[numbers.clip(0, len(places) - 1)]
            exists = (numbers >= 0) & (numbers < len(places))
            exists &= self.sentences[tokens] == self.sentences[spans.starts]
            return self.senses[tokens] * torch.from_numpy(exists)[:, None]

        before, after = places.searchsorted(spans.starts) - 1, places.searchsorted(spans.ends)
        return vectors(before), vectors(after)

    @cached_property
    def _counts(self) -> np.ndarray:
        return np.append(0, self.senses.norm(dim=1).double().cumsum(0).numpy())

    @cached_property
    def _sentence_sums(self) -> Tensor:
        sums = torch.zeros(self.sentences[-1] + 1, self.senses.shape[1])
        return sums.index_add_(0, torch.from_numpy(self.sentences), self.senses)


class Taught(NamedTuple):
    """One type's triggers as they are saved: vectors in bytes, and a row for each trigger."""

    # A hash of its text; or only a number, if it was inherited from a pipeline without examples.
    text: np.ndarray
    is_inherited: np.ndarray
    word: np.ndarray
    sense: np.ndarray
    context: np.ndarray
    first_token: np.ndarray
    last_token: np.ndarray
    length: np.ndarray
    sentence_length: np.ndarray
    is_phrase: np.ndarray

    @classmethod
    def describe(cls, tokens: Tokens, spans: Spans, weights: Weights, text: int) -> Taught:
        edges = tokens.senses[spans.starts], tokens.senses[spans.ends - 1]
        word, sense, context, first, last = map(
            quantize, (*tokens.mentions(spans, weights), *edges)
        )
        texts, inherited = np.full(len(word), text), np.zeros(len(word), bool)
        lengths = tokens.lengths(spans), tokens.sentence_lengths(spans)
        is_phrase = spans.shapes != Shape.WORD
        return cls(texts, inherited, word, sense, context, first, last, *lengths, is_phrase)

    @classmethod
    def join(cls, parts: Sequence[Taught]) -> Taught:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: np.ndarray) -> Taught:
        return Taught(*(field[rows] for field in self))


@dataclass(frozen=True, eq=False)
class Profile:
    """What one type's triggers are like."""

    taught: Taught

    @cached_property
    def mentions(self) -> Mentions:
        taught = self.taught
        return Mentions(*map(unit_vectors, (taught.word, taught.sense, taught.context)))

    @cached_property
    def edges(self) -> tuple[Tensor, Tensor]:
        return unit_vectors(self.taught.first_token), unit_vectors(self.taught.last_token)

    @cached_property
    def n_texts(self) -> int:
        return len(np.unique(self.taught.text))

    @cached_property
    def phrase_share(self) -> float:
        return float(self.taught.is_phrase.sum() / (len(self.taught.is_phrase) + 0.5))

    @cached_property
    def own_likeness(self) -> Tensor:
        """To the other texts' triggers: the nearest word, and the mean in sense and in context."""
        is_other = torch.from_numpy(self.taught.text[:, None] != self.taught.text)
        word, sense, context = (vectors @ vectors.T * is_other for vectors in self.mentions)
        n_pairs = is_other.sum().clamp(min=1)
        return torch.stack([word.amax(1).mean(), sense.sum() / n_pairs, context.sum() / n_pairs])

    def likeness(self, mentions: Mentions) -> tuple[Tensor, Tensor]:
        """[spans, 3] twice: as in `own_likeness`, and the cosines to the nearest trigger."""
        word, sense, context = (
            new @ own.T for new, own in zip(mentions, self.mentions, strict=True)
        )
        nearest = torch.stack([word.amax(1), sense.amax(1), context.amax(1)], 1)
        return torch.stack([nearest[:, 0], sense.mean(1), context.mean(1)], 1), nearest

    def usual_likeness(self, broad: Tensor, limit: Tensor) -> Tensor:
        """A true mention should be as like the triggers as they are like each other.

        But one text can't show how broad a type is, and texts from one template make it look
        too narrow.
        """
        return self.own_likeness.minimum(limit) if self.n_texts > 1 else broad
