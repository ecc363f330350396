"""The words around a trigger, each described as seen from that trigger."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc, Span
from torch.nn.functional import one_hot, pad
from torch.nn.utils.rnn import pad_sequence

from ..data.batching import batch_by_length
from ..encoder.component import Encoder
from ..text.sentences import CHUNK_TOKENS, split_sentences
from .constants import REACH
from .network import N_PLACES, WIDTH, places
from .spans import Range
from .weights import Weights
from .words import N_SHAPES, Words, covering, read_words

# The columns of the features: the bias, the shapes of a word and of its two neighbours, its place,
# and then the network's states if there is one, and last the word's vector.
SHAPES = slice(1, 1 + 3 * N_SHAPES)
PLACES = slice(SHAPES.stop, SHAPES.stop + N_PLACES)
STATES = slice(PLACES.stop, PLACES.stop + WIDTH)


class Context(NamedTuple):
    """The words that an event's arguments may have."""

    offsets: np.ndarray
    # [words, features], in half precision, so that a fit is the same from saved ones.
    features: np.ndarray


def vector_columns(weights: Weights | None) -> slice:
    return slice((STATES if weights else PLACES).stop, None)


def sentences_at(doc: Doc, starts: Sequence[int], normalise: bool) -> list[Span]:
    """The sentence that has each of these characters, as the other components cut it."""
    sentences = split_sentences(doc, normalise) if starts else []
    firsts = [sentence.start_char for sentence in sentences]
    return [sentences[bisect_right(firsts, start) - 1] for start in starts]


def read_contexts(
    encoder: Encoder, weights: Weights | None, triggers: Sequence[tuple[Span, int, int]]
) -> Iterator[tuple[int, Context]]:
    """Each trigger is its sentence and offsets. Those that have a word give their number too."""
    by_sentence: dict[tuple[int, int], list[int]] = {}
    for number, (sentence, _, _) in enumerate(triggers):
        by_sentence.setdefault((id(sentence.doc), sentence.start), []).append(number)
    groups = [(triggers[numbers[0]][0], numbers) for numbers in by_sentence.values()]
    groups.sort(key=lambda group: len(group[0]))
    for chunk in batch_by_length(groups, CHUNK_TOKENS, lambda group: len(group[0])):
        sense = weights.sense if weights else None
        read = read_words(encoder, [group[0] for group in chunk], sense)
        events = (
            (number, *nearby)
            for (_, numbers), words in zip(chunk, read, strict=True)
            for projected in [_projected(words, weights)]
            for number in numbers
            if (nearby := _nearby(projected, *triggers[number][1:]))
        )
        for batch in batch_by_length(events, 2 * CHUNK_TOKENS, lambda event: len(event[1].shapes)):
            numbers, own_words, ranges = zip(*batch, strict=True)
            yield from zip(numbers, _describe(own_words, ranges, weights), strict=True)


def _projected(words: Words, weights: Weights | None) -> Words:
    """With the work done that all of a sentence's events share."""
    vectors = words.vectors.flatten(1)
    if weights:
        reduced = (vectors - weights["centre"]) @ weights["directions"].T
        vectors = torch.cat([weights.network.project(vectors), reduced], 1)
    return words._replace(vectors=vectors)


def _nearby(words: Words, start: int, end: int) -> tuple[Words, Range] | None:
    first, stop = covering(words.offsets, start, end)
    shift = max(0, first - REACH)
    kept = Words._make(part[shift : stop + REACH] for part in words)
    return (kept, (first - shift, stop - shift)) if first < stop else None


def _describe(
    events: Sequence[Words], triggers: Sequence[Range], weights: Weights | None
) -> Iterator[Context]:
    lengths = [len(words.offsets) for words in events]
    vectors = pad_sequence([words.vectors for words in events], True)
    shapes = pad_sequence([words.shapes for words in events], True).float()
    where = torch.stack([places(max(lengths), *trigger) for trigger in triggers])
    framed = pad(shapes, (0, 0, 1, 1))
    columns = [torch.ones_like(shapes[..., :1]), shapes, framed[:, :-2], framed[:, 2:]]
    columns.append(one_hot(where, N_PLACES))
    if weights:
        inputs, vectors = vectors.tensor_split([weights.network.words.out_features], 2)
        columns.append(weights.network(inputs, shapes, where, torch.tensor(lengths)))
    features = torch.cat([*columns, vectors], 2).half().numpy()
    for words, rows, length in zip(events, features, lengths, strict=True):
        yield Context(words.offsets, rows[:length].copy())
