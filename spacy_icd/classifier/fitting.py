"""Keep each type's linear classifier the fit of the store, in two stages.

The first stage takes all texts up to the last batch that marks the type, so that teaching other
types leaves it alone. Corrections that it gets wrong then join with more weight.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..components.bags.bag import Bag, bags_of
from ..components.reader import Reader
from ..data.changes import Change
from ..data.examples import Example
from ..storage.checksums import digest
from .linear import Task, fit_weights, word_logits


class LinearClassifier(NamedTuple):
    weights: Tensor
    first_stage: Tensor
    # Hashes of the texts that the first stage gets wrong.
    corrections: frozenset[int] = frozenset()
    # What it was before the store's examples, if it rests on others too.
    inherited: Tensor | None = None

    @classmethod
    def inheriting(cls, weights: Tensor) -> LinearClassifier:
        return cls(weights, weights, frozenset(), weights)


def fit_classifiers(
    old: Mapping[str, LinearClassifier],
    change: Change,
    reader: Reader,
    seed_of: Callable[[str], Tensor],
) -> dict[str, LinearClassifier]:
    store, inherited = change.after, _inherited(old, change)
    labels = dict.fromkeys([*change.renaming.groups(old), *store.by_type])
    known = [label for label in labels if label in inherited or label in store.by_type]
    touched = [label for label in known if label not in old or label in change.affected]
    last_batches = {name: example.batch for example in store for name in example.named}
    sides = (side.examples.get(text) for text in change.texts for side in (change.before, store))
    earliest = min((example.batch for example in sides if example), default=0)
    stale = [
        label
        for label in touched
        if label not in old or label in change.marked or earliest <= last_batches.get(label, -1)
    ]

    def task(label: str, corrections: frozenset[int] = frozenset()) -> Task:
        start = inherited[label] if label in inherited else seed_of(label)
        return Task(start, last_batches.get(label, -1), corrections)

    def fit(tasks: Mapping[str, Task]) -> dict[str, Tensor]:
        last = max((own.last_batch for own in tasks.values()), default=-1)
        late = {text for own in tasks.values() for text in own.corrections}
        examples = [
            example
            for example in store
            if not example.concerned.isdisjoint(tasks)
            and (example.batch <= last or (late and digest(example.text) in late))
        ]
        bags = bags_of(examples, reader)
        return fit_weights(bags, tasks) if bags else {}

    def mistakes(stages: Mapping[str, Tensor], examples: Iterable[Example]) -> dict[str, set[int]]:
        first = {
            label: -1 if label in inherited else store.by_type[label][0].batch for label in stages
        }
        eligible = (
            own for own in examples if own.is_correction and not own.concerned.isdisjoint(stages)
        )
        since = min(first.values(), default=0)
        return _mistakes(
            stages, first, bags_of([own for own in eligible if own.batch > since], reader)
        )

    stages = {label: inherited[label] for label in stale if label in inherited}
    stages |= fit({label: task(label) for label in stale if label in last_batches})
    corrections = mistakes(stages, store)
    revised = {label: old[label].first_stage for label in touched if label not in stale}
    changed = set(map(digest, change.texts))
    for label, added in mistakes(revised, change.examples).items():
        if (now := old[label].corrections - changed | added) != old[label].corrections or added:
            stages[label], corrections[label] = revised[label], set(now)
    finals = fit({label: task(label, frozenset(own)) for label, own in corrections.items() if own})

    fitted = {
        label: LinearClassifier(
            finals.get(label, stage), stage, frozenset(corrections[label]), inherited.get(label)
        )
        for label, stage in stages.items()
    }
    return {
        label: fitted.get(label) or old[label]
        for label in known
        if label in fitted or label not in stale
    }


def _inherited(old: Mapping[str, LinearClassifier], change: Change) -> dict[str, Tensor]:
    """Each part's direction is near 0 at the others' triggers, so a merged type has their sum."""
    parts = {label: own.inherited for label, own in old.items() if own.inherited is not None}
    stacks = {
        new: torch.stack([parts[name] for name in olds])
        for new, olds in change.renaming.groups(parts).items()
    }
    return {
        new: torch.cat([own[:, :-1].sum(0), own[:, -1:].mean(0)]) for new, own in stacks.items()
    }


def _mistakes(
    stages: Mapping[str, Tensor], first_batches: Mapping[str, int], bags: Sequence[Bag]
) -> dict[str, set[int]]:
    """By type, the texts that came after its first ones and that it gets wrong."""
    wrong: dict[str, set[int]] = {label: set() for label in stages}
    weights = torch.stack(list(stages.values())) if bags else torch.zeros(0)
    for bag in bags:
        fires = (word_logits(bag.vectors, weights).amax(0) >= 0).tolist()
        for label, is_found in zip(stages, fires, strict=True):
            is_judged = label in bag.types or label in bag.looked_for
            if is_judged and bag.batch > first_batches[label] and is_found != (label in bag.types):
                wrong[label].add(bag.text)
    return wrong
