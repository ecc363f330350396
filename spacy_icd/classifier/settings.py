"""The classifier's settings. Their defaults are in the registry."""

from collections.abc import Mapping
from dataclasses import dataclass

from .towers import Attention


@dataclass(frozen=True)
class Settings:
    template: str
    layers: int
    attention: Attention
    prompt_weight: float
    reading_weight: float
    learn_rate: float
    layer_rate: float
    weight_decay: float
    memory_size: int
    descriptions: Mapping[str, str]

    def __post_init__(self) -> None:
        for name in ("layers", "memory_size", "prompt_weight", "reading_weight", "weight_decay"):
            if getattr(self, name) < 0:
                raise ValueError(f"{name} is {getattr(self, name)}, and must be at least 0.")
        if self.linear_weight < 0:
            raise ValueError("prompt_weight and reading_weight must add up to 1 at most.")

    @property
    def linear_weight(self) -> float:
        return round(1 - self.prompt_weight - self.reading_weight, 6)
