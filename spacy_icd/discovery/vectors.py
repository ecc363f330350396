"""A vector for each passage's event, to cluster by."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..encoder.vectors import unit_vectors
from ..novelty.eventness import pool
from .constants import DOMAIN_SHARE, MAX_COMPARED, NEIGHBOURS, RECURRENCE_WEIGHT
from .passages import Passage

_BATCH = 500


def event_vectors(passages: Sequence[Passage], background: Tensor) -> np.ndarray:
    """Unit vectors of the passages' likely triggers, without what all of them have in common.

    Args:
        passages: At least two.
        background: The mean vector of words that are no triggers.
    """
    vectors = unit_vectors(np.stack([passage.code for passage in passages]))
    common, step = _common(vectors, background), -(-len(passages) // MAX_COMPARED)
    others = normalize(vectors[::step] - common, dim=1)
    neighbours = min(NEIGHBOURS, len(others) - 1)
    for numbers in batched(range(len(passages)), _BATCH, strict=False):
        words = unit_vectors(np.concatenate([passages[i].guess_codes for i in numbers]))
        sizes = [len(passages[i].guesses) for i in numbers]
        cosines = (normalize(words - common, dim=1) @ others.T).split(sizes)
        for i, own, likeness in zip(numbers, words.split(sizes), cosines, strict=True):
            if i % step == 0:
                likeness[:, i // step] = 0
            eventness = torch.tensor([guess.eventness for guess in passages[i].guesses])
            recurrence = likeness.topk(neighbours).values.mean(1)
            vectors[i] = pool(own, eventness + RECURRENCE_WEIGHT * recurrence)
    vectors -= _common(vectors, background)
    return normalize(vectors, dim=1, out=vectors).numpy()


def _common(vectors: Tensor, background: Tensor) -> Tensor:
    mean, direction = vectors.mean(0), normalize(background, dim=0)
    return torch.lerp((mean @ direction) * direction, mean, DOMAIN_SHARE)
