"""A language's words with vectors for their meanings. `weights/lexicon` builds the files.

English and Chinese share one space, so a definition in either finds words of both.
"""

import gzip
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from importlib.resources import files
from typing import Self

import numpy as np
from safetensors.numpy import load, save

LANGUAGES = ("en", "zh")
# Words more frequent than this say little about a phrase's meaning.
COMMON_FREQUENCY = 1e-3
# What a word that never names an event weighs in a phrase, beside 1 for one that always does.
PARTICIPANT_WEIGHT = 0.25
# A part of an unknown English word must be this long to count, as "attack" in "cyberattack".
MIN_PART = 4
MAX_WORD = 24
HAN = "\u4e00-\u9fff"


class Form(IntEnum):
    """A word's place in a sentence. Chinese has only VERB and NOUN."""

    OTHER = 0
    VERB = 1
    THIRD_PERSON = 2
    PAST = 3
    PARTICIPLE = 4
    GERUND = 5
    NOUN = 6
    PLURAL = 7


@dataclass(frozen=True, eq=False)
class Lexicon:
    """An entry is a word in one of its forms, so "attacks" has two. The commonest come first."""

    words: list[str]
    forms: np.ndarray
    frequencies: np.ndarray
    # How likely each entry is to name an event, and not a thing or a quality.
    eventness: np.ndarray
    # Each entry's row of `vectors`. The rows after the lemmas' are senses.
    lemmas: np.ndarray
    # Three columns: a lemma's row, the row of one of its senses, and that sense's share in %.
    senses: np.ndarray
    vectors: np.ndarray

    def to_bytes(self) -> bytes:
        arrays = {
            "words": np.frombuffer("\n".join(self.words).encode(), np.uint8),
            "forms": self.forms.astype(np.uint8),
            "frequencies": self.frequencies.astype(np.float32),
            "eventness": self.eventness.astype(np.float16),
            "lemmas": self.lemmas.astype(np.int32),
            "senses": self.senses.astype(np.int32),
            # About ten levels a number, which keep cosines to 0.02 and compress to three bits.
            "vectors": np.rint(self.vectors * 2 * self.vectors.shape[1] ** 0.5).astype(np.int8),
        }
        return gzip.compress(save({k: np.ascontiguousarray(v) for k, v in arrays.items()}), mtime=0)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = load(gzip.decompress(data))
        words = arrays.pop("words").tobytes().decode().split("\n")
        vectors = unit(arrays.pop("vectors").astype(np.float32))
        return cls(words, vectors=vectors, **arrays)

    @cached_property
    def entries(self) -> dict[str, int]:
        """Each word's commonest entry."""
        return {word: row for row, word in reversed(list(enumerate(self.words)))}

    @cached_property
    def weights(self) -> np.ndarray:
        """How much each entry's word says about the event that a phrase describes."""
        first = np.array([self.entries[word] for word in self.words])
        totals = np.bincount(first, self.frequencies)[first]
        eventness = np.bincount(first, self.frequencies * self.eventness)[first] / totals
        rarity = 1 / (
            1 + np.bincount(self.lemmas, self.frequencies)[self.lemmas] / COMMON_FREQUENCY
        )
        return rarity * (PARTICIPANT_WEIGHT + (1 - PARTICIPANT_WEIGHT) * eventness)

    def look_up(self, text: str) -> Iterator[int]:
        """The entries of the text's words, always taking the longest that fits."""
        text, start = " ".join(re.findall(f"[a-z]+|[{HAN}]+", text.lower())), 0
        while start < len(text):
            for end in range(min(len(text), start + MAX_WORD), start, -1):
                word = text[start:end]
                is_whole = not (text[start - 1 : start] + text[end : end + 1]).strip()
                is_part = " " not in word and (len(word) >= MIN_PART or not word.isascii())
                if word in self.entries and (is_whole or is_part):
                    yield self.entries[word]
                    break
            start = end

    def embed(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """The vectors of the text's known words, and their weights."""
        rows = np.fromiter(self.look_up(text), int)
        return self.vectors[self.lemmas[rows]], self.weights[rows]


@cache
def lexicon_of(lang: str) -> Lexicon:
    return Lexicon.from_bytes((files(__package__) / f"{lang}.safetensors.gz").read_bytes())


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scaled to length 1 along the last axis. A vector of zeros stays as it is."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)
