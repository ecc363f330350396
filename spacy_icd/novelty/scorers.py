"""What a novelty scorer is, and the trigger-aware one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn.functional import normalize

from . import constants
from .eventness import Eventness, pool
from .examples import Known

type State = Mapping[str, Tensor]

NO_TYPE = -1
# A state may have this key: the score below which low eventness overrules a suggestion.
SURE_SCORE = "sure_score"
# With this key, each sentence is judged by its whole text's mean, and by its familiarity alone.
WHOLE_TEXTS = "whole_texts"


class Evidence(NamedTuple):
    """With a row for each of some sentences."""

    means: Tensor
    pooled: Tensor
    # The recommender's best suggestion: its score, its type's number, and a rival type's score.
    trigger_scores: Tensor
    trigger_types: Tensor
    rival_scores: Tensor
    # The eventness of that suggestion, and the highest of a word that no suggestion explains.
    trigger_eventness: Tensor
    other_eventness: Tensor
    # By type: whether the recommender was asked about it.
    is_covered: Tensor


class Scorer(Protocol):
    def fit(self, known: Sequence[Known], labels: Sequence[str], eventness: Eventness) -> State: ...

    def __call__(self, state: State, evidence: Evidence) -> tuple[Tensor, Tensor]:
        """Each sentence's familiarity, and the number of its type if that is beyond doubt."""


@dataclass(frozen=True)
class TriggerScorer:
    """A sentence is familiar if a known trigger scores high, and its event is like a known one."""

    def fit(self, known: Sequence[Known], labels: Sequence[str], eventness: Eventness) -> State:
        words = [(event.bag.vectors, event.bag.is_common) for event in known]
        pooled = torch.stack([pool(own, eventness(own, is_common)) for own, is_common in words])
        # With few types, their mean would be too much like each of them.
        centre = torch.lerp(eventness.background, pooled.mean(0), 1 - 1 / len(labels))
        examples = normalize(pooled - centre, dim=1)
        texts = torch.tensor([id(event.bag) for event in known])
        held_out = (examples @ examples.T).masked_fill(texts[:, None] == texts, 0)
        numbers = {label: number for number, label in enumerate(labels)}
        types = torch.tensor([numbers[event.label] for event in known])
        reference = _nearest(held_out).quantile(constants.REFERENCE_SHARE)
        neighbours = held_out.topk(min(constants.NEIGHBOURS, len(known))).indices
        agreement = (types[neighbours] == types[:, None]).float().mean()
        facts = torch.stack([reference, agreement, eventness.second_threshold])
        bias = constants.KNOWN_BIAS + facts @ torch.tensor(constants.KNOWN_PIPELINE_WEIGHTS)
        return {
            "centre": centre,
            "examples": examples,
            "types": types,
            "reference": reference,
            "known_weights": torch.tensor([bias, *constants.KNOWN_SENTENCE_WEIGHTS]),
            SURE_SCORE: torch.tensor(constants.SURE_SCORE),
        }

    def __call__(self, state: State, evidence: Evidence) -> tuple[Tensor, Tensor]:
        logits = evidence.trigger_scores.clamp(constants.LOWEST_SCORE, 1 - 1e-4).logit()
        if not state:
            return logits, type_if_familiar(evidence.trigger_types, logits)
        cosines = normalize(evidence.pooled - state["centre"], dim=1) @ state["examples"].T
        nearest = state["types"][cosines.argmax(1)]
        likeness = constants.LIKENESS_WEIGHT * (_nearest(cosines) - state["reference"])
        joint = logits + likeness.clamp(min=-constants.MOST_DOUBT)
        # An accepted event may be doubted, but isn't new.
        joint = torch.where(logits >= 0, joint.clamp(min=constants.NOVEL_UP_TO + 0.01), joint)
        # Where the recommender knows nothing of the nearest type, its silence means nothing.
        alone = constants.AT_REFERENCE + likeness
        alone = alone.masked_fill(evidence.is_covered[nearest], -torch.inf)

        # A fit that release 0.2.0 saved has no such weights, and goes by familiarity.
        if "known_weights" in state:
            odds = _known_features(state, evidence, logits, cosines) @ state["known_weights"]
            by_trigger = evidence.trigger_types.masked_fill((odds < 0) | (logits < 0), NO_TYPE)
        else:
            by_trigger = type_if_familiar(evidence.trigger_types, joint)
        is_by_trigger = (joint >= alone) & (evidence.trigger_types != NO_TYPE)
        familiarity = joint.maximum(alone)
        return familiarity, by_trigger.where(is_by_trigger, type_if_familiar(nearest, familiarity))


def type_if_familiar(types: Tensor, familiarity: Tensor) -> Tensor:
    return types.masked_fill(familiarity < constants.KNOWN_FROM, NO_TYPE)


def _known_features(state: State, evidence: Evidence, logits: Tensor, cosines: Tensor) -> Tensor:
    """Signs that a suggestion is its sentence's main event, and a usual one of its type."""
    is_own = state["types"] == evidence.trigger_types[:, None]
    # A type with a single example has no second neighbour, and one with none has no first.
    best = cosines.masked_fill(~is_own, 0).amax(1, keepdim=True)
    own = torch.where(is_own, cosines, best * (is_own.sum(1, keepdim=True) == 1))
    columns = [
        torch.ones_like(logits),
        logits,
        _nearest(own) - state["reference"],
        evidence.trigger_eventness,
        evidence.other_eventness,
        evidence.rival_scores,
    ]
    return torch.stack(columns, 1)


def _nearest(cosines: Tensor) -> Tensor:
    return cosines.topk(min(constants.NEIGHBOURS, cosines.shape[1])).values.mean(1)
