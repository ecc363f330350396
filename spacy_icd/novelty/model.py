"""The detector's examples, and what is fitted on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..components.bags.bag import Bag, bags_of
from ..components.reader import Reader
from ..data.changes import Change
from ..data.store import Store
from ..data.types import Renaming
from ..storage.checksums import digest
from .eventness import Eventness, Prior, fit_eventness
from .examples import known_events, texts_a_type
from .scorers import Scorer, State


class Fit(NamedTuple):
    labels: list[str]
    eventness: Eventness
    state: State

    @classmethod
    def of(cls, bags: Sequence[Bag], prior: Prior | None, scorer: Scorer, width: int) -> Fit:
        known = known_events(bags)
        labels = list(dict.fromkeys(event.label for event in known))
        eventless = [bag for bag in bags if not bag.types]
        eventness = fit_eventness(known, eventless[-len(known) :], prior, width)
        return cls(labels, eventness, scorer.fit(known, labels, eventness) if known else {})


@dataclass(eq=False)
class NoveltyModel:
    labels: Sequence[str] = ()
    # Bags whose texts the store doesn't have, and those of its examples that the fit uses.
    inherited: Sequence[Bag] = ()
    bags: Sequence[Bag] | None = ()
    # Each is made when first needed, so that teaching many times in a row pays for it once.
    fit: Fit | None = None
    published: tuple[Sequence[Bag], Fit] | None = None


def fit_model(inherited: Sequence[Bag], change: Change, reader: Reader) -> NoveltyModel:
    replaced = {*map(digest, change.forgotten), *(digest(new.text) for new in change.examples)}
    kept = [bag for bag in _renamed(inherited, change.renaming) if bag.text not in replaced]
    labels = dict.fromkeys([*(name for bag in kept for name in bag.types), *change.after.by_type])
    return NoveltyModel(list(labels), kept, newest_bags(change.after, reader))


def newest_bags(store: Store, reader: Reader) -> list[Bag]:
    limit = texts_a_type(len(store.by_type))
    chosen = [example for own in store.by_type.values() for example in own[-limit:]]
    # A text whose type was removed still has its event.
    eventless = [own for own in store if own.looked_for and not (own.types or own.had_other_event)]
    used = {*chosen, *eventless[-max(limit, len(chosen)) :]}
    return bags_of([example for example in store if example in used], reader)


def _renamed(bags: Sequence[Bag], renaming: Renaming) -> list[Bag]:
    def types(bag: Bag) -> dict[str, np.ndarray]:
        groups = renaming.groups(bag.types).items()
        return {new: np.any([bag.types[old] for old in olds], axis=0) for new, olds in groups}

    return [replace(bag, types=own) for bag in bags if (own := types(bag)) or not bag.types]
