"""The detector's examples, and what is fitted on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors.torch import load_file, save_file

from ..components.bags.bag import Bag
from ..components.bags.store import Bags
from .eventness import Probe, fit_probe
from .examples import known_events
from .scorers import Scorer, State

FILE = "novelty.safetensors"
MAX_BYTES = 24 * 2**20
# A pruned text keeps its triggers and this many other words, which are in no order.
_KEPT_WORDS = 3


@dataclass(frozen=True, eq=False)
class NoveltyModel:
    bags: Bags = field(default_factory=Bags)

    @property
    def labels(self) -> list[str]:
        return list(self.bags.by_type)

    def confusions(self, label: str) -> list[str]:
        return []

    def with_bags(self, bags: Bags) -> NoveltyModel:
        return NoveltyModel(bags).pruned(MAX_BYTES)

    def without_examples(self) -> NoveltyModel:
        return NoveltyModel()

    def relabelled(self, sources: Mapping[str, Sequence[str]]) -> NoveltyModel:
        return NoveltyModel(self.bags.relabelled(sources))

    def pruned(self, max_bytes: int) -> NoveltyModel:
        if self.bags.n_bytes <= max_bytes:
            return self
        wanted = {bag.text: np.arange(len(bag.keys)) < _KEPT_WORDS for bag in self.bags}
        unmarked = (bag for bag in self.bags if not all(bag.marks.types.values()))
        for one in known_events(unmarked, every=True):
            wanted[one.bag.text] |= one.is_trigger
        return replace(self, bags=self.bags.pruned(max_bytes, lambda bag: wanted[bag.text]))

    def write(self, folder: Path) -> dict[str, Any]:
        return {"bags": self.bags.write(folder)}

    @classmethod
    def read(cls, folder: Path, state: Mapping[str, Any]) -> NoveltyModel:
        return cls(Bags.read(folder, state["bags"]))


class Fit(NamedTuple):
    labels: list[str]
    probe: Probe
    state: State

    @classmethod
    def of(cls, bags: Sequence[Bag], scorer: Scorer, width: int) -> Fit:
        known = known_events(bags)
        labels = list(dict.fromkeys(one.label for one in known))
        eventless = [bag for bag in bags if not bag.marks.types and len(bag.keys)]
        probe = fit_probe(known, eventless[-len(known) :], width)
        return cls(labels, probe, scorer.fit(known, labels, probe) if known else {})

    def write(self, folder: Path) -> list[str]:
        tensors = {**self.state, **self.probe._asdict()}
        save_file({name: one.clone() for name, one in tensors.items()}, folder / FILE)
        return self.labels

    @classmethod
    def read(cls, folder: Path, labels: list[str]) -> Fit:
        tensors = load_file(folder / FILE)
        return cls(labels, Probe(*map(tensors.pop, Probe._fields)), tensors)
