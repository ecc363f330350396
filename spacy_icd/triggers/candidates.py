"""The spans that could be triggers, and where a marked trigger falls among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from spacy.lang.lex_attrs import is_punct
from spacy.tokens import Span
from torch import Tensor

from ..data.records import Trigger
from ..encoder.pooling import Pooling
from ..text.normalising import Normaliser, Units
from ..text.sentences import token_offsets
from ..text.words import Word, WordSource, normalised_words

# Punctuation that may stand inside a trigger, as in "take-over" or "M&A".
_JOINERS = frozenset("-‐‑–/&'’")


class Shape(IntEnum):
    """How a span lies against the word boundaries."""

    WORD = 0
    WORDS = 1
    CUTS_ONE = 2
    CUTS_TWO = 3


class Spans(NamedTuple):
    """Token ranges, as arrays of their starts and ends, with their shapes."""

    starts: np.ndarray
    ends: np.ndarray
    shapes: np.ndarray

    @classmethod
    def join(cls, parts: Sequence[Spans], n_tokens: Sequence[int]) -> Spans:
        """Of passages with so many tokens each, which are then numbered straight through."""
        shifts = np.repeat(np.cumsum([0, *n_tokens])[:-1], [len(part.starts) for part in parts])
        starts, ends, shapes = map(np.concatenate, zip(*parts, strict=True))
        return cls(starts + shifts, ends + shifts, shapes)

    def take(self, rows: np.ndarray | list[int]) -> Spans:
        return Spans(self.starts[rows], self.ends[rows], self.shapes[rows])

    def pooling(self, states: Tensor) -> Pooling:
        return Pooling(self.starts, self.ends, states)


class Placement(NamedTuple):
    """A trigger's offsets once on token boundaries, and its candidate if it is one."""

    start: int
    end: int
    index: int | None  # type: ignore[assignment]
    problem: str | None


@dataclass(frozen=True)
class Candidates:
    """A passage's candidates in order of start. Tokens and characters count from its start."""

    passage: Span
    spans: Spans
    token_starts: np.ndarray
    token_ends: np.ndarray
    words: list[Word]
    max_length: int
    units: Units

    @classmethod
    def find(
        cls,
        passage: Span,
        word_source: WordSource,
        max_length: int,
        normaliser: Normaliser | None = None,
    ) -> Candidates:
        """Runs of up to `max_length` words, or Chinese characters, with no punctuation in them.

        With the encoder's normaliser, a run may hold line breaks and markup, which don't count.
        """
        units = Units.find(passage, normaliser)
        texts = units.texts
        n = len(texts)
        is_gap = np.fromiter((is_punct(text) or text.isspace() for text in texts), bool, n)
        is_break = is_gap & np.fromiter((text not in _JOINERS for text in texts), bool, n)
        breaks = np.append(0, is_break.cumsum())

        starts, extra = np.nonzero(np.arange(n)[:, None] + np.arange(max_length) < n)
        ends = starts + extra + 1
        first, last = units.starts[starts], units.ends[ends - 1]
        keep = ~is_gap[starts] & ~is_gap[ends - 1] & (breaks[starts] == breaks[ends])
        if passage.doc.lang_ == "zh":
            # A word in Latin letters may be a trigger however long it is.
            is_latin = np.fromiter((bool(normaliser) and t.isascii() for t in texts), bool, n)
            keep &= (last - first <= max_length) | (is_latin[starts] & (extra == 0))

        words = normalised_words(passage, units, word_source)
        shapes = _shapes(first[keep], last[keep], words)
        spans = Spans(units.first_tokens[starts[keep]], units.end_tokens[ends[keep] - 1], shapes)
        words = [Word(*units.original(start, end), tag) for start, end, tag in words]
        token_starts, token_ends = (edges - passage.start_char for edges in token_offsets(passage))
        return cls(passage, spans, token_starts, token_ends, words, max_length, units)

    def __len__(self) -> int:
        return len(self.spans.starts)

    @cached_property
    def text(self) -> str:
        return self.passage.text

    @cached_property
    def offsets(self) -> tuple[np.ndarray, np.ndarray]:
        return self.token_starts[self.spans.starts], self.token_ends[self.spans.ends - 1]

    def overlap(self, placement: Placement) -> np.ndarray:
        """Each candidate's intersection over union with a trigger, in characters."""
        starts, ends = self.offsets
        shared = np.minimum(ends, placement.end) - np.maximum(starts, placement.start)
        return shared.clip(min=0) / (
            np.maximum(ends, placement.end) - np.minimum(starts, placement.start)
        )

    def place(self, trigger: Trigger) -> Placement:
        word = self.text[trigger.start : trigger.end]
        start = trigger.start + len(word) - len(word.lstrip())
        end = trigger.start + len(word.rstrip())
        first = int(np.searchsorted(self.token_ends, start, side="right"))
        stop = int(np.searchsorted(self.token_starts, end))
        marked = int(self.token_starts[first]), int(self.token_ends[stop - 1])
        units = self.units
        own = np.flatnonzero((units.first_tokens < stop) & (units.end_tokens > first))
        if not len(own):
            return Placement(*marked, None, "not learned, since it is only markup")
        first, stop = int(units.first_tokens[own[0]]), int(units.end_tokens[own[-1]])
        offsets = int(self.token_starts[first]), int(self.token_ends[stop - 1])
        found = np.flatnonzero((self.spans.starts == first) & (self.spans.ends == stop))
        used = self.passage[first:stop].text
        if not len(found):
            characters = units.ends[own[-1]] - units.starts[own[0]]
            length = characters if self.passage.doc.lang_ == "zh" else len(own)
            reason = (
                f"its length, {length}, is over max_length = {self.max_length}"
                if length > self.max_length
                else "it holds punctuation"
            )
            return Placement(*offsets, None, f"not learned, since {reason}")
        problem = None
        if offsets[0] < start or offsets[1] > end:
            problem = f"cuts a token, so widened to {used!r}"
        elif offsets != trigger[:2]:
            problem = f"trimmed to {used!r}"
        return Placement(*offsets, int(found[0]), problem)


def join(passages: Sequence[Candidates]) -> Spans:
    """The candidates of several passages, with their tokens numbered straight through."""
    return Spans.join([own.spans for own in passages], [len(own.passage) for own in passages])


def _shapes(starts: np.ndarray, ends: np.ndarray, words: Sequence[Word]) -> np.ndarray:
    size = 1 + max(ends.max(initial=0), words[-1].end if words else 0)
    word_from, word_to = np.full(size, -1), np.full(size, -1)
    word_from[[word.start for word in words]] = np.arange(len(words))
    word_to[[word.end for word in words]] = np.arange(len(words))
    first, last = word_from[starts], word_to[ends]
    cuts = (first < 0).astype(np.int64) + (last < 0)
    return np.where((cuts == 0) & (first == last), Shape.WORD, Shape.WORDS + cuts)
