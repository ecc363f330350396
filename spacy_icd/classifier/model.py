"""Everything the classifier has learned."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from ..components.bags.bag import Bag
from ..components.bags.store import Bags
from .keys import fit_keys, word_logits
from .towers import Shape, Towers, Trunk

FILE = "classifier.safetensors"
MAX_BYTES = 56 * 2**20
# Pruning keeps the words whose logit for some type reaches this: the keys rest on those.
TELLING_LOGIT = -4.5
CONFUSION_SAMPLE, CONFUSED_SHARE = 10, 0.3


@dataclass(frozen=True, eq=False)
class ClassifierModel:
    bags: Bags = field(default_factory=Bags)
    # Where each type's key starts, and the key.
    seeds: Mapping[str, Tensor] = field(default_factory=dict)
    keys: Mapping[str, Tensor] = field(default_factory=dict)
    # The pretrained masked-language head, until there are towers to hold it.
    head: Mapping[str, Tensor] = field(default_factory=dict)
    towers: Towers | None = None
    # The towers' types in the order of their rows, each with the number of texts it trained on.
    trained: Mapping[str, int] = field(default_factory=dict)

    @property
    def labels(self) -> list[str]:
        return list(self.keys)

    @cached_property
    def key_matrix(self) -> Tensor:
        return torch.stack(list(self.keys.values()))

    @cached_property
    def tower_columns(self) -> list[int]:
        """Where the towers' types stand among the labels."""
        columns = {label: column for column, label in enumerate(self.keys)}
        return [columns[label] for label in self.trained]

    def word_logits(self, vectors: Tensor) -> Tensor:
        return word_logits(vectors, self.key_matrix)

    def confusions(self, label: str) -> list[str]:
        """The other types whose keys fire on many of this type's texts, unless those have both."""
        own = self.bags.by_type[label][-CONFUSION_SAMPLE:]
        fires = torch.stack([self.word_logits(bag.vectors).amax(0) >= 0 for bag in own])
        fires &= torch.tensor([[name not in bag.marks.types for name in self.keys] for bag in own])
        return list(compress(self.keys, (fires.float().mean(0) >= CONFUSED_SHARE).tolist()))

    def with_bags(self, bags: Bags, seeds: Mapping[str, Tensor] | None = None) -> ClassifierModel:
        """Refit the types whose examples differ. A type goes with its last example."""
        seeds = {**self.seeds, **(seeds or {})}
        changed = bags.changed_since(self.bags) & bags.by_type.keys()
        return self._refitted(bags, seeds, changed).pruned(MAX_BYTES)

    def without_examples(self) -> ClassifierModel:
        """Only the towers, until examples are added again."""
        return replace(self, bags=Bags(), seeds={}, keys={})

    def relabelled(self, sources: Mapping[str, Sequence[str]]) -> ClassifierModel:
        """Under new names, each standing for some old ones. The types left out are removed."""
        known = {new: [old for old in olds if old in self.seeds] for new, olds in sources.items()}
        seeds = {
            new: torch.stack([self.seeds[old] for old in olds]).mean(0)
            for new, olds in known.items()
            if olds
        }
        renamed = {olds[0]: new for new, olds in known.items() if len(olds) == 1}
        kept = self._with_towers_for(renamed)
        keys = {renamed[old]: key for old, key in self.keys.items() if old in renamed}
        trained = {renamed[old]: count for old, count in kept.trained.items()}
        bags = self.bags.relabelled(sources)
        merged = bags.by_type.keys() - keys.keys()
        return replace(kept, bags=bags, keys=keys, trained=trained)._refitted(bags, seeds, merged)

    def pruned(self, max_bytes: int) -> ClassifierModel:
        """Drop the words that no key rests on, oldest first. Scores stay as they are."""

        def telling(bag: Bag) -> np.ndarray:
            highest = self.word_logits(bag.vectors).amax(1)
            return (highest >= highest.max().clamp(max=TELLING_LOGIT)).numpy()

        return replace(self, bags=self.bags.pruned(max_bytes, telling)) if self.keys else self

    def write(self, folder: Path) -> dict[str, Any]:
        tensors = {f"head.{name}": weight for name, weight in self.head.items()}
        for name, vectors in (("seeds", self.seeds), ("keys", self.keys)):
            if vectors:
                tensors[name] = torch.stack(list(vectors.values()))
        if self.towers:
            tensors |= self.towers.state_dict(prefix="towers.")
        save_file(tensors, folder / FILE)
        return {
            "seeds": list(self.seeds),
            "keys": list(self.keys),
            "trained": self.trained,
            "shape": self.towers and self.towers.trunk.shape._asdict(),
            "bags": self.bags.write(folder),
        }

    @classmethod
    def read(cls, folder: Path, state: Mapping[str, Any]) -> ClassifierModel:
        tensors = load_file(folder / FILE)

        def under(prefix: str) -> dict[str, Tensor]:
            return {n.removeprefix(prefix): t for n, t in tensors.items() if n.startswith(prefix)}

        seeds, keys = (
            dict(zip(state[name], tensors.get(name, ()), strict=True)) for name in ("seeds", "keys")
        )
        towers = None
        if state["shape"]:
            with torch.device("meta"):
                trunk = Trunk(Shape(**state["shape"]))
            towers = Towers(trunk, tensors["towers.tokens"], tensors["towers.answers"])
            towers.load_state_dict(under("towers."), assign=True)
        bags = Bags.read(folder, state["bags"])
        return cls(bags, seeds, keys, under("head."), towers, state["trained"])

    def _refitted(
        self, bags: Bags, seeds: Mapping[str, Tensor], labels: Collection[str]
    ) -> ClassifierModel:
        fitted = fit_keys(list(bags), {label: seeds[label] for label in labels}) if labels else {}
        # In a wheel without vectors, a type may have no examples and yet be known.
        gone = self.bags.by_type.keys() - bags.by_type.keys()
        keys = {
            label: fitted[label] if label in fitted else self.keys[label]
            for label in seeds
            if label in fitted or (label in self.keys and label not in gone)
        }
        mentioned = {*keys, *(name for bag in bags for one in bag.versions for name in one.types)}
        seeds = {label: seed for label, seed in seeds.items() if label in mentioned}
        return replace(self._with_towers_for(keys), bags=bags, seeds=seeds, keys=keys)

    def _with_towers_for(self, labels: Collection[str]) -> ClassifierModel:
        trained = {label: count for label, count in self.trained.items() if label in labels}
        if not self.towers or len(trained) == len(self.trained):
            return self
        rows = [row for row, label in enumerate(self.trained, 1) if label in trained]
        return replace(self, towers=self.towers.with_rows([0, *rows]), trained=trained)
