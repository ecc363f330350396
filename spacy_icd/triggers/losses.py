"""The losses that train the heads."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, kl_div, logsigmoid, normalize

from .heads import Output
from .soft_labels import Targets


@dataclass(frozen=True)
class TriggerLoss:
    """The supervised losses of one text, weighted and summed."""

    trigger_weight: float
    type_weight: float
    contrast_weight: float
    gamma: float
    beta: float
    contrast_temperature: float
    unchecked_weight: float

    def __call__(self, output: Output, targets: Targets, alpha: float) -> Tensor:
        soft, trusted, usable = map(torch.from_numpy, targets[:3])
        positive = soft >= alpha
        is_trigger = positive.any(1)
        # An unmarked span may yet be a trigger of a type that nobody looked for.
        doubt = torch.where(trusted.all(1), 1.0, self.unchecked_weight)
        # What a soft label lacks of 1 counts against its span, or sloppy spans would end as sure.
        share = (soft * positive).amax(1)
        against = torch.where(is_trigger, 1 - share, doubt) * usable
        logits = output.trigger_logits
        loss = focal(logits, share, self.gamma) + focal(-logits, against, self.gamma)
        loss = self.trigger_weight * loss

        proposed = output.trigger_logits.detach().sigmoid() >= alpha
        rows = (soft.any(1) | proposed) & usable
        loss = loss + self.type_weight * cross_entropy(
            output.type_logits[rows], (soft * positive)[rows], trusted[rows], self.unchecked_weight
        )
        for near, values in targets.neighbourhoods if self.contrast_weight else ():
            features, is_close = output.features[near], torch.from_numpy(values >= self.beta)
            loss = loss + self.contrast_weight * contrast(
                features[is_close], features[~is_close], self.contrast_temperature
            )
        return loss


def focal(logits: Tensor, weights: Tensor, gamma: float) -> Tensor:
    """The cost of the logits' not being high."""
    return -(weights * (-logits).sigmoid() ** gamma * logsigmoid(logits)).sum()


def cross_entropy(logits: Tensor, soft: Tensor, trusted: Tensor, unchecked_weight: float) -> Tensor:
    """The label is one-hot, or shared by a span's types. Unchecked types are barely rivals."""
    is_trigger = soft.any(1, keepdim=True)
    rivalry = torch.cat([torch.ones_like(is_trigger), trusted], 1).float()
    log_probabilities = (logits + rivalry.clamp(min=unchecked_weight).log()).log_softmax(1)
    shares = soft / soft.sum(1, keepdim=True).clamp(min=1e-6)
    wanted = torch.cat([~is_trigger, shares], 1)
    return -log_probabilities.where(wanted > 0, 0).mul(wanted).sum()


def contrast(positives: Tensor, negatives: Tensor, temperature: float) -> Tensor:
    """Draw the spans close to one trigger together, and away from those that merely touch it."""
    n = len(positives)
    if n < 2 or not len(negatives):
        return positives.new_zeros(())
    positives, negatives = normalize(positives, dim=1), normalize(negatives, dim=1)
    apart = (positives @ negatives.T / temperature).logsumexp(1, keepdim=True)
    pairs = apart - positives @ positives.T / temperature
    return pairs[~torch.eye(n, dtype=torch.bool)].sum() / (n + len(negatives))


def feature_distillation(student: Tensor, teacher: Tensor) -> Tensor:
    return (1 - cosine_similarity(student, teacher)).sum()


def prediction_distillation(
    logits: Tensor, columns: Sequence[int], teacher: Tensor, temperature: float
) -> Tensor:
    """How far the student's choice among the old types, `columns`, is from the teacher's."""
    student = (logits[:, 1:][:, list(columns)] / temperature).log_softmax(1)
    return kl_div(student, (teacher / temperature).log_softmax(1), reduction="sum", log_target=True)
