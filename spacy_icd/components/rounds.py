"""What a round of training tells the components."""

from dataclasses import dataclass, field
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
    # The batches in an epoch, and the steps in all. None is no limit, or not decided yet.
    batches: int
    steps: int | None
    # The steps from one scoring of the dev file to the next.
    check_every: int
    # By component: what it has to tell the user.
    notes: dict[str, str] = field(default_factory=dict)

    @property
    def usual_steps(self) -> int:
        """For weights that ask for no schedule of their own."""
        return min(12 * self.batches, 1_500)
