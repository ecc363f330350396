"""An example as its words' vectors, and which of the words are marked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from spacy.tokens import Doc
from torch import Tensor

from ...data.examples import Example
from ...data.records import Trigger
from ...encoder.component import Encoder
from ...encoder.vectors import quantize, unit_vectors
from ...storage.checksums import digest
from ..reader import Reader
from .reading import words_by_sentence


@dataclass(frozen=True, eq=False)
class Bag:
    text: int  # A hash, or 0 if the bag stands for no text.
    codes: np.ndarray  # The words' vectors, as bytes.
    is_common: np.ndarray
    mean_code: np.ndarray
    # For each type that the text has, which words are its triggers; none if nobody marked them.
    types: Mapping[str, np.ndarray]
    rejected: Mapping[str, np.ndarray]
    looked_for: frozenset[str] = frozenset()
    batch: int = 0

    @classmethod
    def of_vectors(cls, vectors: Tensor, label: str | None = None) -> Bag:
        """One trigger of the type or, without a type, words that are none."""
        size, mean = len(vectors), quantize(vectors.mean(0, keepdim=True))[0]
        types = {label: np.ones(size, bool)} if label else {}
        return cls(0, quantize(vectors), np.zeros(size, bool), mean, types, {})

    @property
    def vectors(self) -> Tensor:
        return unit_vectors(self.codes)


def bags_of(examples: Sequence[Example], reader: Reader) -> list[Bag]:
    """A text with no word has no bag."""
    return list(filter(None, reader.derive(Bag, examples, partial(_make_bag, reader.encoder))))


def _make_bag(encoder: Encoder, example: Example, doc: Doc, states: Tensor) -> Bag | None:
    sentences = words_by_sentence(encoder, doc, states)
    if not (texts := [text for words in sentences for text in words.texts]):
        return None

    def places(triggers: Sequence[Trigger]) -> dict[str, np.ndarray]:
        found: dict[str, np.ndarray] = {}
        for start, end, name in triggers:
            within = np.concatenate([words.within(start, end) for words in sentences])
            found[name] = within | found.get(name, False)
        return found

    types = dict.fromkeys(sorted(example.types), np.zeros(len(texts), bool)) | places(
        example.triggers
    )
    rejected = places(example.rejected)
    # Numbers and addresses are of no use, unless they are marked or are all that there is.
    is_plain = np.array([not any(c.isdigit() or c in "@/" for c in text) for text in texts])
    keep = np.any([is_plain | ~is_plain.any(), *types.values(), *rejected.values()], axis=0)
    vectors = torch.cat([words.vectors for words in sentences])
    return Bag(
        digest(example.text),
        quantize(vectors)[keep],
        np.concatenate([words.is_common for words in sentences])[keep],
        quantize(vectors.mean(0, keepdim=True))[0],
        {name: own[keep] for name, own in types.items()},
        {name: own[keep] for name, own in rejected.items()},
        example.looked_for,
        example.batch,
    )
