"""What a novelty scorer is, and the trigger-aware one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn.functional import normalize

from .eventness import Probe, pool
from .examples import Known

# A familiarity from the first up is a known event, and up to the second an unknown one.
KNOWN_FROM, NOVEL_UP_TO = 3.0, -1.0

State = Mapping[str, Tensor]


class Evidence(NamedTuple):
    """Of some sentences."""

    means: Tensor
    pooled: Tensor
    # The recommender's best suggestion in each, as a score and a type's number, or -1 for none.
    trigger_scores: Tensor
    trigger_types: Tensor
    # By type: whether the recommender was asked about it.
    is_covered: Tensor


class Scorer(Protocol):
    def fit(self, known: Sequence[Known], labels: Sequence[str], probe: Probe) -> State: ...

    def __call__(self, state: State, evidence: Evidence) -> tuple[Tensor, Tensor]:
        """Each sentence's familiarity, and the number of its most likely known type."""


@dataclass(frozen=True)
class TriggerScorer:
    """A sentence is familiar if a known trigger scores high, and its event is like a known one."""

    # The share of the known texts that is less like the others than the reference.
    REFERENCE_SHARE = 0.25
    LIKENESS_WEIGHT, MOST_DOUBT = 10.0, 4.0
    LOWEST_SCORE = 0.03
    # Without a recommender, the familiarity of a text that is as like the others as the reference.
    AT_REFERENCE = 2.0
    _NEIGHBOURS = 2

    def fit(self, known: Sequence[Known], labels: Sequence[str], probe: Probe) -> State:
        words = [(one.bag.vectors, one.bag.is_common) for one in known]
        pooled = torch.stack([pool(own, probe(own, is_common)) for own, is_common in words])
        # With few types, their mean would be too much like each of them.
        centre = torch.lerp(probe.background, pooled.mean(0), 1 - 1 / len(labels))
        examples = normalize(pooled - centre, dim=1)
        texts = torch.tensor([id(one.bag) for one in known])
        held_out = (examples @ examples.T).masked_fill(texts[:, None] == texts, 0)
        numbers = {label: number for number, label in enumerate(labels)}
        return {
            "centre": centre,
            "examples": examples,
            "types": torch.tensor([numbers[one.label] for one in known]),
            "reference": self._likeness(held_out).quantile(self.REFERENCE_SHARE),
        }

    def __call__(self, state: State, evidence: Evidence) -> tuple[Tensor, Tensor]:
        by_trigger = evidence.trigger_scores.clamp(self.LOWEST_SCORE, 1 - 1e-4).logit()
        if not state:
            return by_trigger, evidence.trigger_types
        cosines = normalize(evidence.pooled - state["centre"], dim=1) @ state["examples"].T
        nearest = state["types"][cosines.argmax(1)]
        likeness = self.LIKENESS_WEIGHT * (self._likeness(cosines) - state["reference"])
        joint = by_trigger + likeness.clamp(min=-self.MOST_DOUBT)
        # An accepted event may be doubted, but isn't new.
        joint = torch.where(by_trigger >= 0, joint.clamp(min=NOVEL_UP_TO + 0.01), joint)
        # Where the recommender knows nothing of the nearest type, its silence means nothing.
        alone = torch.where(evidence.is_covered[nearest], -torch.inf, self.AT_REFERENCE + likeness)
        is_by_trigger = (joint >= alone) & (evidence.trigger_types >= 0)
        return joint.maximum(alone), torch.where(is_by_trigger, evidence.trigger_types, nearest)

    def _likeness(self, cosines: Tensor) -> Tensor:
        return cosines.topk(min(self._NEIGHBOURS, cosines.shape[1])).values.mean(1)
