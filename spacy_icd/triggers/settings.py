"""The recommender's settings. Their defaults are in the registry."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    k: int
    max_length: int
    threshold: float
    alpha: float
    width: int
    advice_weight: float
    exemplars_in_rounds: bool
    memory_size: int
    adapt_from: int
    adapter_memory: int

    def __post_init__(self) -> None:
        lowest = {"k": 1, "max_length": 1, "width": 2, "adapt_from": 1}
        for name, least in (lowest | {"memory_size": 0, "adapter_memory": 0}).items():
            if getattr(self, name) < least:
                raise ValueError(f"{name} is {getattr(self, name)}, and must be at least {least}.")
        for name in ("threshold", "alpha"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} is {getattr(self, name)}, and must be from 0 to 1.")
