"""A sentence as the network reads it: words, each with a few features from a lexicon of cues."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from spacy.tokens import Span
from torch import Tensor
from torch.nn.functional import normalize

from ..text.cleaning import MappedText
from ..text.normalising import Normaliser
from ..text.sentences import token_offsets
from ..text.words import Word, jieba_tagged

MAX_FEATURES = 12
MAX_CUE_WORDS = 5
# A clitic is a word of its own, and so is the "not" of "cannot".
_WORD = re.compile(r"(?i)\w+(?=n['’]t\b)|n['’]t\b|['’](?:s|ll|d|re|ve|m)\b|can(?=not\b)|\w+|\S")
# Jieba's tags for people, places, organisations and other names.
_NAMES = ("nr", "ns", "nt", "nz")
_ENDING = re.compile(r"(?:ed|en|ing|ly|ion|ment|s|\d)$")

# For each word of a sentence, the names of its features.
type Features = list[list[str]]


def split_words(text: str, lang: str) -> list[Word]:
    """They are the same under any tokenizer. Outside Chinese, a word's tag is its ending."""
    if lang == "zh":
        return [word for word in jieba_tagged(text) if text[word.start : word.end].strip()]
    return [Word(*word.span(), _ending(word[0])) for word in _WORD.finditer(text)]


def _ending(word: str) -> str:
    found = _ENDING.search(word.lower())
    return "" if not found else "digit" if found[0].isdigit() else found[0]


class Sentence(NamedTuple):
    """The words of a span's normalised text."""

    texts: list[str]
    tags: list[str]
    # Where each word starts and ends in the Doc's text.
    starts: np.ndarray
    ends: np.ndarray
    span: Span

    @classmethod
    def read(cls, span: Span, normaliser: Normaliser | None) -> Sentence:
        mapped = (normaliser or MappedText.unchanged)(span.text)
        words = split_words(mapped.text, span.doc.lang_)
        return cls(
            [mapped.text[word.start : word.end] for word in words],
            [word.tag for word in words],
            span.start_char + mapped.starts[[word.start for word in words]],
            span.start_char + mapped.ends[[word.end - 1 for word in words]],
            span,
        )

    def words_at(self, start: int, end: int) -> range:
        """Those that overlap these characters of the Doc."""
        return range(np.searchsorted(self.ends, start, "right"), np.searchsorted(self.starts, end))

    def pool(self, tokens: Tensor) -> Tensor:
        """A unit vector for each word, from those of the span's tokens."""
        starts, ends = token_offsets(self.span)
        sums = torch.cat([tokens.new_zeros(1, tokens.shape[1]), tokens.cumsum(0)])
        first, stop = (
            np.searchsorted(ends, self.starts, "right"),
            np.searchsorted(starts, self.ends),
        )
        return normalize(sums[stop] - sums[first], dim=1, eps=1e-3)


@dataclass(frozen=True)
class Lexicon:
    # The classes of each cue, under the key that `spelling` gives it.
    cues: Mapping[str, Sequence[str]]
    # The features that the network knows.
    features: Sequence[str]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {feature: number for number, feature in enumerate(self.features, 1)}

    def describe(self, words: Sequence[str], tags: Sequence[str]) -> Features:
        spelled = [spelling([word]) for word in words]
        found = [list(self._own(*each)) for each in zip(words, spelled, tags, strict=True)]
        for start in range(len(words)):
            for end in range(start + 1, min(start + MAX_CUE_WORDS, len(words)) + 1):
                for name in self.cues.get("".join(spelled[start:end]), ()):
                    for own in found[start:end]:
                        own.append(f"cue={name}")
        return [list(dict.fromkeys(own)) for own in found]

    def number(self, described: Features) -> Tensor:
        """[words, MAX_FEATURES], padded with zeros."""
        rows = np.zeros((len(described), MAX_FEATURES), np.int32)
        for row, features in zip(rows, described, strict=True):
            known = list(filter(None, map(self._numbers.get, features)))[:MAX_FEATURES]
            row[: len(known)] = known
        return torch.from_numpy(rows)

    def _own(self, word: str, spelled: str, tag: str) -> Iterator[str]:
        yield from (f"word={spelled}", f"tag={tag}")
        if word.istitle():
            yield "title"
        # Jieba often joins a cue to its neighbour, as in 未见. A name such as 无锡 has none.
        is_joinable = len(word) > 1 and not word.isascii() and not tag.startswith(_NAMES)
        if is_joinable and spelled not in self.cues:
            yield from (f"first={word[0]}", f"last={word[-1]}")


def is_cue(features: Sequence[str]) -> bool:
    return any(feature.startswith("cue=") for feature in features)


def spelling(words: Sequence[str]) -> str:
    """The same for a phrase however its Chinese is cut into words."""
    plain = (word.lower().replace("’", "'") for word in words)
    return "".join(f"{word} " if word.isascii() else word for word in plain)
