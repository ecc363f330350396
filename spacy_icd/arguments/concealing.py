"""Keep the examples' words out of the heads, so that the very heads that predict can be shipped."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..components.concealing import CHANCE_SPREADS

# Noise brings a vector's cosines down to this many times the limit, and clipping does the rest.
_AFTER_NOISE, _MAX_STEPS = 1.3, 200


def concealed(vectors: Tensor, words: Tensor, seeds: Sequence[int]) -> Tensor:
    """Unit vectors near these that are no more like a word, or unlike it, than chance would be.

    A vector that was fitted on a few words is their mixture, however it is clipped, so it first
    gets noise to hide them in. That comes from its seed, which must be as secret as the words.
    """
    words, vectors = normalize(words - words.mean(0), dim=1), normalize(vectors, dim=1)
    width = words.shape[1]
    limit = CHANCE_SPREADS / width**0.5
    noise = [torch.randn(width, generator=torch.Generator().manual_seed(seed)) for seed in seeds]
    excess = (vectors @ words.T).abs().amax(1, keepdim=True) / (_AFTER_NOISE * limit)
    amounts = (excess.square() - 1).clamp(min=0).sqrt()
    vectors = normalize(vectors + amounts * normalize(torch.stack(noise), dim=1), dim=1)

    rows = torch.arange(len(vectors))
    for _ in range(_MAX_STEPS):
        cosines = vectors[rows] @ words.T
        highest, nearest = cosines.abs().max(1)
        is_telling = highest > limit
        rows, nearest = rows[is_telling], nearest[is_telling]
        if not len(rows):
            break
        # Going a little past the limit keeps alike words from taking turns for ever.
        cosine = cosines[is_telling, nearest]
        steps = cosine - 0.85 * limit * cosine.sign()
        vectors[rows] = normalize(vectors[rows] - steps[:, None] * words[nearest], dim=1)
    vectors[rows] = 0
    return vectors
