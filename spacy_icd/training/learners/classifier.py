"""How the event classifier learns."""

import copy
from collections.abc import Mapping, Sequence

from ...classifier.component import EventClassifier
from ...classifier.training import Teacher
from ...data.records import Record
from .. import memory, type_memory
from ..corpus import make_example
from ..distillation import Weights
from ..report import type_report
from .bags import BagLearner
from .base import Change, Lessons, Plan


class ClassifierLearner(BagLearner):
    component: EventClassifier

    def teach(self, lessons: Lessons, remembered: Sequence[Record]) -> Change:
        classifier, records = self.component, lessons.checked
        model = classifier.with_records(records, lessons.descriptions)
        kept = type_memory.top_up(classifier, model, records, remembered)
        return Change(model, kept, type_report(classifier.model, model))

    def relabel(self, sources: Mapping[str, Sequence[str]]) -> Change:
        size = self.component.settings.memory_size
        kept = memory.relabelled(self.component.memory, sources, size)
        return super().relabel(sources)._replace(memory=kept)

    def start_round(self, plan: Plan, remembered: Sequence[Record]) -> None:
        """Fit the keys, and give the towers rows for the round's types."""
        classifier = self.component
        self.earlier = classifier.model.towers
        super().start_round(plan, remembered)
        classifier.begin_training(self.records, plan.steps)
        self.replayed = [make_example(self.nlp, record) for record in self.remembered]

    def distil(self, weights: Weights) -> None:
        trainer, earlier = self.component.trainer, self.earlier
        # Rows that don't move need no holding.
        if trainer and earlier and trainer.moving[: len(earlier.tokens)].any():
            towers = copy.deepcopy(earlier) if trainer.moving[0] else earlier
            trainer.teacher = Teacher(towers, weights.predictions, weights.temperature)

    def finish_round(
        self, remember: Sequence[memory.Strategy], remembered: Sequence[Record]
    ) -> None:
        super().finish_round(remember, remembered)
        classifier = self.component
        classifier.memory = type_memory.top_up(
            classifier, classifier.model, self.records, remembered
        )
