"""How much a word looks like the trigger of some event, whatever its type."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from ..components.bags.bag import Bag
from ..encoder.vectors import unit_vectors
from . import constants
from .examples import Known


class Eventness(NamedTuple):
    """A linear discriminant: a usual trigger scores 1, and a usual other word 0."""

    direction: Tensor
    background: Tensor  # The mean of the other words.
    # From the first threshold a sentence has an event; from the second, one beside a known one.
    threshold: Tensor
    second_threshold: Tensor

    def __call__(self, vectors: Tensor, is_common: np.ndarray) -> Tensor:
        penalties = constants.STOP_WORD_PENALTY * torch.from_numpy(is_common)
        return (vectors - self.background) @ self.direction - penalties

    def highest(self, bag: Bag, words: np.ndarray | slice = slice(None)) -> float:
        return max(self(bag.vectors, bag.is_common)[words].tolist(), default=0)


class _Sample(NamedTuple):
    """What some labelled texts say about triggers and other words."""

    background: Tensor
    covariance: Tensor
    shifts: Tensor  # [groups, width]: each group's mean trigger, less the background.
    # Each text with its group, and each text's words that are no triggers.
    events: list[tuple[int, Bag]]
    plain: dict[Bag, np.ndarray]


class Prior(NamedTuple):
    """What the built-in sentences say, and those without an event that are held out."""

    sample: _Sample
    ordinary: Sequence[Bag]

    def threshold(self, eventness: Eventness) -> float:
        highest = list(map(eventness.highest, self.ordinary))
        return float(np.quantile(highest, constants.ORDINARY_SHARE))


def pool(vectors: Tensor, eventness: Tensor) -> Tensor:
    """A text's mean vector mostly carries its topic; this one carries its event."""
    return normalize((eventness / constants.POOLING_TEMPERATURE).softmax(0) @ vectors, dim=0)


def fit_prior(events: Sequence[Known], ordinary: Sequence[Bag]) -> Prior | None:
    """None if the encoder's vectors can't tell these events from the ordinary sentences."""
    if not (sample := _sample(events, ordinary[::2])):
        return None
    whole, left_out = _discriminants([sample])
    unseen = [left_out[group].highest(bag) for group, bag in sample.events]
    prior = Prior(sample, ordinary[1::2])
    missed = np.mean(np.array(unseen) < prior.threshold(whole))
    return prior if missed <= constants.MOST_MISSED_SHARE else None


def fit_eventness(
    known: Sequence[Known], eventless: Sequence[Bag], prior: Prior | None, width: int
) -> Eventness:
    """Fisher's discriminant, on the user's examples and the built-in sentences.

    The thresholds come from texts that the fit hasn't seen: each type is left out in turn.
    """
    samples = [own for own in (_sample(known, eventless), prior and prior.sample) if own]
    if not samples:
        return Eventness(torch.zeros(width), torch.zeros(width), *torch.tensor([-1.0, 1.0]))
    whole, left_out = _discriminants(samples)

    # The first sample is the user's, if there is one. It says most about the types to come.
    unseen = [left_out[group].highest(bag) for group, bag in samples[0].events]
    if prior:
        highest = float(np.quantile(unseen, constants.MOST_MISSED_SHARE))
        threshold = min(prior.threshold(whole), highest)
    else:
        threshold = float(np.quantile(unseen, constants.MISSED_SHARE))
        threshold *= 1 if left_out[1:] else constants.LONE_TYPE_SHARE
    others = [whole.highest(bag, words) for bag, words in samples[0].plain.items()]
    second = float(np.quantile(others, 1 - constants.FALSE_ALARM_SHARE))
    second = max(second, threshold, constants.LOWEST_SECOND_THRESHOLD)
    return Eventness(whole.direction, whole.background, *torch.tensor([threshold, second]))


def _sample(known: Sequence[Known], eventless: Iterable[Bag]) -> _Sample | None:
    plain = {
        bag: np.ones(len(bag.codes), bool) for bag in (*(event.bag for event in known), *eventless)
    }
    for event in known:
        plain[event.bag] &= ~event.is_trigger
    if not known or sum(words.sum() for words in plain.values()) < 2:
        return None
    codes = np.concatenate([bag.codes[words] for bag, words in plain.items()])
    vectors = unit_vectors(codes[:: -(-len(codes) // constants.MAX_PLAIN_WORDS)])
    background = vectors.mean(0)
    covariance = (vectors - background).T @ (vectors - background) / len(vectors)
    groups = np.unique([event.label for event in known], return_inverse=True)[1]
    triggers = torch.stack([unit_vectors(e.bag.codes[e.is_trigger]).mean(0) for e in known])
    members = one_hot(torch.from_numpy(groups)).T.float()
    means = normalize(members, p=1) @ triggers
    events = [(group, event.bag) for group, event in zip(groups.tolist(), known, strict=True)]
    return _Sample(background, covariance, means - background, events, plain)


def _discriminants(samples: list[_Sample]) -> tuple[Eventness, list[Eventness]]:
    """One for all groups of triggers, and one without each group in turn. Samples weigh alike."""
    background = torch.stack([sample.background for sample in samples]).mean(0)
    covariance = torch.stack([sample.covariance for sample in samples]).mean(0)
    covariance.diagonal().add_(constants.SHRINKAGE * covariance.trace() / len(covariance) + 1e-6)
    shifts = torch.cat([sample.shifts for sample in samples])
    sizes = torch.tensor([len(sample.shifts) for sample in samples])
    weights = (1 / sizes).repeat_interleave(sizes)
    without = weights * (1 - torch.eye(len(weights))) if len(weights) > 1 else weights[None]
    targets = normalize(torch.cat([weights[None], without]), p=1) @ shifts
    directions = torch.linalg.solve(covariance, targets.T).T
    directions /= (directions * targets).sum(1, keepdim=True).clamp(min=1e-9)
    whole, *others = (Eventness(own, background, *torch.zeros(2)) for own in directions)
    return whole, others
