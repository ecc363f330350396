"""Hierarchical distillation: hold the heads to the last round's features and predictions."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from spacy.language import Language
from torch import Tensor

from ..data.records import Record, Trigger, event_of
from ..triggers.candidates import Candidates
from ..triggers.component import TriggerRecommender
from ..triggers.decoding import accept
from ..triggers.heads import Output
from ..triggers.losses import feature_distillation, prediction_distillation
from ..triggers.model import Say, TriggerModel, columns


class Weights(NamedTuple):
    features: float
    predictions: float
    temperature: float


class Opinion(NamedTuple):
    """The teacher on one text: its accepted events, and its outputs at all the triggers."""

    events: list[Trigger]
    rows: list[int]
    features: Tensor | None
    logits: Tensor


class Teacher:
    """The whole last model, exemplars included, asked once about each text of the round.

    Since it is asked before training starts, no second encoder has to be kept.
    """

    def __init__(self, labels: list[str], opinions: dict[str, Opinion], weights: Weights) -> None:
        self.labels = labels
        self.opinions = opinions
        self.weights = weights

    def complete(self, record: Record) -> Record:
        """Mark the old triggers that the teacher finds where nobody looked for them."""
        opinion = self.opinions.get(record.text)
        if opinion is None or not self.weights.predictions:
            return record
        judged = [*record.triggers, *record.rejected]
        found = [
            event_of(record.text, one)
            for one in opinion.events
            if one.type not in record.checked
            and not any(one.start < end and start < one.end for start, end, _ in judged)
        ]
        return record.changed(events=[*record.get("events", ()), *found]) if found else record

    def loss(self, record: Record, output: Output, labels: Sequence[str]) -> Tensor:
        loss = torch.zeros(())
        if opinion := self.opinions.get(record.text):
            rows, weights = opinion.rows, self.weights
            if opinion.features is not None:
                drift = feature_distillation(output.features[rows], opinion.features)
                loss = loss + weights.features * drift
            loss = loss + weights.predictions * prediction_distillation(
                output.type_logits[rows],
                columns(labels, self.labels),
                opinion.logits,
                weights.temperature,
            )
        return loss


def make_teacher(
    nlp: Language,
    recommender: TriggerRecommender,
    model: TriggerModel,
    records: Sequence[Record],
    weights: Weights,
) -> Teacher | None:
    labels = [label for label in model.labels if label in recommender.model.says]
    if not labels or not (weights.features or weights.predictions):
        return None
    records = [record for record in records if record.is_informative]
    encoded = recommender.encode_each(nlp.make_doc(record.text)[:] for record in records)
    opinions = {
        record.text: _opinion(recommender, model, labels, record, *one)
        for record, one in zip(records, encoded, strict=True)
    }
    return Teacher(labels, opinions, weights)


@torch.no_grad()
def _opinion(
    recommender: TriggerRecommender,
    model: TriggerModel,
    labels: list[str],
    record: Record,
    candidates: Candidates,
    states: Tensor,
) -> Opinion:
    settings, spans = recommender.settings, candidates.spans
    scores, salience = model(states, spans, settings.alpha, settings.advice_weight)
    own = columns(model.labels, labels)
    scores, rivals = scores[:, own], model.rivals[own][:, own]
    starts, ends = candidates.offsets
    accepted = accept(spans, scores.numpy(), salience.numpy(), rivals, settings.threshold)
    events = [Trigger(int(starts[row]), int(ends[row]), labels[type]) for row, type, _ in accepted]
    marked = (candidates.place(trigger).index for trigger in record.triggers)
    rows = sorted({*(one.span for one in accepted), *(row for row in marked if row is not None)})

    features, logits = None, scores[rows].clamp(min=1e-6).log()
    if model.heads and model.is_trained:
        output = model.heads(states, spans.take(rows))
        features = output.features
        # Where the heads lead, their own logits are there even for spans that they'd not propose.
        led = [label for label in labels if model.says.get(label) == Say.LEAD]
        type_logits = output.type_logits.log_softmax(1)[:, 1:]
        logits[:, columns(labels, led)] = type_logits[:, columns(model.says, led)]
    return Opinion(events, rows, features, logits)
