"""What teaching and rounds ask of a component."""

import random
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.training import Example

from ...data.labels import with_checked
from ...data.records import Record
from ..distillation import Weights
from ..memory import Strategy
from ..report import Report


class Lessons(NamedTuple):
    given: Sequence[Record]
    # What the records that don't say are taken as checked for.
    assumed: list[str]
    descriptions: Mapping[str, str]

    @property
    def checked(self) -> list[Record]:
        return with_checked(self.given, self.assumed)


class Change(NamedTuple):
    """A component's next state, which is not yet in place."""

    model: Any
    memory: list[Record]
    report: Report


@dataclass(frozen=True)
class Plan:
    """One round's data and settings."""

    lessons: Lessons
    examples: list[Example]
    dropout: float
    steps: int | None


class Learner(ABC):
    """Where a method takes `remembered`, that is the replay memory of the earlier components."""

    # Set when a round starts.
    plan: Plan

    def __init__(self, nlp: Language, component: Any) -> None:
        self.nlp = nlp
        self.component = component
        self.replayed: list[Example] = []

    @property
    @abstractmethod
    def mentioned(self) -> list[str]:
        """Every type that the component's state names, known or not."""

    @abstractmethod
    def teach(self, lessons: Lessons, remembered: Sequence[Record]) -> Change: ...

    @abstractmethod
    def forget(self, records: Sequence[Record]) -> Change: ...

    @abstractmethod
    def relabel(self, sources: Mapping[str, Sequence[str]]) -> Change: ...

    @abstractmethod
    def start_round(self, plan: Plan, remembered: Sequence[Record]) -> None: ...

    def distil(self, weights: Weights) -> None:  # noqa: B027
        """Attach the model that the round began with as the teacher."""

    def replay(self, batch_size: int) -> None:
        """Add the gradients of some remembered sentences to those of the coming step."""
        if batch := random.sample(self.replayed, min(batch_size, len(self.replayed))):
            self.component.update(batch, drop=self.plan.dropout)

    @abstractmethod
    def finish_round(self, remember: Sequence[Strategy], remembered: Sequence[Record]) -> None:
        """Make the component whole for saving. Training may go on, and call this again."""

    @abstractmethod
    def trim(self, keep_vectors: bool) -> None:
        """Keep no more of the examples than later teaching needs."""
