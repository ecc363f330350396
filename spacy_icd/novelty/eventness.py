"""How much a word looks like the trigger of some event, whatever its type."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..components.bags.bag import Bag
from ..encoder.vectors import unit_vectors
from .examples import Known

# Heavy shrinkage keeps to what triggers share, which carries over to new types.
SHRINKAGE = 3.0
COMMON_PENALTY = 0.15
# A text's vector is its words' mean, weighted by a softmax of eventness at this temperature.
POOLING_TEMPERATURE = 0.2
# This share of the texts of a type that the fit never saw falls short of the bar for an event.
MISSED_SHARE = 0.1
# This share of the known texts seems to hold a second, unknown event.
FALSE_ALARM_SHARE = 0.1
# Examples are often plainer than real text, and would set that bar too low.
LOWEST_EXTRA_BAR = 0.6
# With one type none can be left out, and its triggers are taken to overstate others' by this.
_LONE_TYPE_SHARE = 0.5
_MAX_PLAIN_WORDS = 4_000


class Probe(NamedTuple):
    """Linear: a usual trigger scores 1, and a usual other word 0."""

    direction: Tensor
    background: Tensor  # The mean of the other words.
    # From the first bar a sentence has an event; from the second, one beside a known one.
    event_bar: Tensor
    extra_bar: Tensor

    def __call__(self, vectors: Tensor, is_common: np.ndarray) -> Tensor:
        penalties = COMMON_PENALTY * torch.from_numpy(is_common)
        return (vectors - self.background) @ self.direction - penalties


def pool(vectors: Tensor, eventness: Tensor) -> Tensor:
    """A text's mean vector mostly carries its topic; this one carries its event."""
    return normalize((eventness / POOLING_TEMPERATURE).softmax(0) @ vectors, dim=0)


def fit_probe(known: Sequence[Known], eventless: Sequence[Bag], width: int) -> Probe:
    """Fisher's discriminant, with the bars set by leaving out each type in turn."""
    is_plain = {one.bag: np.ones(len(one.bag.codes), bool) for one in known}
    for one in known:
        is_plain[one.bag] &= ~one.is_trigger
    codes = [*(bag.codes[own] for bag, own in is_plain.items()), *(bag.codes for bag in eventless)]
    if not known or sum(map(len, codes)) < 2:
        return Probe(torch.zeros(width), torch.zeros(width), torch.tensor(-1.0), torch.tensor(1.0))
    joined = np.concatenate(codes)
    plain = unit_vectors(joined[:: -(-len(joined) // _MAX_PLAIN_WORDS)])
    background = plain.mean(0)
    covariance = (plain - background).T @ (plain - background) / len(plain)
    covariance.diagonal().add_(SHRINKAGE * covariance.trace() / width + 1e-6)

    labels = list(dict.fromkeys(one.label for one in known))
    triggers = torch.stack([unit_vectors(one.bag.codes[one.is_trigger]).mean(0) for one in known])
    members = torch.tensor([[one.label == label for one in known] for label in labels]).float()
    shifts = members @ triggers / members.sum(1, keepdim=True) - background
    # Row 0 is for all types, and the others each leave one out.
    left_out = (shifts.sum(0) - shifts) / (len(labels) - 1) if labels[1:] else shifts
    targets = torch.cat([shifts.mean(0, keepdim=True), left_out])
    directions = torch.linalg.solve(covariance, targets.T).T
    directions /= (directions * targets).sum(1, keepdim=True).clamp(min=1e-9)
    whole, *others = (Probe(one, background, *torch.zeros(2)) for one in directions)

    def highest(probe: Probe, bag: Bag, words: np.ndarray | slice = slice(None)) -> float:
        return max(probe(bag.vectors, bag.is_common)[words].tolist(), default=0)

    without = dict(zip(labels, others, strict=True))
    event_bar = np.quantile([highest(without[one.label], one.bag) for one in known], MISSED_SHARE)
    event_bar *= 1 if labels[1:] else _LONE_TYPE_SHARE
    extras = [highest(whole, bag, own) for bag, own in is_plain.items()]
    extras += [highest(whole, bag) for bag in eventless]
    extra_bar = max(event_bar, LOWEST_EXTRA_BAR, np.quantile(extras, 1 - FALSE_ALARM_SHARE))
    return Probe(whole.direction, background, *torch.tensor([event_bar, extra_bar]).float())
