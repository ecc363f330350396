"""Train the heads, a batch at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from cachetools import LRUCache
from spacy.tokens import Doc, Span
from torch import Tensor

from ..data.records import Record, trigger_types
from ..encoder.component import Encoder
from .candidates import Candidates, join
from .distillation import Teacher
from .heads import Heads, Output
from .losses import TriggerLoss
from .model import TriggerModel
from .settings import Settings
from .soft_labels import Targets, make_targets, tag_pattern


class Instance(NamedTuple):
    record: Record
    candidates: Candidates
    targets: Targets


class HeadTrainer:
    def __init__(
        self, encoder: Encoder, loss: TriggerLoss, find_candidates: Callable[[Span], Candidates]
    ) -> None:
        self.encoder = encoder
        self.loss = loss
        self.find_candidates = find_candidates
        self.teacher: Teacher | None = None
        # A small round, and every replayed sentence, comes up again and again.
        self._instances: LRUCache[Any, Instance] = LRUCache(500)

    def prepare(
        self,
        model: TriggerModel,
        settings: Settings,
        records: Sequence[Record],
        docs: Sequence[Doc],
    ) -> TriggerModel:
        """Give the heads an output for each type in the records, and note parts of speech."""
        if not (labels := trigger_types(records)):
            return model
        heads = model.heads or Heads(
            self.encoder.network.width, settings.width, settings.max_length
        )
        patterns = set(model.patterns)
        for record, doc in zip(records, docs, strict=True):
            if triggers := record.triggers:
                candidates = self.find_candidates(doc[:])
                found = (tag_pattern(candidates, start, end) for start, end, _ in triggers)
                patterns.update(pattern for pattern in found if pattern is not None)
        return replace(model.with_head_types(labels, heads), patterns=frozenset(patterns))

    def backpropagate(
        self,
        model: TriggerModel,
        alpha: float,
        records: Sequence[Record],
        docs: Sequence[Doc],
        drop: float,
    ) -> float:
        instances = [
            self._instance(model, record, doc)
            for record, doc in zip(records, docs, strict=True)
            if record.is_informative and len(doc)
        ]
        if not instances or model.heads is None:
            return 0.0
        chunk = [instance.candidates for instance in instances]
        states = self.encoder.encode([candidates.passage for candidates in chunk])
        parts = (
            part.split(list(map(len, chunk))) for part in model.heads(states, join(chunk), drop)
        )
        losses: list[Tensor] = []
        for instance, output in zip(instances, map(Output, *parts, strict=True), strict=True):
            losses.append(self.loss(output, instance.targets, alpha))
            if self.teacher:
                losses.append(self.teacher.loss(instance.record, output, list(model.uses)))
        loss = torch.stack(losses).sum() / len(instances)
        loss.backward()
        return loss.item()

    def _instance(self, model: TriggerModel, record: Record, doc: Doc) -> Instance:
        record = self.teacher.complete(record) if self.teacher else record
        labels, marks = tuple(model.uses), map(tuple, (record.triggers, record.rejected))
        key = (record.text, *marks, record.checked, labels, model.patterns)
        if (instance := self._instances.get(key)) is None:
            candidates = self.find_candidates(doc[:])
            targets = make_targets(record, candidates, labels, model.patterns)
            instance = self._instances[key] = Instance(record, candidates, targets)
        return instance
