"""How a component learns that keeps its examples as bags of words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...components.bags.bag import make_marks
from ...components.bags.store import Bags
from ...data.records import Record, event_types
from ...storage.checksums import digest
from .. import memory
from ..report import type_report
from .base import Change, Learner, Lessons, Plan


class BagLearner(Learner):
    @property
    def mentioned(self) -> list[str]:
        model = self.component.model
        return [*model.labels, *model.bags.mentioned]

    def teach(self, lessons: Lessons, remembered: Sequence[Record]) -> Change:
        model = self.component.with_records(lessons.checked)
        return Change(model, [], type_report(self.component.model, model))

    def forget(self, records: Sequence[Record]) -> Change:
        before = self.component.model
        bags, notes = before.bags, []
        for record, sentences in zip(records, self.component.read(records), strict=True):
            marks = make_marks(record, sentences) if record.is_labelled or record.rejected else None
            bags, earlier = bags.without(digest(record.text), marks), bags
            if bags is earlier:
                notes.append(memory.NOTHING_TO_FORGET.format(record.origin))
        model = before.with_bags(bags)
        kept = memory.without_texts(self.component.memory, records)
        return Change(model, kept, type_report(before, model, notes))

    def relabel(self, sources: Mapping[str, Sequence[str]]) -> Change:
        model = self.component.model.relabelled(sources)
        return Change(model, [], type_report(self.component.model, model))

    def start_round(self, plan: Plan, remembered: Sequence[Record]) -> None:
        component = self.component
        self.plan, self.records = plan, plan.lessons.checked
        self.remembered = [*remembered, *memory.without_texts(component.memory, self.records)]
        known = component.model.labels
        if component.encoder.network.is_training:
            memory.check_refittable(known, event_types([*self.remembered, *self.records]))
        component.pending = []
        component.model = component.with_records(self.records)
        component.new_labels = [label for label in component.model.labels if label not in known]

    def finish_round(
        self, remember: Sequence[memory.Strategy], remembered: Sequence[Record]
    ) -> None:
        component = self.component
        if component.encoder.network.is_training:
            # The stored vectors are another encoder's now.
            component.model = component.model.without_examples()
            component.model = component.with_records([*self.remembered, *self.records])

    def trim(self, keep_vectors: bool) -> None:
        model = self.component.model.pruned(0)
        self.component.model = model if keep_vectors else replace(model, bags=Bags())
