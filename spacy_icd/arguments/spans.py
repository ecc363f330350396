"""Choose spans by their words' scores.

A role gives each word three scores: for starting its filler, for ending it, and for being inside
it. A span scores the sum, so all spans of a sentence are summed over in linear time. Fillers are
drawn one after another from the softmax of those spans and of "no more", which scores 0.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

# The first word, and the word after the last.
type Range = tuple[int, int]

# Added for each word that a span may not have.
_BARRED = -50.0


class Draws(NamedTuple):
    """What labelled events teach: each filler is drawn given the role's others, and then none."""

    events: Tensor
    roles: Tensor
    # [draws, words]: the words of the other fillers, and the padding.
    barred: Tensor
    # [draws, 2]: the range to draw. It is empty for "no more".
    targets: Tensor
    # Whether the role has a filler already.
    is_further: Tensor

    @classmethod
    def of(
        cls, lengths: Sequence[int], fillers: Sequence[tuple[int, int, Sequence[Range]]]
    ) -> Draws:
        """`fillers` has an event's number, a role's number, and all that fill it there."""
        rows = [
            (event, role, target, [other for other in ranges if is_apart(other, target)])
            for event, role, ranges in fillers
            for target in (*ranges, (0, 0))
        ]
        events, roles, targets, others = zip(*rows, strict=True)
        barred = np.arange(max(lengths)) >= np.array(lengths)[list(events), None]
        for row, ranges in zip(barred, others, strict=True):
            for first, stop in ranges:
                row[first:stop] = True
        parts = events, roles, barred, targets, list(map(bool, others))
        return cls(*(torch.tensor(part) for part in parts))

    def losses(self, scores: Tensor, further: Tensor) -> Tensor:
        """Each draw's negative log-likelihood.

        Args:
            scores: [events, roles, 3, words].
            further: [draws], added to the spans that would be a role's second filler or later.
        """
        starts, ends = _ends(scores[self.events, self.roles], self.barred)
        starts = starts + (further * self.is_further)[:, None]
        total = (starts.logcumsumexp(1) + ends).logsumexp(1)
        first, stop = self.targets.T
        rows = torch.arange(len(first))
        return softplus(total) - (starts[rows, first] + ends[rows, stop - 1]) * (stop > first)


class Filler(NamedTuple):
    role: int
    first: int
    stop: int
    probability: float


def draw_fillers(
    scores: Tensor, further: Tensor, may_overlap: Tensor, threshold: float
) -> list[Filler]:
    """The likeliest first. Each bars its words for the roles that it may not overlap.

    Args:
        scores: [roles, 3, words], for one event.
        further: [roles], as in `Draws.losses`.
        may_overlap: [roles, roles].
        threshold: How likely it must be that a role has another filler.
    """
    barred = torch.zeros_like(scores[:, 0], dtype=torch.bool)
    offsets, found = torch.zeros_like(further), []
    for _ in range(scores.shape[0] * scores.shape[2]):
        starts, ends = _ends(scores.double(), barred)
        starts = starts + offsets[:, None]
        total = (starts.logcumsumexp(1) + ends).logsumexp(1)
        best_starts, firsts = starts.cummax(1)
        best, lasts = (best_starts + ends).max(1)
        probabilities = (best - softplus(total)).exp() * (total.sigmoid() >= threshold)
        role = int(probabilities.argmax())
        if not probabilities[role]:
            break
        first, stop = int(firsts[role, lasts[role]]), int(lasts[role]) + 1
        found.append(Filler(role, first, stop, float(probabilities[role])))
        barred[~may_overlap[role], first:stop] = barred[role, first:stop] = True
        offsets[role] = further[role]
    return found


def _ends(scores: Tensor, barred: Tensor) -> tuple[Tensor, Tensor]:
    """The span from word i to word j scores the first result at i plus the second at j."""
    starts, ends, inside = scores.unbind(1)
    inside = inside.masked_fill(barred, _BARRED)
    running = inside.cumsum(1)
    return starts - running + inside, ends + running


def is_apart(a: Range, b: Range) -> bool:
    return a[1] <= b[0] or b[1] <= a[0]
