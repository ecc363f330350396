"""Fit how far each type trusts the network and its detector, on held-out texts."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..adapter.lessons import MARKED, UNKNOWN
from ..adapter.model import evidence, is_considered
from ..constants import MIN_ADAPTED_TRIGGERS


class Pairs(NamedTuple):
    """For the spans of some held-out texts, each [spans, types]."""

    logits: Tensor
    detected: Tensor
    truth: Tensor


def fit_blends(
    texts: Sequence[Pairs], labels: Sequence[str], counts: Mapping[str, int]
) -> dict[str, Sequence[float]]:
    """One logistic model for all types, whose coefficients slide with a type's examples.

    It is empty if the texts don't have both right and wrong guesses to learn from.
    """
    from sklearn.linear_model import LogisticRegression  # Slow to import, and rarely needed.

    logits, detected, truth = map(torch.cat, zip(*texts, strict=True))
    rows, types = (is_considered(logits, detected) & (truth != UNKNOWN)).nonzero(as_tuple=True)
    is_right = (truth[rows, types] == MARKED).numpy()
    if is_right.all() or not is_right.any():
        return {}
    sizes = np.array([max(counts[label], MIN_ADAPTED_TRIGGERS) for label in labels])
    rarity = (MIN_ADAPTED_TRIGGERS / sizes[:, None]) ** 0.5
    features = evidence(logits[rows, types], detected[rows, types]).numpy()
    features = np.hstack([features, features * rarity[types.numpy()]])
    model = LogisticRegression(alpha=0.1, fit_intercept=False).fit(features, is_right)
    common, rare = model.coef_.reshape(2, -1)
    blends = common + rare * rarity

    # F1 peaks where a chance is half of F1. That chance is to score 0.5.
    chances = np.sort(model.predict_proba(features)[:, 1])[::-1]
    expected = chances.cumsum() / (int((truth == MARKED).sum()) + 1 + np.arange(len(chances)))
    half = expected.max().clip(max=0.5)
    blends[:, 0] -= np.log(half / (1 - half))
    return dict(zip(labels, blends.tolist(), strict=True))
