"""What discovery keeps of each text: a verdict and, where it is novel, its events' vectors."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc
from spacy.util import minibatch

from ..encoder.vectors import quantize
from ..novelty.component import NoveltyDetector, Reading
from ..novelty.constants import CONTEXT, NOVEL_UP_TO
from ..novelty.eventness import pool
from ..text.results import Novelty, most_novel
from .constants import N_GUESSES

# The softmax gives all other words next to no weight.
_POOLED_WORDS = 64


class Guess(NamedTuple):
    sentence: str
    start: int
    end: int
    eventness: float


class Passage(NamedTuple):
    """A short text, or some neighbouring sentences of a long one, taken to have one new event."""

    code: np.ndarray
    guesses: list[Guess]
    guess_codes: np.ndarray
    words: tuple[str, ...]


class Finding(NamedTuple):
    novelty: Novelty
    # The types of its known sentences.
    labels: list[str]
    passages: list[Passage]


def find(detector: NoveltyDetector, docs: Sequence[Doc], everything: bool) -> Iterator[Finding]:
    """The Docs have been through the recommender. With `everything`, all count as novel."""
    for sentences in detector.judge(docs, _trimmed):
        runs = minibatch(sentences, 2 * CONTEXT)
        passages = [passage for run in runs if (passage := _passage(run, everything))]
        labels = dict.fromkeys(novelty.label for _, novelty in sentences if novelty.label)
        yield Finding(most_novel(novelty for _, novelty in sentences), list(labels), passages)


class _Sentence(NamedTuple):
    guesses: list[Guess]
    vectors: torch.Tensor
    is_explained: torch.Tensor
    is_familiar: bool
    words: list[str]


def _trimmed(reading: Reading) -> _Sentence:
    words, (eventness, best) = reading.words, reading.eventness.sort(descending=True)
    text, shift = words.sentence.text, words.sentence.start_char
    shift += len(text) - len(text.lstrip())
    best, text = best[:_POOLED_WORDS], text.strip()
    guesses = [
        Guess(text, int(words.starts[word]) - shift, int(words.ends[word]) - shift, value)
        for word, value in zip(best.tolist(), eventness.tolist(), strict=False)
    ]
    telling = compress(words.texts, ~words.is_common)
    plain = [word.lower() for word in telling if word.isalpha() and len(word) > 1]
    is_familiar = reading.signs.familiarity > NOVEL_UP_TO
    vectors = words.vectors[best].half()
    return _Sentence(guesses, vectors, reading.is_explained[best], is_familiar, plain)


def _passage(run: Sequence[tuple[_Sentence, Novelty]], everything: bool) -> Passage | None:
    novel = [sentence for sentence, novelty in run if novelty.verdict == "novel"]
    if not (novel or everything):
        return None
    # Beside a known event, only the words that it leaves unexplained speak of the new one.
    is_beside_known = not everything and any(sentence.is_familiar for sentence, _ in run)
    used = novel if is_beside_known else [sentence for sentence, _ in run]
    keep = ~(torch.cat([sentence.is_explained for sentence in used]) & is_beside_known)
    guesses = list(
        compress((guess for sentence in used for guess in sentence.guesses), keep.tolist())
    )
    if not guesses:
        return None
    vectors = torch.cat([sentence.vectors for sentence in used])[keep].float()
    eventness = torch.tensor([guess.eventness for guess in guesses])
    best = eventness.argsort(descending=True)[:N_GUESSES]
    return Passage(
        quantize(pool(vectors, eventness)[None])[0],
        [guesses[i] for i in best.tolist()],
        quantize(vectors[best]),
        tuple(word for sentence in used for word in sentence.words),
    )
