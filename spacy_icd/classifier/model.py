"""Everything the classifier has learned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import torch
from torch import Tensor

from ..components.bags.bag import Bag
from ..data.types import Renaming
from ..storage.state import State
from .fitting import LinearClassifier
from .linear import word_logits
from .towers import Shape, Towers, Trunk

# A type is reported as confused with another that fires on this share of its texts.
_CONFUSED_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class ClassifierModel:
    linear: Mapping[str, LinearClassifier] = field(default_factory=dict)
    # The pretrained masked-language head, until there are towers to hold it.
    head: Mapping[str, Tensor] = field(default_factory=dict)
    towers: Towers | None = None
    # The towers' types in the order of their rows, each with the number of texts it trained on.
    trained: Mapping[str, int] = field(default_factory=dict)

    @property
    def labels(self) -> list[str]:
        return list(self.linear)

    @cached_property
    def weights(self) -> Tensor:
        return torch.stack([classifier.weights for classifier in self.linear.values()])

    @cached_property
    def tower_columns(self) -> list[int]:
        """Where the towers' types stand among the labels."""
        columns = {label: column for column, label in enumerate(self.linear)}
        return [columns[label] for label in self.trained]

    def word_logits(self, vectors: Tensor) -> Tensor:
        return word_logits(vectors, self.weights)

    def confusions(self, bags: Sequence[Bag]) -> list[str]:
        """The types that are found in many of these texts, which don't have them."""
        if not bags:
            return []
        fires = torch.stack([self.word_logits(bag.vectors).amax(0) >= 0 for bag in bags])
        fires &= torch.tensor([[name not in bag.types for name in self.linear] for bag in bags])
        return list(compress(self.linear, (fires.float().mean(0) >= _CONFUSED_SHARE).tolist()))

    def with_linear(
        self, linear: Mapping[str, LinearClassifier], renaming: Renaming
    ) -> ClassifierModel:
        """The towers keep their rows for the types that remain and weren't merged."""
        groups = renaming.groups([*self.trained, *self.linear])
        names = {olds[0]: new for new, olds in groups.items() if not olds[1:] and new in linear}
        trained = {names[old]: count for old, count in self.trained.items() if old in names}
        towers = self.towers
        if towers and len(trained) < len(self.trained):
            towers = towers.with_rows(
                [0, *(row for row, old in enumerate(self.trained, 1) if old in names)]
            )
        return replace(self, linear=linear, towers=towers, trained=trained)

    def public_state(self) -> State:
        return State(
            labels=self.labels,
            weights=self.weights.numpy() if self.linear else None,
            head=_arrays(self.head),
            towers=_arrays(self.towers.state_dict()) if self.towers else None,
            shape=self.towers and self.towers.trunk.shape._asdict(),
            trained=self.trained,
        )

    @classmethod
    def from_public_state(cls, state: State) -> ClassifierModel:
        weights = torch.tensor(state["weights"]) if state["labels"] else ()
        linear = dict(zip(state["labels"], map(LinearClassifier.inheriting, weights), strict=True))
        towers = None
        if state["shape"]:
            with torch.device("meta"):
                trunk = Trunk(Shape(**state["shape"]))
            tensors = _tensors(state["towers"])
            towers = Towers(trunk, tensors["tokens"], tensors["answers"])
            towers.load_state_dict(tensors, assign=True)
        return cls(linear, _tensors(state["head"]), towers, state["trained"])

    def private_state(self) -> State:
        return State(
            {
                label: [
                    first_stage.numpy(),
                    sorted(corrections),
                    None if inherited is None else inherited.numpy(),
                ]
                for label, (_, first_stage, corrections, inherited) in self.linear.items()
            }
        )

    def with_private_state(self, state: State) -> ClassifierModel:
        linear = {
            label: LinearClassifier(
                self.linear[label].weights,
                torch.tensor(first_stage),
                frozenset(corrections),
                None if inherited is None else torch.tensor(inherited),
            )
            for label, (first_stage, corrections, inherited) in state.items()
        }
        return replace(self, linear=linear)


def _arrays(tensors: Mapping[str, Tensor]) -> dict[str, Any]:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


def _tensors(arrays: Mapping[str, Any]) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}
