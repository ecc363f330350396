"""A vector for each word of a sentence."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc, Span
from torch import Tensor

from ...data.batching import batch_by_length
from ...encoder.component import Encoder
from ...encoder.pooling import Pooling
from ...text.normalising import Units
from ...text.sentences import CHUNK_TOKENS, by_sentence, split_sentences, token_offsets
from ...text.words import default_words, normalised_words, stop_word_test


class Words(NamedTuple):
    """A sentence's words, without punctuation. Offsets are the Doc's."""

    sentence: Span
    starts: np.ndarray
    ends: np.ndarray
    first_tokens: np.ndarray
    end_tokens: np.ndarray
    texts: list[str]
    vectors: Tensor

    @property
    def is_common(self) -> np.ndarray:
        is_stop = stop_word_test(self.sentence.doc)
        return np.fromiter(map(is_stop, self.texts), bool, len(self.texts))

    def span(self, word: int, label: str = "") -> Span:
        first, end = int(self.first_tokens[word]), int(self.end_tokens[word])
        return Span(self.sentence.doc, first, end, label)

    def within(self, start: int, end: int) -> np.ndarray:
        """Which words overlap these characters."""
        return (self.starts < end) & (self.ends > start)


def map_sentences[Result](
    encoder: Encoder, docs: Sequence[Doc], judge: Callable[[list[Words]], Iterable[Result]]
) -> list[list[Result]]:
    """What `judge` makes of each Doc's sentences. It gets chunks of like length."""

    def results(sentences: Sequence[Span]) -> Iterator[Result]:
        for chunk in batch_by_length(sentences, CHUNK_TOKENS):
            with torch.no_grad():
                states = encoder.encode_sentences(chunk).split(list(map(len, chunk)))
                judged = judge(list(map(partial(_words, encoder), chunk, states, strict=True)))
            yield from judged

    return by_sentence(docs, results, encoder.normalises)


def words_by_sentence(encoder: Encoder, doc: Doc, states: Tensor) -> list[Words]:
    """Of a Doc whose tokens are encoded already."""
    sentences = split_sentences(doc, encoder.normalises)
    return [_words(encoder, own, states[own.start : own.end]) for own in sentences]


def _words(encoder: Encoder, sentence: Span, states: Tensor) -> Words:
    units = Units.find(sentence, encoder.normaliser)
    text = units.mapped.text
    kept = [
        (start, end)
        for start, end, _ in normalised_words(sentence, units, default_words)
        if any(map(str.isalnum, text[start:end]))
    ]
    offsets = [units.original(start, end) for start, end in kept]
    starts, ends = np.array(offsets, np.int64).reshape(-1, 2).T + sentence.start_char
    token_starts, token_ends = token_offsets(sentence)
    firsts = np.searchsorted(token_ends, starts, side="right")
    stops = np.searchsorted(token_starts, ends)
    vectors = Pooling(firsts, stops, states).vectors
    texts = [text[start:end] for start, end in kept]
    shift = sentence.start
    return Words(sentence, starts, ends, firsts + shift, stops + shift, texts, vectors)
