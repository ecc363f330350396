"""How the trigger recommender learns."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace

from spacy.util import logger

from ...data.records import Record, trigger_types
from ...pipelines import needs_triggers, our_components
from ...storage.checksums import digest
from ...triggers.component import TriggerRecommender
from ...triggers.exemplars.lessons import Lesson, roles_of
from ...triggers.model import Say
from .. import memory
from ..corpus import audit, make_example
from ..distillation import Weights, make_teacher
from ..exemplars import with_records
from ..report import trigger_report
from .base import Change, Learner, Lessons, Plan


class RecommenderLearner(Learner):
    component: TriggerRecommender

    @property
    def mentioned(self) -> list[str]:
        model = self.component.model
        return [*model.labels, *model.says, *model.exemplars.mentioned]

    def teach(self, lessons: Lessons, remembered: Sequence[Record]) -> Change:
        nlp, recommender, checked = self.nlp, self.component, lessons.checked
        passages = (nlp.make_doc(one.text)[:] for one in lessons.given)
        notes = audit(
            lessons.given,
            map(recommender.candidates, passages),
            needs_triggers(our_components(nlp)),
        )
        model = with_records(nlp, recommender, lessons.given, lessons.assumed)
        sentences = memory.sentence_records(nlp, checked)
        kept = memory.corrected(recommender.memory, checked, sentences)
        kept = memory.top_up(nlp, recommender, model, kept, sentences, memory.strategies())
        return Change(model, kept, trigger_report(recommender.model, model, notes))

    def forget(self, records: Sequence[Record]) -> Change:
        recommender, before = self.component, self.component.model
        lessons: set[Lesson] = set()
        notes = []
        for record in records:
            versions = list(before.exemplars.texts.get(digest(record.text), ()))
            if record.is_labelled or record.rejected:
                roles = roles_of(record, recommender.candidates(self.nlp.make_doc(record.text)[:]))
                versions = [lesson for lesson in versions if lesson.roles == roles]
            if not versions:
                notes.append(memory.NOTHING_TO_FORGET.format(record.origin))
            lessons.update(versions)
        model = replace(before, exemplars=before.exemplars.without_lessons(lessons))
        kept = memory.without_texts(recommender.memory, records)
        return Change(model, kept, trigger_report(before, model, notes))

    def relabel(self, sources: Mapping[str, Sequence[str]]) -> Change:
        recommender = self.component
        model = recommender.model.relabelled(sources)
        kept = memory.relabelled(recommender.memory, sources, recommender.settings.memory_size)
        return Change(model, kept, trigger_report(recommender.model, model, []))

    def start_round(self, plan: Plan, remembered: Sequence[Record]) -> None:
        """Add the round's types to the heads, and fit its exemplars."""
        nlp, recommender, encoder = self.nlp, self.component, self.component.encoder
        given, assumed, _ = plan.lessons
        before = replace(recommender.model, heads=copy.deepcopy(recommender.model.heads))
        passages = (one.predicted[:] for one in plan.examples)
        for note in audit(
            given, map(recommender.candidates, passages), needs_triggers(our_components(nlp))
        ):
            logger.warning(note)

        self.plan, self.before, self.records = plan, before, plan.lessons.checked
        self.sentences = memory.sentence_records(nlp, self.records)
        self.remembered = memory.corrected(recommender.memory, self.records, self.sentences)
        recommender.memory = self.remembered
        if encoder.trainable_layers and (encoder.train_every_round or not before.labels):
            refitted = trigger_types([*self.remembered, *self.records])
            memory.check_refittable(before.exemplars.labels, refitted)
            encoder.network.unfreeze(encoder.trainable_layers)
        elif recommender.settings.exemplars_in_rounds:
            recommender.model = with_records(nlp, recommender, given, assumed)

        self.replayed = [make_example(nlp, record) for record in self.remembered]
        idle = {label: say if say == Say.LEAD else Say.NONE for label, say in before.says.items()}
        recommender.model = replace(recommender.model, says=idle)
        docs = [example.predicted for example in (*self.replayed, *plan.examples)]
        recommender.prepare_heads([*self.remembered, *self.records], docs)
        recommender.new_labels = [one for one in trigger_types(given) if one not in before.labels]

    def distil(self, weights: Weights) -> None:
        records = [*self.remembered, *self.records]
        teacher = make_teacher(self.nlp, self.component, self.before, records, weights)
        self.component.teacher = teacher

    def finish_round(
        self, remember: Sequence[memory.Strategy], remembered: Sequence[Record]
    ) -> None:
        nlp, recommender = self.nlp, self.component
        if recommender.encoder.network.is_training and (
            recommender.settings.exemplars_in_rounds or self.before.exemplars.labels
        ):
            recommender.model = recommender.model.without_exemplars()
            model = with_records(nlp, recommender, [*self.remembered, *self.records], [])
            if recommender.settings.exemplars_in_rounds:
                advisers = dict.fromkeys(model.says.keys() & model.exemplars.labels, Say.ADVISE)
                model = replace(model, says={**model.says, **advisers})
            recommender.model = model
        types = trigger_types(self.sentences)
        rivals = [record for record in self.remembered if record.types.intersection(types)]
        kept = memory.released(self.remembered, types)
        offered = [*rivals, *self.sentences]
        model = recommender.model
        recommender.memory = memory.top_up(nlp, recommender, model, kept, offered, remember)

    def trim(self, keep_vectors: bool) -> None:
        model = self.component.model
        self.component.model = replace(model, exemplars=model.exemplars.pruned(0))
