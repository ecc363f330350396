"""Kernel expansions, and their margins for many types at the cost of a few vectors each.

Nearly every span is far from nearly every type. A cheap upper bound proves that, and only the
remaining pairs are computed in full.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...data.batching import batch_by_length
from ..constants import PRIOR_MARGINS
from . import svm
from .rows import select, vectors_of

PRIORS = torch.tensor(PRIOR_MARGINS)
# Margins are exact from here up, which is well below anything that is suggested or learned from.
EXACT_FROM = -0.95
_COLUMNS = 1_024


@dataclass(eq=False)
class Expansion:
    """A span's margin is its prior plus the weighted sum of its kernel values with these rows."""

    rows: np.ndarray
    weights: Tensor
    # The form that is shipped, once it has been worked out.
    published: Expansion | None = None

    @cached_property
    def vectors(self) -> Tensor:
        return vectors_of(self.rows)

    @cached_property
    def support(self) -> Expansion:
        """Without the rows that weigh nothing."""
        used = (self.weights != 0).numpy()
        return self if used.all() else Expansion(select(self.rows, used), self.weights[used])

    @cached_property
    def bound(self) -> tuple[Tensor, Tensor]:
        """Vectors and weights of a short expansion that is never below this one.

        The negatives nearest to each positive are replaced by their mean. The kernel is convex,
        so the mean takes away no more than they did.
        """
        weights = self.weights + torch.from_numpy(self.rows["bound_shift"].copy())
        is_positive = weights > 0
        positives, negatives = self.vectors[is_positive], self.vectors[~is_positive]
        pulls = -weights[~is_positive]
        groups = (negatives @ positives.T).argmax(1)
        totals = torch.zeros(len(positives)).index_add_(0, groups, pulls)
        sums = torch.zeros_like(positives).index_add_(0, groups, negatives * pulls[:, None])
        used = totals > 0
        vectors = torch.cat([positives, sums[used] / totals[used, None]])
        return vectors, torch.cat([weights[is_positive], -totals[used]])

    def margins(self, rows: np.ndarray) -> Tensor:
        return priors_of(rows) + svm.expand(vectors_of(rows), self.vectors, self.weights)


class Expansions:
    """Several types' expansions, side by side."""

    def __init__(self, expansions: Iterable[Expansion]) -> None:
        self.expansions = list(expansions)
        bounds = (expansion.bound for expansion in self.expansions)
        self._blocks = [
            (torch.cat([vectors for vectors, _ in block]), [weights for _, weights in block])
            for block in batch_by_length(bounds, _COLUMNS, lambda bound: len(bound[1]))
        ]

    def margins(
        self, vectors: Tensor, priors: Tensor, cosines: Callable[[Tensor], Tensor] | None = None
    ) -> Tensor:
        """[vectors, types]. `cosines` may know a faster way to `vectors @ others.T`."""
        columns: list[Tensor] = []
        for others, weights in self._blocks:
            values = svm.kernel(cosines(others) if cosines else vectors @ others.T)
            columns += map(
                torch.mv, values.split(list(map(len, weights)), 1), weights, strict=False
            )
        margins = torch.stack(columns) + priors
        is_open = margins >= EXACT_FROM
        for number in is_open.any(1).nonzero()[:, 0].tolist():
            rows, expansion = is_open[number], self.expansions[number]
            margins[number, rows] = priors[rows] + svm.expand(
                vectors[rows], expansion.vectors, expansion.weights
            )
        return margins.T.contiguous()


def priors_of(rows: np.ndarray) -> Tensor:
    return PRIORS[rows["shape"].astype(np.int64)]
