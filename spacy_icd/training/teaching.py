"""Change a loaded pipeline in seconds: teach examples, take them back, and change types.

Each call builds every component's new state beside the old and swaps at the end, so a failure
changes nothing.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from spacy.language import Language

from ..components.names import CLASSIFIER
from ..data.labels import check_types, infer_checked, require_labels, sources_of
from ..data.records import Record, event_types, parse_records
from ..pipelines import known_types, needs_triggers, our_components
from .learners import Learner, learners_of
from .learners.base import Change, Lessons
from .report import Report, joint_report


def teach(
    nlp: Language,
    records: Iterable[Mapping[str, Any]],
    descriptions: Mapping[str, str] | None = None,
) -> Report:
    """Learn new types, more examples of known ones, and corrections.

    `descriptions` of new types, by name, give the classifier a head start.
    """
    learners, known = learners_of(nlp), known_types(nlp)
    given, descriptions = parse_records(records), dict(descriptions or {})
    require_labels(given, "the examples", needs_triggers(our_components(nlp)))
    check_types(given, known)
    if unknown := sorted(descriptions.keys() - {*known, *event_types(given)}):
        raise ValueError(f"there is a description of {unknown} but no example. Check the names.")
    lessons = Lessons(given, infer_checked(given, known), descriptions)
    changes: list[Change] = []
    remembered: list[Record] = []
    # The zone keeps the examples' words out of the string store, which is saved.
    with nlp.memory_zone():
        for learner in learners:
            changes.append(learner.teach(lessons, remembered))
            remembered = [*remembered, *changes[-1].memory]
    report = _apply(learners, changes)
    for learner, change in zip(learners, changes, strict=True):
        learner.component.new_labels = change.report.added or learner.component.new_labels
    if classifier := our_components(nlp).get(CLASSIFIER):
        classifier.descriptions |= descriptions
    is_assumed = any(one.is_labelled and "checked_types" not in one for one in given)
    return replace(report, assumed_checked=lessons.assumed if is_assumed else None)


def forget(nlp: Language, records: Iterable[Mapping[str, Any]]) -> Report:
    """Take back taught examples. A record with no labels takes back every version of its text."""
    learners, given = learners_of(nlp), parse_records(records)
    with nlp.memory_zone():
        changes = [learner.forget(given) for learner in learners]
    report = _apply(learners, changes)
    for component in our_components(nlp).values():
        component.new_labels = [one for one in component.new_labels if one in component.labels]
    # There was nothing to forget only if every component says so.
    notes = [one for one in report.notes if all(one in each.report.notes for each in changes)]
    return replace(report, notes=notes)


def relabel(nlp: Language, changes: Mapping[str, str | None]) -> Report:
    """Rename types. Types that get one name are merged, and those that get None are removed."""
    learners, known = learners_of(nlp), known_types(nlp)
    if unknown := [label for label in changes if label not in known]:
        raise ValueError(f"the pipeline doesn't know {unknown}. Its types are {known}.")
    sources = sources_of([*known, *(name for one in learners for name in one.mentioned)], changes)
    report = _apply(learners, [learner.relabel(sources) for learner in learners])
    for component in our_components(nlp).values():
        newest = set(component.new_labels)
        component.new_labels = [new for new, olds in sources.items() if newest.issuperset(olds)]
    if classifier := our_components(nlp).get(CLASSIFIER):
        described = classifier.descriptions
        renamed = sources_of(described, changes).items()
        classifier.descriptions = {new: described[olds[-1]] for new, olds in renamed}
    return report


def _apply(learners: Sequence[Learner], changes: Sequence[Change]) -> Report:
    for learner, change in zip(learners, changes, strict=True):
        learner.component.model, learner.component.memory = change.model, change.memory
    return joint_report([change.report for change in changes])
