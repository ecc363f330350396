"""Make fitted vectors fit to ship: no word of the examples may be their nearest neighbour."""

from functools import cached_property

import torch
from spacy.util import get_lang_class, minibatch
from torch import Tensor
from torch.nn.functional import normalize

from ..encoder.component import Encoder

# The cosine of unrelated vectors has a spread of 1 / sqrt(width). Among a vocabulary's words,
# some always reach this many spreads by chance, so a word that reaches no more doesn't stand out.
CHANCE_SPREADS = 4.0
# The directions that all words share, and those that a type's triggers share, give nothing away.
# So many of each are left alone, as shares of the width.
COMMON_SHARE, TRIGGER_SHARE = 1 / 96, 1 / 24
# A vector that is like more words than this singles out none of them.
_MAX_STEPS = 60


class Concealer:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    @cached_property
    @torch.no_grad()
    def public_words(self) -> Tensor:
        """Unit vectors that owe nothing to the examples: of stop words and random word pieces."""
        encoder = self.encoder
        stop_words = sorted(get_lang_class(encoder.lang).Defaults.stop_words)
        phrases = map(" ".join, minibatch(stop_words[:: 1 + len(stop_words) // 200], 12))
        windows = [*encoder.name_windows(list(phrases) or ["a"]), *encoder.probes()[:8]]
        pieces = [states[1:-1].float() for states in encoder.network(windows)]
        return normalize(torch.cat(pieces), dim=1)

    @cached_property
    def _common(self) -> Tensor:
        return _main_directions(self.public_words, COMMON_SHARE)

    def __call__(self, vectors: Tensor, private: Tensor, triggers: Tensor) -> Tensor:
        """`vectors`, moved until none is more like a `private` vector than chance would have it.

        Only what is a private vector's own counts, and not what it shares with the `triggers`.
        """
        if not len(private) or not len(vectors):
            return vectors
        main = _main_directions(triggers, TRIGGER_SHARE)
        basis = torch.linalg.qr(torch.cat([self._common, main]).T).Q
        own, rest = (part - part @ basis @ basis.T for part in (private, triggers))
        if len(triggers) > len(main):
            nearest = normalize(rest[(private @ triggers.T).argmax(1)], dim=1)
            own = own - (own * nearest).sum(1, keepdim=True) * nearest
        own, limit = normalize(own, dim=1), CHANCE_SPREADS / vectors.shape[1] ** 0.5

        vectors, products, overlaps = vectors.clone(), vectors @ own.T, own @ own.T
        for _ in range(_MAX_STEPS):
            highest, word = products.max(1)
            excess = highest - limit * vectors.norm(dim=1)
            if not len(rows := (excess > 0).nonzero()[:, 0]):
                break
            # Going a little past the limit keeps alike words from taking turns for ever.
            steps = (excess[rows] + 0.1 * highest[rows])[:, None]
            vectors[rows] -= steps * own[word[rows]]
            products[rows] -= steps * overlaps[word[rows]]
        return vectors


def _main_directions(vectors: Tensor, share: float) -> Tensor:
    size = max(1, round(share * vectors.shape[1]))
    return (
        vectors
        if len(vectors) <= size
        else torch.linalg.svd(vectors, full_matrices=False).Vh[:size]
    )
