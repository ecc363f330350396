"""All types' detectors, and the evidence that they give for spans."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...encoder.pooling import members
from ..candidates import Spans
from ..constants import OVERLAPPED_SHARES, THRESHOLD_STRENGTH
from .calibration import suggestion_strength
from .detector import Detector
from .expansions import PRIORS, Expansions
from .rows import concatenate

# A type is reported as confused with another if it accepts this share of so many of its triggers.
_CONFUSED_SHARE, _CONFUSION_SAMPLE = 0.3, 10


@dataclass(frozen=True, eq=False)
class Detectors:
    by_type: Mapping[str, Detector] = field(default_factory=dict)

    @property
    def labels(self) -> list[str]:
        return list(self.by_type)

    @cached_property
    def suggestion_strength(self) -> float:
        return suggestion_strength([detector.held_out for detector in self.by_type.values()])

    @cached_property
    def _expansions(self) -> Expansions:
        return Expansions(detector.final for detector in self.by_type.values())

    def strengths(self, states: Tensor, spans: Spans) -> Tensor:
        """The evidence for each span and type."""
        pool = spans.pooling(states)
        # A span's cosines are sums of its tokens', so the large products are per token.
        margins = self._expansions.margins(
            pool.vectors, PRIORS[spans.shapes], lambda others: pool(states @ others.T)
        )
        scales = torch.tensor([detector.held_out.scale for detector in self.by_type.values()])
        return (margins + 1) / scales

    def confusions(self, labels: Sequence[str]) -> dict[str, list[str]]:
        """For each of `labels`, the other types whose triggers its detector would accept too."""
        if not labels:
            return {}
        samples = [detector.triggers[:_CONFUSION_SAMPLE] for detector in self.by_type.values()]
        rows, sizes = concatenate(samples), np.array(list(map(len, samples)))
        owners, names = np.repeat(np.arange(len(samples)), sizes), np.array(self.labels)
        confusions = {}
        for label in labels:
            detector = self.by_type[label]
            taken = detector.strengths(detector.final.margins(rows)).numpy() >= THRESHOLD_STRENGTH
            taken &= ~np.isin(rows["span"], detector.triggers["span"])
            shares = np.bincount(owners, taken, len(samples)) / sizes.clip(min=1)
            confusions[label] = names[shares >= _CONFUSED_SHARE].tolist()
        return confusions


def explain_away(strengths: Tensor, spans: Spans, groups: np.ndarray) -> Tensor:
    """Weaken the spans that owe their strength to a stronger one that they overlap.

    Otherwise a trigger's runners-up would all be that trigger with a neighbour stuck to it.
    `groups` has a number for each type, and only the types of one group weaken each other.
    """

    def greatest(values: Tensor, places: Tensor, n_places: int) -> Tensor:
        zeros = torch.zeros(n_places, values.shape[1])
        return zeros.scatter_reduce(0, places[:, None].expand_as(values), values, "amax")

    owners, tokens = members(spans.starts, spans.ends)
    best = greatest(strengths.T, torch.from_numpy(groups), groups.max() + 1).T
    by_token = greatest(best[owners], tokens, spans.ends.max(initial=0))
    is_overlapped = best < greatest(by_token[tokens], owners, len(best))
    factors = torch.where(is_overlapped, torch.tensor(OVERLAPPED_SHARES)[spans.shapes][:, None], 1)
    return strengths.minimum(strengths * factors[:, groups])
