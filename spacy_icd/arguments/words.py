"""A sentence as the argument model reads it: words, each with a vector and a shape."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from spacy.tokens import Span
from torch import Tensor
from torch.nn.functional import normalize

from ..encoder.component import Encoder
from ..text.normalising import Units
from ..text.words import default_words, normalised_words, stop_word_test

# The encoder reads lower case and drops some marks, so these tell what its vectors don't.
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"[A-Z][a-z]",
        r"[A-Z][^a-z]*$",
        r"[a-z]",
        r".*\d",
        r"[,，]$",
        r"、$",
        r"[.。!?！？;；:：]$",
        r"[(\[（【《“‘「]$",
        r"[)\]）】》”’」]$",
        r"[\"'`]+$",
        r"[-–—/]+$",
        r"[^\w]+$",
    )
]
# The beginnings of jieba's parts of speech.
_TAGS = ("nr", "ns", "nt", "nz", "n", "m", "q", "t", "v", "p", "u", "c", "d", "r", "f")
# The other three: a stop word, and the first and last character of a Chinese word.
N_SHAPES = len(_SHAPES) + len(_TAGS) + 3


class Words(NamedTuple):
    """A word is a token, or in Chinese a character, a number or a run of Latin letters."""

    # [words, 2]: where each starts and ends in the Doc's text.
    offsets: np.ndarray
    # [words, views, width]: unit vectors from the layers read, and from the sense layer if any.
    vectors: Tensor
    # [words, N_SHAPES]: zeros and ones.
    shapes: Tensor


def covering(offsets: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The range of the words that these characters overlap. It may be empty."""
    first = int(np.searchsorted(offsets[:, 1], start, side="right"))
    return first, max(first, int(np.searchsorted(offsets[:, 0], end)))


@torch.no_grad()
def read_words(
    encoder: Encoder, sentences: Sequence[Span], sense: tuple[int, Tensor] | None
) -> list[Words]:
    """`sense` is a deeper layer to read as well, with its mean and spread."""
    if not sentences:
        return []
    # The deeper view goes first, since its pass fills the cache for both.
    views = [encoder.encode_senses(sentences, *sense)] if sense else []
    vectors = normalize(torch.stack([encoder.encode_sentences(sentences), *views], 1), dim=2)
    result = []
    for sentence, own in zip(sentences, vectors.split(list(map(len, sentences))), strict=True):
        units = Units.find(sentence, encoder.normaliser)
        ranges = zip(units.first_tokens.tolist(), units.end_tokens.tolist(), strict=True)
        spans = [sentence[first:stop] for first, stop in ranges]
        offsets = np.array([(span.start_char, span.end_char) for span in spans], int).reshape(-1, 2)
        result.append(Words(offsets, own[units.first_tokens], _shapes(sentence, units)))
    return result


def _shapes(sentence: Span, units: Units) -> Tensor:
    shapes, is_stop = np.zeros((len(units.starts), N_SHAPES), bool), stop_word_test(sentence.doc)
    for row, text in zip(shapes, units.texts, strict=True):
        row[: len(_SHAPES) + 1] = [*(shape.match(text) for shape in _SHAPES), is_stop(text)]
    # Other languages' tags are left out, since they depend on the pipeline's other components.
    if sentence.doc.lang_ == "zh":
        for word in normalised_words(sentence, units, default_words):
            inside = (units.starts < word.end) & (word.start < units.ends)
            shapes[inside, len(_SHAPES) + 1 : -2] = [word.tag.startswith(tag) for tag in _TAGS]
            shapes[units.starts == word.start, -2] = shapes[units.ends == word.end, -1] = True
    return torch.from_numpy(shapes)
