"""From triggers in Docs to the network's guess, and to a vector of each one's context."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from spacy.tokens import Doc
from torch import Tensor
from torch.nn.functional import normalize

from ..encoder.component import Encoder
from ..text.sentences import split_sentences
from .network import Mention
from .weights import Weights, word_states
from .words import Features, Lexicon, Sentence, is_cue

# These did best on the tuning half of benchmarks/probes/status/corrections.*.txt.
# The weights of the words before and after a trigger, nearest first, and the factor for a cue.
NEIGHBOURS, CUE_WEIGHT = ((1.0, 1.0, 0.7, 0.5, 0.4), (0.6, 0.6, 0.5, 0.3)), 2.0
# So much of the sentence's mean is taken from each word, since all words share much.
CENTRING = 0.75
# The neighbours' share of a context. The rest is the network's reading.
NEIGHBOUR_SHARE = 0.7
# More dimensions would tell contexts apart better, but would single out their words in a wheel.
NEIGHBOUR_WIDTH = 40


class Triggers:
    """Triggers with their sentences. No other sentence is read."""

    def __init__(
        self, encoder: Encoder, docs: Sequence[Doc], places: Sequence[Sequence[tuple[int, int]]]
    ) -> None:
        """`places` has the character offsets of each Doc's triggers."""
        self.encoder = encoder
        self.sentences: list[Sentence] = []
        # For each trigger, the number of its sentence and its words there.
        self.words: list[tuple[int, range]] = []
        for doc, own in zip(docs, places, strict=True):
            spans = split_sentences(doc, encoder.normalises) if own else []
            starts, numbers = [span.start_char for span in spans], {}
            for start, end in own:
                if (index := bisect_right(starts, start) - 1) not in numbers:
                    numbers[index] = len(self.sentences)
                    self.sentences.append(Sentence.read(spans[index], encoder.normaliser))
                number = numbers[index]
                self.words.append((number, self.sentences[number].words_at(start, end)))

    @torch.no_grad()
    def read(self, weights: Weights | None, with_neighbours: bool) -> tuple[Tensor, Tensor]:
        """A unit vector of each trigger's context, and its status as a place in STATUSES.

        Only corrections need the neighbours, without which the vectors are not to be compared.
        """
        lexicon = weights.lexicon if weights else Lexicon({}, ())
        described = [lexicon.describe(own.texts, own.tags) for own in self.sentences]
        guessed, parts = torch.zeros(len(self.words), dtype=torch.long), []
        if weights:
            logits, contexts = weights.network.read(self._mentions(weights, described))
            guessed = logits.argmax(1)
            contexts = (contexts - weights["context_mean"]) @ weights["context_axes"]
            parts.append(normalize(contexts, dim=1) * (1 - NEIGHBOUR_SHARE) ** 0.5)
        if with_neighbours:
            parts.append(normalize(self._neighbours(described), dim=1) * NEIGHBOUR_SHARE**0.5)
        return normalize(torch.cat(parts, 1), dim=1), guessed

    def _mentions(self, weights: Weights, described: Sequence[Features]) -> list[Mention]:
        features = list(map(weights.lexicon.number, described))
        states: Sequence[Tensor | None] = [None] * len(features)
        if weights.suit(self.encoder):
            states = word_states(self.encoder, self.sentences, weights.layer, weights["moments"])
        return [Mention.cut(features[i], states[i], words) for i, words in self.words]

    def _neighbours(self, described: Sequence[Features]) -> Tensor:
        """The words on each side of each trigger, pooled. They tell apart cues of one class."""
        spans = [sentence.span for sentence in self.sentences]
        tokens = self.encoder.encode_sentences(spans).split(list(map(len, spans)))
        weighted = []
        for sentence, own, features in zip(self.sentences, tokens, described, strict=True):
            vectors = sentence.pool(own)
            factors = torch.tensor([CUE_WEIGHT if is_cue(word) else 1.0 for word in features])
            weighted.append(normalize(vectors - CENTRING * vectors.mean(0)) * factors[:, None])
        sums = []
        for i, words in self.words:
            sides = weighted[i][: words.start].flip(0), weighted[i][words.stop :]
            for side, shares in zip(sides, NEIGHBOURS, strict=True):
                sums.append(torch.tensor(shares)[: len(side)] @ side[: len(shares)])
        both = torch.stack(sums).reshape(len(self.words), -1)
        return both @ _projection(both.shape[1])


@cache
def _projection(width: int) -> Tensor:
    # The stream of RandomState never changes, and saved corrections depend on it.
    return torch.tensor(np.random.RandomState(0).randn(width, NEIGHBOUR_WIDTH), dtype=torch.float32)
