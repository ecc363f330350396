"""Taught statuses overrule the network for mentions in a like context, whatever their type."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

# Cosines of contexts: how far a correction reaches, and from where two mentions count as one.
# The first is the best on the tuning half of benchmarks/probes/status/corrections.*.txt.
ALIKE, SAME = 0.55, 0.99


class Statuses(NamedTuple):
    """Mentions, each with what the network made of it and what it is, as places in STATUSES."""

    contexts: Tensor
    guessed: Tensor
    true: Tensor

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        if kept := [part for part in parts if part.size]:
            return cls(*map(torch.cat, zip(*kept, strict=True)))
        return cls(torch.zeros(0, 0), *[torch.zeros(0, dtype=torch.long)] * 2)

    @classmethod
    def from_arrays(cls, arrays: Iterable[np.ndarray]) -> Self:
        return cls(*map(torch.tensor, arrays))

    def to_arrays(self) -> list[np.ndarray]:
        return [part.numpy() for part in self]

    @property
    def size(self) -> int:
        return len(self.true)

    def select(self, rows: Tensor | slice) -> Self:
        return type(self)(*(part[rows] for part in self))

    def followed_by(self, later: Self) -> Self:
        """Where both have a mention, the later one stands."""
        if not (self.size and later.size):
            return self.join([self, later])
        return self.join([self.select((self.contexts @ later.contexts.T).amax(1) < SAME), later])

    def decisive(self) -> Self:
        """The corrections, and the confirmed mentions that a correction would otherwise reach."""
        is_correction = self.guessed != self.true
        corrections = self.select(is_correction)
        return self.select(is_correction | (corrections.overrule(*self[:2]) != self.guessed))

    def overrule(self, contexts: Tensor, guessed: Tensor) -> Tensor:
        """The status of the nearest mention that is alike and got the same guess, or the guess."""
        if not self.size:
            return guessed
        cosines = contexts @ self.contexts.T
        cosines[(guessed[:, None] != self.guessed) & (cosines < SAME)] = -1
        # Of equals, the last was taught last.
        highest, nearest = cosines.flip(1).max(1)
        return torch.where(highest >= ALIKE, self.true.flip(0)[nearest], guessed)
