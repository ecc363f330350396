"""A kernel support vector machine with the squared hinge loss.

Its optimum is unique and depends only on the rows that it doesn't clear by the margin, so the
order of teaching doesn't matter and an example can be taken back.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from ..constants import KERNEL_SHARPNESS

TOLERANCE = 1e-3
_MAX_STEPS = 50


class Problem(NamedTuple):
    vectors: Tensor  # [rows, width]
    signs: Tensor  # 1 for a positive, -1 for a negative.
    targets: Tensor  # What the kernel expansion should reach, or pass in the sign's direction.
    slack: Tensor  # How cheaply each row may miss its target.


def kernel(cosines: Tensor) -> Tensor:
    """A Gaussian kernel on unit vectors; overwrites its argument."""
    return cosines.sub_(1).mul_(KERNEL_SHARPNESS).exp_()


def expand(vectors: Tensor, support: Tensor, weights: Tensor) -> Tensor:
    return torch.cat([kernel(block @ support.T) @ weights for block in vectors.split(2_048)])


def solve(problem: Problem, likely: Tensor) -> Tensor:
    """Each row's weight in the expansion, by Newton steps on a growing working set.

    The set starts from the positives and the rows that are `likely` to get a weight.
    """
    vectors, signs, targets, _ = problem
    weights = torch.zeros(len(vectors))
    working = (signs > 0) | likely if likely.any() or len(vectors) > 512 else signs != 0
    for _ in range(_MAX_STEPS):
        rows = working.nonzero()[:, 0]
        weights[rows] = _newton(Problem(*(part[rows] for part in problem)), weights[rows] != 0)
        rest, support = (~working).nonzero()[:, 0], weights != 0
        misses = signs[rest] * (
            targets[rest] - expand(vectors[rest], vectors[support], weights[support])
        )
        n_missed = int((misses > TOLERANCE).sum())
        if not n_missed:
            break
        # The worst misses, and some that are about to miss, which saves passes over all rows.
        n_added = min(len(rest), 2 * n_missed + 64, max(256, int(support.sum())))
        working[rest[misses.topk(n_added).indices]] = True
    return weights


def held_out(problem: Problem, weights: Tensor, groups: Tensor) -> Tensor:
    """Each row's expansion as if its group had been left out; exact for a fixed support."""
    support = weights != 0
    vectors, _, targets, slack = (part[support] for part in problem)
    values = expand(problem.vectors, vectors, weights[support])
    gram = kernel(vectors @ vectors.T) + torch.diag(slack)
    together = groups[support][:, None] == groups[support]
    blocks = torch.cholesky_inverse(torch.linalg.cholesky(gram)) * together
    values[support] = targets - torch.linalg.solve(blocks, weights[support])
    return values


def _newton(problem: Problem, active: Tensor) -> Tensor:
    vectors, signs, targets, slack = problem
    gram = kernel(vectors @ vectors.T)
    if not active.any():
        active = torch.ones_like(active)
    weights = torch.zeros(len(vectors))
    for _ in range(_MAX_STEPS):
        rows = active.nonzero()[:, 0]
        system = gram.index_select(0, rows).index_select(1, rows)
        system.diagonal().add_(slack[rows])
        weights.zero_()
        weights[rows] = torch.cholesky_solve(targets[rows, None], torch.linalg.cholesky(system))[
            :, 0
        ]
        missed = signs * (targets - gram @ weights) > TOLERANCE
        wanted = torch.where(active, weights * signs > 0, missed)
        if torch.equal(wanted, active):
            break
        active = wanted
    return weights
