"""What a call to teach, forget or relabel changed, and what to do next."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..triggers.exemplars.calibration import EVEN_STRENGTH
from ..triggers.exemplars.detector import Detector
from ..triggers.exemplars.lessons import Role, concatenate
from ..triggers.model import TriggerModel

ENOUGH_EXAMPLES = 5
ENOUGH_F1 = 50
CONFUSED_SHARE = 0.3
_SAMPLE = 10


@dataclass(frozen=True)
class TypeReport:
    triggers: int
    # From leaving out each of the type's texts in turn; None with a single one.
    estimated_f1: float | None
    confused_with: list[str]
    needs_more: bool
    # The texts that have the type, if it was learned from types alone.
    texts: int | None = None


@dataclass(frozen=True)
class Report:
    added: list[str]
    removed: list[str]
    # The types whose examples changed.
    types: dict[str, TypeReport]
    # The change in the number of examples kept. One that was known already adds none.
    examples: int
    # What records without `checked_types` were taken as checked for, if there were any.
    assumed_checked: list[str] | None
    # Whatever was not learned exactly as given, each with its place.
    notes: list[str]
    stored_bytes: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield f"Examples: {self.examples:+}. Stored in all: {self.stored_bytes / 1e6:.1f} MB."
        for title, names in (("New types", self.added), ("Removed types", self.removed)):
            if names:
                yield f"{title}: {', '.join(names)}"
        if self.assumed_checked is not None:
            yield f"Taken as checked for: {', '.join(self.assumed_checked) or 'no type'}"
        for name, one in self.types.items():
            count, unit = (one.texts, "text") if one.texts else (one.triggers, "trigger")
            facts = [f"{count} {unit}{'s' * (count != 1)}"]
            if one.estimated_f1 is not None:
                facts.append(f"estimated F1 {one.estimated_f1:.0f}")
            if one.confused_with:
                facts.append(f"confused with {', '.join(one.confused_with)}")
            if one.needs_more:
                facts.append("needs more examples, with other trigger words")
            yield f"  {name}: {'; '.join(facts)}"
        yield from self.notes


def joint_report(reports: Sequence[Report]) -> Report:
    """Of several components. The first that reports on a type speaks for it."""
    return Report(
        added=list(dict.fromkeys(name for one in reports for name in one.added)),
        removed=list(dict.fromkeys(name for one in reports for name in one.removed)),
        types=dict(ChainMap(*(one.types for one in reports))),
        examples=max((one.examples for one in reports), key=abs),
        assumed_checked=None,
        notes=list(dict.fromkeys(note for one in reports for note in one.notes)),
        stored_bytes=sum(one.stored_bytes for one in reports),
    )


def type_report(before: Any, after: Any, notes: Sequence[str] = ()) -> Report:
    """For the models of the classifier and the novelty detector."""
    changed = after.bags.changed_since(before.bags)
    types = {
        label: TypeReport(0, None, after.confusions(label), len(own) < ENOUGH_EXAMPLES, len(own))
        for label, own in after.bags.by_type.items()
        if label in changed
    }
    added, removed = _missing(after.labels, before.labels), _missing(before.labels, after.labels)
    examples = after.bags.n_examples - before.bags.n_examples
    return Report(added, removed, types, examples, None, list(notes), after.bags.n_bytes)


def trigger_report(before: TriggerModel, after: TriggerModel, notes: Sequence[str]) -> Report:
    old, new = before.exemplars, after.exemplars
    changed = [
        label
        for label, detector in new.detectors.items()
        if label not in old.detectors or not _same_examples(detector, old.detectors[label])
    ]
    return Report(
        added=_missing(after.labels, before.labels),
        removed=_missing(before.labels, after.labels),
        types=describe_types(after, changed),
        examples=len(new.lessons) - len(old.lessons),
        assumed_checked=None,
        notes=list(notes),
        stored_bytes=new.n_bytes,
    )


def describe_types(model: TriggerModel, labels: Sequence[str]) -> dict[str, TypeReport]:
    confusions = _confusions(model.exemplars.detectors, labels)
    return {label: _describe(model, label, confusions[label]) for label in labels}


def _missing(labels: Iterable[str], others: Iterable[str]) -> list[str]:
    present = set(others)
    return [label for label in labels if label not in present]


def _same_examples(one: Detector, other: Detector) -> bool:
    def given(detector: Detector) -> list[int]:
        hard = detector.misses.hard
        return hard["span"][hard["role"] >= Role.REJECTED].tolist()

    return one is other or (one.draft is other.draft and given(one) == given(other))


def _describe(model: TriggerModel, label: str, confused_with: list[str]) -> TypeReport:
    detector = model.exemplars.detectors[label]
    lessons = (lesson for lesson in model.exemplars.lessons if label in lesson.roles)
    triggers = len({span for lesson in lessons for span in lesson.spans(label, Role.MARKED)})
    f1 = round(100 * detector.held_out.f1, 1) if len(detector.own_texts) > 1 else None
    needs_more = triggers < ENOUGH_EXAMPLES or (f1 or 0) < ENOUGH_F1
    return TypeReport(triggers, f1, confused_with, needs_more)


def _confusions(detectors: Mapping[str, Detector], labels: Sequence[str]) -> dict[str, list[str]]:
    """For each of `labels`, the other types whose triggers its detector would accept too."""
    if not labels:
        return {}
    samples = [detector.triggers[:_SAMPLE] for detector in detectors.values()]
    rows, sizes = concatenate(samples), np.array(list(map(len, samples)))
    owners = np.repeat(np.arange(len(samples)), sizes)
    names = np.array(list(detectors))
    confusions = {}
    for label in labels:
        detector = detectors[label]
        taken = detector.strengths(detector.final.margins(rows)).numpy() >= EVEN_STRENGTH
        taken &= ~np.isin(rows["span"], detector.triggers["span"])
        shares = np.bincount(owners, taken, len(samples)) / sizes
        confusions[label] = names[shares >= CONFUSED_SHARE].tolist()
    return confusions
