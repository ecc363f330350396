"""Hierarchical distillation: hold the heads to the last round's features and predictions."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..components.rounds import Distillation
from ..data.records import Record, Trigger, event_of
from .candidates import Candidates
from .decoding import accept, columns
from .heads import Output
from .losses import feature_distillation, prediction_distillation
from .model import HeadUse, TriggerModel
from .settings import Settings


class Prediction(NamedTuple):
    """The teacher on one text: its accepted events, and its outputs at all the triggers."""

    events: list[Trigger]
    rows: list[int]
    features: Tensor | None
    logits: Tensor


class Teacher:
    """The whole last model, detectors included, asked once about each text of the round.

    Since it is asked before training starts, no second encoder has to be kept.
    """

    def __init__(
        self, labels: list[str], predictions: dict[str, Prediction], weights: Distillation
    ) -> None:
        self.labels = labels
        self.predictions = predictions
        self.weights = weights

    def complete(self, record: Record) -> Record:
        """Mark the old triggers that the teacher finds where nobody looked for them."""
        prediction = self.predictions.get(record.text)
        if prediction is None or not self.weights.predictions:
            return record
        judged = [*record.triggers, *record.rejected]
        found = [
            event_of(record.text, old)
            for old in prediction.events
            if old.type not in record.checked
            and not any(old.start < end and start < old.end for start, end, _ in judged)
        ]
        return record.changed(events=[*record.get("events", ()), *found]) if found else record

    def loss(self, record: Record, output: Output, labels: Sequence[str]) -> Tensor:
        loss = torch.zeros(())
        if prediction := self.predictions.get(record.text):
            rows, weights = prediction.rows, self.weights
            if prediction.features is not None:
                drift = feature_distillation(output.features[rows], prediction.features)
                loss = loss + weights.features * drift
            loss = loss + weights.predictions * prediction_distillation(
                output.type_logits[rows],
                columns(labels, self.labels),
                prediction.logits,
                weights.temperature,
            )
        return loss


@torch.no_grad()
def ask_teacher(
    model: TriggerModel,
    settings: Settings,
    labels: list[str],
    record: Record,
    candidates: Candidates,
    states: Tensor,
) -> Prediction:
    spans = candidates.spans
    scores, salience = model(states, spans, settings.alpha, settings.advice_weight)
    own = columns(model.labels, labels)
    scores, rivals, groups = scores[:, own], model.rivals[own][:, own], model.groups[own]
    starts, ends = candidates.offsets
    accepted = accept(spans, scores.numpy(), salience.numpy(), rivals, groups, settings.threshold)
    events = [Trigger(int(starts[row]), int(ends[row]), labels[type]) for row, type, _ in accepted]
    marked = (candidates.place(trigger).index for trigger in record.triggers)
    rows = sorted(
        {*(choice.span for choice in accepted), *(row for row in marked if row is not None)}
    )

    features, logits = None, scores[rows].clamp(min=1e-6).log()
    if model.heads and model.is_trained:
        output = model.heads(states, spans.take(rows))
        features = output.features
        # For types that the heads score, they have logits even for spans that they'd not propose.
        scored = [label for label in labels if model.uses.get(label) == HeadUse.SCORE]
        type_logits = output.type_logits.log_softmax(1)[:, 1:]
        logits[:, columns(labels, scored)] = type_logits[:, columns(model.uses, scored)]
    return Prediction(events, rows, features, logits)
