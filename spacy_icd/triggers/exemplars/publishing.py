"""A detector in the form that is shipped, whose only recognisable vectors are trigger words.

The other support vectors are words of the examples. They are replaced by means of several, from
which each word's own direction is taken out, and those are weighted to give the same margins.
"""

from zlib import crc32

import numpy as np
import torch
from scipy.optimize import nnls
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from ...components.concealing import Concealer
from . import svm
from .expansions import Expansion
from .rows import Role, concatenate, make_rows, select, vectors_of

# Limits on the size of the problem, chosen for speed.
_MAX_MEANS, _MAX_TRIGGERS, _MAX_POINTS = 256, 48, 768
# How much the margins at sample points count, beside the distance in the kernel's space.
_POINT_WEIGHT = 10.0


def publish(expansion: Expansion, conceal: Concealer) -> Expansion:
    if expansion.published is None:
        rows, weights = expansion.rows, expansion.weights
        kept = is_open(rows)
        parts = [Expansion(anonymous(select(rows, kept)), weights[torch.from_numpy(kept)])]
        if not kept.all():
            secret = Expansion(select(rows, ~kept), weights[torch.from_numpy(~kept)])
            parts.append(_stand_in(secret, parts[0], conceal))
        rows = concatenate([part.rows for part in parts])
        expansion.published = Expansion(rows, torch.cat([part.weights for part in parts]))
    return expansion.published


def is_open(rows: np.ndarray) -> np.ndarray:
    """Which rows may be shipped as they are: trigger words, and those that came from no text."""
    words = rows["word"][rows["role"] >= Role.MARKED]
    return rows["in_trigger"] | np.isin(rows["word"], words) | (rows["text"] == 0)


def anonymous(rows: np.ndarray) -> np.ndarray:
    """With nothing that ties the rows to a text."""
    rows = rows.copy()
    rows["text"] = rows["order"] = rows["inherited"] = 0
    rows["span"] = [
        crc32(row["vector"].tobytes()) << 31 ^ crc32(row["vector"][::-1].tobytes()) for row in rows
    ]
    return rows


def _stand_in(negatives: Expansion, kept: Expansion, conceal: Concealer) -> Expansion:
    """Its weights are all negative, which keeps the bound that skips most spans tight."""
    words, pulls = negatives.vectors, -negatives.weights
    triggers = kept.vectors[kept.weights > 0][: 4 * _MAX_POINTS]
    main = triggers[
        kept.weights[kept.weights > 0][: len(triggers)].argsort(descending=True)[:_MAX_TRIGGERS]
    ]
    heaviest = pulls.argsort(descending=True)[:_MAX_MEANS]
    # Around each heavy negative, with little of itself; around each trigger; and of them all.
    around = _kernel(words[heaviest], words) * (1 - 0.9 * one_hot(heaviest, len(words)))
    nearest = one_hot((words @ main.T).argmax(1), len(main)).T
    shares = torch.cat([around, nearest[nearest.any(1)], _kernel(main, words)]) * pulls.clamp(
        min=1e-9
    )
    means = conceal(normalize(shares, p=1, dim=1) @ words, words, kept.vectors)
    vectors = torch.cat([means, main, main / 2])
    rows = make_rows(vectors, Role.UNMARKED)
    rows["length"] = vectors.norm(dim=1).numpy()

    # The margins matter most at the support vectors, and between a trigger and any other word.
    generator, others = torch.Generator().manual_seed(0), torch.cat([words, conceal.public_words])
    near, far = (
        part[torch.randint(len(part), [_MAX_POINTS // 2], generator=generator)]
        for part in (triggers, others)
    )
    between = normalize(
        torch.lerp(far, near, 0.2 + 0.6 * torch.rand(len(near), 1, generator=generator)), dim=1
    )
    points = torch.cat([words[heaviest], kept.vectors[:_MAX_POINTS], between])

    basis = vectors_of(rows)
    at_points = _kernel(basis, points).double()
    gram = _kernel(basis, basis).double() + _POINT_WEIGHT * at_points @ at_points.T
    wanted = (_kernel(basis, words) @ pulls).double()
    wanted += _POINT_WEIGHT * at_points @ (_kernel(points, words) @ pulls).double()
    root = torch.linalg.cholesky(gram + 1e-4 * torch.eye(len(gram)))
    targets = torch.linalg.solve_triangular(root, wanted[:, None], upper=False)[:, 0]
    weights, _ = nnls(root.T.numpy(), targets.numpy(), maxiter=30 * len(rows))
    return Expansion(anonymous(rows), -torch.from_numpy(weights).float()).support


def _kernel(vectors: Tensor, others: Tensor) -> Tensor:
    return svm.kernel(vectors @ others.T)
