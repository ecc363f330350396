"""Keep each type's detector the fit of the store, with as little work as a change allows."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ...data.changes import Change
from ...data.examples import Example
from ...storage.checksums import digest
from ..constants import MAX_OWN_TEXTS
from .detector import Detector, Inherited, definition_share, fit_detector, fit_first_stage
from .detectors import Detectors
from .labelling import LabelledSpans
from .rows import Role, concatenate, select
from .screening import Misses, screen


@dataclass(frozen=True)
class Fitting:
    """One change of the store."""

    change: Change
    # Whether the detectors learn from an example at all.
    is_used: Callable[[Example], bool]
    spans_of: Callable[[Sequence[Example]], list[LabelledSpans]]
    # For each type, the rows that it has before any example.
    seeds_of: Callable[[Sequence[str]], list[np.ndarray]]
    # For a declared type, the weighted rows of its definition.
    define: Callable[[str], np.ndarray]

    def __call__(self, old: Detectors) -> Detectors:
        change, inherited = self.change, self._inherited(old)
        labels = list(dict.fromkeys([*change.renaming.groups(old.labels), *change.after.types]))
        earlier = {name: own for name, own in old.by_type.items() if change.renaming(name) == name}
        changed = set(map(digest, change.texts))
        kept, to_revise, to_fit = {}, {}, []
        for label in labels:
            detector = earlier.get(label)
            if not detector or detector.inherited is not inherited.get(label):
                to_fit.append(label)
            elif label not in change.affected:
                kept[label] = detector
            elif label in change.marked or not changed.isdisjoint(detector.own_texts):
                to_fit.append(label)
            else:
                to_revise[label] = detector
        own = self._own_texts(to_fit)
        for label in to_fit:
            # A rejection, or one more text than a first stage takes, leaves that stage as it is.
            keys, detector = tuple(spans.text for spans in own[label]), earlier.get(label)
            if (
                detector
                and (detector.own_texts, label in change.redefined) == (keys, False)
                and detector.inherited is inherited.get(label)
                and changed.isdisjoint(keys)
            ):
                to_revise[label] = detector
                del own[label]
        found = kept | self._revise(to_revise, changed) | self._fit(own, inherited, earlier)
        return Detectors({label: found[label] for label in labels if label in found})

    def _inherited(self, old: Detectors) -> dict[str, Inherited]:
        """Under the new names, and without the texts that were forgotten or checked anew."""
        change = self.change
        parts = {name: own.inherited for name, own in old.by_type.items() if own.inherited}
        forgotten = set(map(digest, change.forgotten))
        relabelled = {digest(new.text): new.checked for new in change.examples} if parts else {}
        found = {}
        for label, names in change.renaming.groups(parts).items():
            gone = forgotten.union(key for key, checked in relabelled.items() if label in checked)
            rest = Inherited.merged([parts[name] for name in names]).without(gone)
            if rest and label in change.redefined and label in change.after.definitions:
                rest = rest.redefined(self.define(label))
            if rest:
                found[label] = rest
        return found

    def _own_texts(self, labels: Sequence[str]) -> dict[str, list[LabelledSpans]]:
        """The texts that each type's first stage is fitted on."""

        def first_examples(label: str) -> list[Example]:
            having = filter(self.is_used, self.change.after.by_type.get(label, ()))
            located = (own for own in having if any(mark.type == label for mark in own.triggers))
            return list(islice(located, MAX_OWN_TEXTS))

        examples = {label: first_examples(label) for label in labels}
        # All at once, so that they are encoded in few batches.
        self.spans_of([example for own in examples.values() for example in own])
        return {
            label: [spans for spans in self.spans_of(own) if spans.marks(label)]
            for label, own in examples.items()
        }

    def _fit(
        self,
        own: Mapping[str, Sequence[LabelledSpans]],
        inherited: Mapping[str, Inherited],
        earlier: Mapping[str, Detector],
    ) -> dict[str, Detector]:
        starts = self._starts({name: own[name] for name in own if name not in inherited}, earlier)
        starts |= {label: inherited[label].rows for label in own if label in inherited}
        stages = {
            label: fit_first_stage(
                concatenate([start, *(spans.evidence(label) for spans in own[label])]),
                len(own[label]) == MAX_OWN_TEXTS,
                earlier.get(label),
            )
            for label, start in starts.items()
        }
        keys = {label: tuple(spans.text for spans in own[label]) for label in stages}
        others = self.concerning(self.change.after, stages.keys())
        misses = screen(stages, others, {label: set(texts) for label, texts in keys.items()})
        return {
            label: fit_detector(
                keys[label], stage, misses[label], inherited.get(label), earlier.get(label)
            )
            for label, stage in stages.items()
        }

    def _starts(
        self, own: Mapping[str, Sequence[LabelledSpans]], earlier: Mapping[str, Detector]
    ) -> dict[str, np.ndarray]:
        """The rows that come before the examples. A type with none of either gets no detector."""
        defined = {}
        for label in filter(self.change.after.definitions.__contains__, own):
            old, share = earlier.get(label), definition_share(len(own[label]))
            if old and not old.inherited and label not in self.change.redefined:
                rows = select(old.first_stage.rows, old.first_stage.rows["role"] == Role.DEFINED)
                share /= definition_share(len(old.own_texts))
            else:
                rows = self.define(label)
            rows["inherited"] *= share
            defined[label] = rows
        # Without examples to hold it back, a name of several words would match each of them.
        named = [name for name in own if own[name] or (name in defined and not len(defined[name]))]
        for label, seeds in zip(named, self.seeds_of(named), strict=True):
            defined[label] = concatenate([defined.get(label, seeds[:0]), seeds])
        return defined

    def _revise(self, detectors: Mapping[str, Detector], changed: set[int]) -> dict[str, Detector]:
        """Follow changes to texts that aren't the types' own."""
        stages = {label: detector.first_stage for label, detector in detectors.items()}
        texts = self.concerning(self.change.examples, stages.keys())
        added, stale = (
            screen(stages, texts, dict.fromkeys(stages, ())),
            np.fromiter(changed, np.int64),
        )

        def updated(old: np.ndarray, new: np.ndarray) -> np.ndarray:
            is_stale = np.isin(old["text"], stale)
            if not len(new) and not is_stale.any():
                return old
            rows = concatenate([select(old, ~is_stale), new])
            return select(rows, rows["order"].argsort(kind="stable"))

        revised = dict(detectors)
        for label, old in detectors.items():
            misses = Misses(*map(updated, old.misses, added[label], strict=True))
            if misses.hard is not old.misses.hard or misses.weak is not old.misses.weak:
                revised[label] = fit_detector(
                    old.own_texts, old.first_stage, misses, old.inherited, old
                )
        return revised

    def concerning(
        self, examples: Iterable[Example], labels: Collection[str]
    ) -> list[LabelledSpans]:
        names = set(labels)
        relevant = [
            own for own in examples if self.is_used(own) and not names.isdisjoint(own.concerned)
        ]
        return self.spans_of(sorted(relevant, key=lambda example: example.place))
