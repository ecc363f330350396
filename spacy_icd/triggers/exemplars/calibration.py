"""Both thresholds, from how each detector scores texts that were left out of its fit."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from ..constants import (
    DEFINITION_NOISE,
    MANY_TEXTS,
    MANY_TEXTS_POWER,
    NOISE_GROWTH,
    NOISE_RANGE,
    PRIOR_EXAMPLES,
    PRIOR_STRENGTH,
    SCALE_POWER,
    STEEPNESS,
    SUGGESTION_AT_UNIT_NOISE,
    SUGGESTION_RANGE,
    THRESHOLD_STRENGTH,
)
from .rows import Role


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
        mean = (triggers.clip(0, 2).sum() + PRIOR_STRENGTH * PRIOR_EXAMPLES) / (
            len(triggers) + PRIOR_EXAMPLES
        )
        scale = float(mean**SCALE_POWER * max(1, n_texts / MANY_TEXTS) ** MANY_TEXTS_POWER)
        if not n_texts:
            return cls(scale, 0, 0, 0, DEFINITION_NOISE)
        unmarked = (margins[(roles == Role.UNMARKED) & is_own] + 1) / scale
        return cls(
            scale,
            len(triggers),
            int((triggers / scale >= THRESHOLD_STRENGTH).sum()),
            int((unmarked >= THRESHOLD_STRENGTH).sum()),
            float(((unmarked >= NOISE_RANGE[0]) & (unmarked < NOISE_RANGE[1])).sum() / n_texts),
        )

    @property
    def f1(self) -> float:
        return 2 * self.found / (self.n_triggers + self.found + self.mistaken)


def confidence(strengths: Tensor) -> Tensor:
    return (STEEPNESS * (strengths - THRESHOLD_STRENGTH)).sigmoid()


def suggestion_strength(types: Collection[HeldOut]) -> float:
    """A threshold above the noise, so that about two suggestions in five are of use."""
    noise = np.mean([held_out.noise_per_text for held_out in types]) * len(types) ** NOISE_GROWTH
    strength = SUGGESTION_AT_UNIT_NOISE * noise**0.5
    return float(np.clip(strength, *SUGGESTION_RANGE))
