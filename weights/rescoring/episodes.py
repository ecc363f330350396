"""Cold starts to train on: detectors taught from a few examples, and what they find elsewhere."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

import spacy_icd
from benchmarks.protocol import commonest_types, showing
from spacy_icd.components.reader import Reader
from spacy_icd.data.batching import batch_by_length
from spacy_icd.data.changes import Change
from spacy_icd.data.records import Record
from spacy_icd.data.store import Store
from spacy_icd.data.versions import Source
from spacy_icd.text.sentences import CHUNK_TOKENS, split_sentences
from spacy_icd.triggers.candidates import Spans, join
from spacy_icd.triggers.model import TriggerModel
from spacy_icd.triggers.rescoring.mentions import Profile, Tokens
from spacy_icd.triggers.rescoring.rescorer import Rescorer
from spacy_icd.triggers.rescoring.weights import Weights

from .texts import read_written

# Examples for each type, and how many of the corpus's types are taught together.
PLANS = [(5, 20), (5, 20), (5, 20), (5, 4), (5, 4), (5, 4), (2, 10), (15, 6), (50, 4)]
TEST_CHARACTERS = {"en": 70_000, "zh": 25_000}
WRITTEN_DRAWS = 2


class Chunk(NamedTuple):
    """Some records, encoded."""

    records: list[Record]
    spans: Spans
    tokens: Tokens
    owners: np.ndarray  # The number of each span's record.
    offsets: np.ndarray  # [2, spans]: in its record's text.

    def marked(self, label: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Which spans are triggers, of this type or of any, and which overlap one."""
        is_exact, is_near = np.zeros((2, len(self.owners)), bool)
        for number, record in enumerate(self.records):
            for start, end, name in record.triggers:
                if label in (None, name):
                    starts, ends, is_own = *self.offsets, self.owners == number
                    is_exact |= is_own & (starts == start) & (ends == end)
                    is_near |= is_own & (starts < end) & (ends > start)
        return is_exact, is_near


class Finding(NamedTuple):
    """One type's strengths in one chunk."""

    label: str
    profile: Profile
    chunk: Chunk
    strengths: Tensor


class Trainer:
    """One language's default encoder, with the weights that need no labels."""

    def __init__(self, lang: str) -> None:
        self.lang = lang
        self.nlp = spacy_icd.blank(lang, components=["trigger_recommender"])
        self.encoder = self.nlp.get_pipe("icd_encoder")
        # Three times as fast where the processor has it, with a cosine of 0.9999 to float32.
        network = self.encoder.network
        network.set_arithmetic("bfloat16")
        network.fingerprint = network.weights_digest()
        self.recommender = self.nlp.get_pipe("trigger_recommender")

    def encode(self, records: Sequence[Record], weights: Weights) -> Iterator[Chunk]:
        self.encoder.network.sense_layer = int(weights.layer)
        pairs = ((record, self.nlp.make_doc(record.text)) for record in records)
        for batch in batch_by_length(pairs, 4 * CHUNK_TOKENS, lambda pair: len(pair[1])):
            own = [(n, s) for n, (_, doc) in enumerate(batch) for s in split_sentences(doc)]
            sentences = [sentence for _, sentence in own]
            words = self.encoder.encode_sentences(sentences)
            found = list(map(self.recommender.candidates, sentences))
            yield Chunk(
                [record for record, _ in batch],
                join(found),
                Tokens.read(self.encoder, weights, sentences, words),
                np.repeat([number for number, _ in own], list(map(len, found))),
                np.concatenate([np.add(c.offsets, c.passage.start_char) for c in found], 1),
            )

    def episode(
        self, train: Sequence[Record], test: Sequence[Chunk], weights: Weights
    ) -> list[Finding]:
        change = Change(Store(), Store().with_records(train, (), Source.TEACHING))
        empty = TriggerModel(rescorer=Rescorer(weights))
        model = self.recommender.fit(empty, change, Reader(self.nlp, self.encoder))
        return [
            Finding(label, model.rescorer.profiles[label], chunk, own.half())
            for chunk in test
            for label, own in zip(
                model.labels,
                model.detectors.strengths(chunk.tokens.words, chunk.spans).T,
                strict=True,
            )
        ]

    def corpus_episodes(
        self, corpus: Sequence[Record], weights: Weights
    ) -> Iterator[list[Finding]]:
        rng = random.Random(10)
        corpus = rng.sample(corpus, len(corpus))
        sizes = np.cumsum([len(record.text) for record in corpus])
        n_test = int(sizes.searchsorted(TEST_CHARACTERS[self.lang]))
        test, rest = list(self.encode(corpus[:n_test], weights)), corpus[n_test : 3 * n_test]
        common = list(commonest_types(corpus))[:20]
        for shots, n_types in PLANS:
            types = rng.sample(common, min(n_types, len(common)))
            yield self.episode(showing(_draw(rest, types, shots, rng), types), test, weights)

    def written_episodes(self, weights: Weights) -> Iterator[list[Finding]]:
        """Each domain's types, marked by their triggers and by their whole phrases."""
        rng = random.Random(10)
        for with_phrases in (False, True) * WRITTEN_DRAWS:
            for records in read_written(self.lang, with_phrases):
                types = list(commonest_types(records))
                train = _draw(records, types, 5, rng)
                test = list(self.encode([own for own in records if own not in train], weights))
                yield self.episode(showing(train, types), test, weights)


def _draw(
    records: Sequence[Record], types: Sequence[str], shots: int, rng: random.Random
) -> list[Record]:
    order = rng.sample(records, len(records))
    having = ([record for record in order if name in record.types][:shots] for name in types)
    return list({record.text: record for own in having for record in own}.values())
