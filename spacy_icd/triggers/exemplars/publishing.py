"""A detector in the form that is shipped, whose only recognisable vectors are trigger words.

The other support vectors are words of the examples. They are replaced by means of several, from
which each word's own direction is taken out, and those are weighted to give the same margins.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from ...components.concealing import Concealer
from ...storage.checksums import digest
from . import svm
from .expansions import Expansion
from .rows import Role, concatenate, make_rows, select, vectors_of

# Limits on the size of the problem, chosen for speed.
_MAX_MEANS, _MAX_TRIGGERS, _MAX_POINTS = 192, 64, 768
# How much the margins at sample points count beside the distance in the kernel's space, and the
# ridge penalty. Both were set on dev seeds of MAVEN and DuEE.
_POINT_WEIGHT, _RIDGE = 10.0, 1e-4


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
    rows["span"] = [digest(vector.tobytes().hex()) for vector in rows["vector"]]
    return rows


def _stand_in(negatives: Expansion, kept: Expansion, conceal: Concealer) -> Expansion:
    words, pulls = negatives.vectors, -negatives.weights
    generator = torch.Generator().manual_seed(0)
    heaviest = pulls.argsort(descending=True)[:_MAX_MEANS]
    triggers = kept.vectors[kept.weights > 0]
    main = kept.vectors[kept.weights.abs().argsort(descending=True)[:_MAX_TRIGGERS]]

    # Means of the negatives that are nearest to each trigger, and two around each heavy negative.
    nearest = one_hot((words @ triggers.T).argmax(1)).T * pulls
    nearest = nearest[nearest.any(1)]
    around = _kernel(words[heaviest], words) ** 2 * pulls
    shares = torch.cat(
        [nearest, around, around * torch.rand(around.shape, generator=generator) ** 3]
    )
    means = conceal(normalize(shares, p=1, dim=1) @ words, words, kept.vectors)
    vectors = torch.cat([means, main, main / 2])
    rows = anonymous(make_rows(vectors, Role.UNMARKED))
    rows["length"] = vectors.norm(dim=1).numpy()

    # The margins matter most at the support vectors, and between a trigger and any other word.
    others = torch.cat([words, words, conceal.public_words])
    near, far = (
        own[torch.randint(len(own), [_MAX_POINTS], generator=generator)]
        for own in (triggers, others)
    )
    between = torch.lerp(far, near, 0.2 + 0.6 * torch.rand(_MAX_POINTS, 1, generator=generator))
    points = torch.cat([words[heaviest], kept.vectors[:_MAX_POINTS], normalize(between, dim=1)])
    weights = _regress(vectors_of(rows).double(), points.double(), negatives)

    # Large weights that cancel out would make the bound loose, so it keeps the first means alone.
    rows["bound_shift"] = -weights.numpy()
    rows["bound_shift"][: len(nearest)] -= nearest.sum(1).numpy()
    return Expansion(rows, weights)


def _regress(basis: Tensor, points: Tensor, target: Expansion) -> Tensor:
    """The weights of `basis` whose expansion is nearest to the target's."""
    support, weights = target.vectors.double(), target.weights.double()
    at_points = _kernel(basis, points)
    gram = _kernel(basis, basis) + _POINT_WEIGHT * at_points @ at_points.T
    wanted = _kernel(basis, support) @ weights + _POINT_WEIGHT * at_points @ (
        _kernel(points, support) @ weights
    )
    return torch.linalg.solve(gram + _RIDGE * torch.eye(len(gram)), wanted).float()


def _kernel(vectors: Tensor, others: Tensor) -> Tensor:
    return svm.kernel(vectors @ others.T)
