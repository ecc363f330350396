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
# Past this many texts a type's margins need less benefit of the doubt, by this power.
MANY_TEXTS, MANY_TEXTS_POWER = 100, 0.2
# Unmarked spans this strong are noise; stronger ones are real look-alikes, worth a review.
NOISE_FROM, NOISE_TO = 0.12, 0.3
# The suggestion threshold rises with the root of all types' noise, within these bounds.
LOWEST_SUGGESTION, HIGHEST_SUGGESTION = 0.08, 0.3
SUGGESTION_AT_UNIT_NOISE = 0.116
# Types share much of their noise, so the total grows as this power of their number.
NOISE_GROWTH = 0.4


@dataclass(frozen=True)
class HeldOut:
    """What leaving out each text in turn showed of one detector."""

    scale: float
    n_triggers: int
    found: int
    mistaken: int
    noise_per_text: float

    @classmethod
    def measure(
        cls, margins: np.ndarray, roles: np.ndarray, is_own: np.ndarray, n_texts: int
    ) -> HeldOut:
        triggers = margins[(roles == Role.MARKED) & is_own] + 1
        mean = (triggers.clip(0, 2).sum() + USUAL_STRENGTH * USUAL_EXAMPLES) / (
            len(triggers) + USUAL_EXAMPLES
        )
        scale = float(mean**SCALE_POWER * max(1, n_texts / MANY_TEXTS) ** MANY_TEXTS_POWER)
        unmarked = (margins[(roles == Role.UNMARKED) & is_own] + 1) / scale
        return cls(
            scale,
            len(triggers),
            int((triggers / scale >= EVEN_STRENGTH).sum()),
            int((unmarked >= EVEN_STRENGTH).sum()),
            float(((unmarked >= NOISE_FROM) & (unmarked < NOISE_TO)).sum() / n_texts),
        )

    @property
    def f1(self) -> float:
        return 2 * self.found / (self.n_triggers + self.found + self.mistaken)


def confidence(strengths: Tensor) -> Tensor:
    return (STEEPNESS * (strengths - EVEN_STRENGTH)).sigmoid()


def suggestion_strength(types: Collection[HeldOut]) -> float:
    """A threshold above the noise, so that about two suggestions in five are of use."""
    noise = np.mean([one.noise_per_text for one in types]) * len(types) ** NOISE_GROWTH
    strength = SUGGESTION_AT_UNIT_NOISE * noise**0.5
    return float(np.clip(strength, LOWEST_SUGGESTION, HIGHEST_SUGGESTION))
