"""Both thresholds, from how each detector scores texts that were left out of its fit.

A span's strength is its margin above that of a negative, scaled for its type.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from .lessons import Role

# The strength that has a confidence of 0.5, and how fast confidence rises with strength.
EVEN_STRENGTH = 0.65
STEEPNESS = 6.0
# A type is presumed this strong, with the weight of this many examples.
USUAL_STRENGTH, USUAL_EXAMPLES = 0.8, 4
SCALE_POWER = 0.4
# The suggestion thresholds tried, and how many false suggestions a true one may bring along.
LEVELS = np.linspace(0.1, 0.5, 41)
FALSE_PER_TRUE = 1.5


@dataclass(frozen=True)
class HeldOut:
    """What leaving out each text in turn showed of one detector."""

    scale: float
    n_triggers: int
    found: int
    mistaken: int
    triggers_per_text: float
    # For each of LEVELS, the unmarked spans of a text that reach it.
    false_per_text: list[float]

    @classmethod
    def measure(
        cls, margins: np.ndarray, roles: np.ndarray, is_own: np.ndarray, n_texts: int
    ) -> "HeldOut":
        triggers = margins[(roles == Role.MARKED) & is_own] + 1
        mean = (triggers.clip(0, 2).sum() + USUAL_STRENGTH * USUAL_EXAMPLES) / (
            len(triggers) + USUAL_EXAMPLES
        )
        scale = float(mean**SCALE_POWER)
        unmarked = (margins[(roles == Role.UNMARKED) & is_own] + 1) / scale
        return cls(
            scale,
            len(triggers),
            int((triggers / scale >= EVEN_STRENGTH).sum()),
            int((unmarked >= EVEN_STRENGTH).sum()),
            len(triggers) / n_texts,
            ((unmarked >= LEVELS[:, None]).sum(1) / n_texts).tolist(),
        )

    @property
    def f1(self) -> float:
        return 2 * self.found / (self.n_triggers + self.found + self.mistaken)


def confidence(strengths: Tensor) -> Tensor:
    return (STEEPNESS * (strengths - EVEN_STRENGTH)).sigmoid()


def suggestion_strength(types: Collection[HeldOut]) -> float:
    """The lowest threshold at which a reviewer is not expected to drown in false suggestions."""
    false = np.mean([one.false_per_text for one in types], axis=0) * len(types) ** 0.5
    bearable = false <= FALSE_PER_TRUE * np.mean([one.triggers_per_text for one in types])
    return float(LEVELS[bearable.argmax()] if bearable.any() else LEVELS[-1])
