"""The trained network with its types, and how it revises the detectors' scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from ...data.types import Renaming
from ...storage.state import State
from ..constants import LOWEST_LOGIT, SUGGESTED_BLEND
from ..decoding import Scores, columns
from .network import Inputs, Network


@dataclass(frozen=True, eq=False)
class Adapter:
    network: Network
    # The type of each output. A merged type has several, and a removed one leaves None.
    outputs: Sequence[str | None]
    # For each type: the coefficients of its `evidence`.
    blends: Mapping[str, Sequence[float]]

    @cached_property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self.outputs)))

    @torch.no_grad()
    def logits(self, inputs: Inputs) -> Tensor:
        """[spans, labels]."""
        logits = torch.full((len(inputs.spans.starts), len(self.labels) + 1), LOWEST_LOGIT)
        if len(logits) and len(inputs.vectors):
            places = torch.tensor(columns([*self.labels, ""], [n or "" for n in self.outputs]))
            found = self.network(inputs)
            logits.scatter_reduce_(1, places.expand_as(found), found, "amax")
        return logits[:, :-1]

    def blend(self, logits: Tensor, detected: Tensor) -> Tensor:
        """Scores from the network's logits and the detectors' scores, all [spans, labels]."""
        rows, types = is_considered(logits, detected).nonzero(as_tuple=True)
        odds = evidence(logits[rows, types], detected[rows, types]) * self._coefficients[types]
        return torch.zeros_like(logits).index_put_((rows, types), odds.sum(1).sigmoid())

    def revise(
        self, found: Scores, labels: Sequence[str], logits: Tensor, shares: Tensor | float = 1.0
    ) -> Scores:
        """`found` has a column for each of `labels`. The detectors keep what `shares` lack of 1."""
        own, scores = columns(labels, self.labels), found.scores.clone()
        detected, scores[:, own] = scores[:, own], 0
        is_others = scores.amax(1) >= found.scores.amax(1).clamp(max=SUGGESTED_BLEND)
        scores[:, own] = revised = detected + shares * (self.blend(logits, detected) - detected)
        is_salient = (found.salience > 0) & is_others | (revised.amax(1) >= SUGGESTED_BLEND)
        return Scores(scores, scores.amax(1) * is_salient)

    def renamed(self, renaming: Renaming, known: Sequence[str]) -> Adapter | None:
        """`known` has all types under their old names.

        A type that is merged with one which the network never learned goes back to its detector.
        """
        groups = renaming.groups([*self.labels, *known]).items()
        kept = {new: olds for new, olds in groups if self.blends.keys() >= set(olds)}
        names = {old: new for new, olds in kept.items() for old in olds}
        outputs = [old and names.get(old) for old in self.outputs]
        blends = {new: self.blends[olds[0]] for new, olds in kept.items()}
        return replace(self, outputs=outputs, blends=blends) if kept else None

    def to_state(self) -> State:
        weights = {name: weight.numpy() for name, weight in self.network.state_dict().items()}
        return State(weights=weights, outputs=self.outputs, blends=self.blends)

    @classmethod
    def from_state(cls, state: State) -> Adapter:
        weights = {name: torch.tensor(weight) for name, weight in state["weights"].items()}
        network = Network(weights["projection.weight"].shape[1], len(state["outputs"]))
        network.load_state_dict(weights)
        return cls(network, state["outputs"], state["blends"])

    @cached_property
    def _coefficients(self) -> Tensor:
        return torch.tensor([self.blends[label] for label in self.labels])


def is_considered(logits: Tensor, detected: Tensor) -> Tensor:
    """The pairs of span and type that either side finds at all likely. The rest score 0."""
    return (logits > LOWEST_LOGIT) | (detected >= SUGGESTED_BLEND)


def evidence(logits: Tensor, detected: Tensor) -> Tensor:
    return torch.stack([torch.ones_like(logits), logits, detected.sqrt()], 1)
