"""What a round of training tells the components."""

from dataclasses import dataclass
from typing import NamedTuple

from spacy.training import Example

from ..data.records import Record


class Distillation(NamedTuple):
    """How firmly a component is held to the model that the round began with."""

    features: float
    predictions: float
    temperature: float


@dataclass
class Round:
    # Its data. Each record says what it was checked for, and `assumed` is what was filled in.
    records: list[Record]
    assumed: list[str]
    examples: list[Example]
    dropout: float
    steps: int | None
