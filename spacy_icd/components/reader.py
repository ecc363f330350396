"""The examples as components read them: as Docs, with a vector for each token."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property

import torch
from spacy.language import Language
from spacy.tokens import Doc
from torch import Tensor

from ..data.batching import batch_by_length
from ..data.examples import Example
from ..encoder.component import Encoder
from ..encoder.vectors import quantize, unit_vectors
from ..encoder.windows import spread
from ..text.normalising import Units
from ..text.sentences import CHUNK_TOKENS
from ..text.vocabulary import scratch_tokenizer
from .examples import Examples


class Reader:
    """For one change of the store. A text is encoded once, however often it is fitted."""

    def __init__(self, nlp: Language, encoder: Encoder) -> None:
        self.nlp = nlp
        self.encoder = encoder
        self.examples = Examples.of(encoder)

    @cached_property
    def make_doc(self) -> Callable[[str], Doc]:
        return scratch_tokenizer(self.nlp)

    def derive[Result](
        self,
        kind: Hashable,
        examples: Sequence[Example],
        make: Callable[[Example, Doc, Tensor], Result],
    ) -> list[Result]:
        """What `make` gives for each example. It is remembered under `kind`."""
        derived = self.examples.derived
        missing = {own.text: own for own in examples if kind not in derived.setdefault(own, {})}
        for text, doc, vectors in self.encode(list(missing)):
            derived[missing[text]][kind] = make(missing[text], doc, vectors)
        return [derived[example][kind] for example in examples]

    def encode(self, texts: Sequence[str]) -> Iterator[tuple[str, Doc, Tensor]]:
        """Shortest first, since texts of like length are encoded together."""
        stored = self.examples.vectors
        docs = ((text, self.make_doc(text)) for text in sorted(texts, key=len))
        for chunk in batch_by_length(docs, CHUNK_TOKENS, lambda pair: len(pair[1])):
            new = {t: doc for t, doc in chunk if t not in stored or len(stored[t]) != len(doc)}
            with torch.no_grad():
                vectors = self.encoder.encode([doc[:] for doc in new.values()])
            lengths = list(map(len, new.values()))
            stored.update(zip(new, map(quantize, vectors.split(lengths)), strict=True))
            for text, doc in chunk:
                # Only directions are stored. A word's tokens share one unit of length.
                sizes = spread([doc[:]], [Units.find(doc[:], self.encoder.normaliser)])
                yield text, doc, unit_vectors(stored[text]) / sizes[:, None]
