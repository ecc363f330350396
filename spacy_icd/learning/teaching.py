"""Change a loaded pipeline in seconds: teach examples, take them back, and change types.

Each call builds the new state beside the old and swaps at the end, so a failure changes nothing.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from spacy.language import Language

from ..labels import check_types, infer_checked, require_labels, with_checked
from ..pipelines import find_pipe
from ..records import digest, parse_records, type_name
from ..registry import RECOMMENDER
from ..triggers.component import TriggerRecommender
from ..triggers.exemplars.lessons import Lesson, roles_of
from . import memory
from .corpus import audit
from .exemplars import with_records
from .report import Report, make_report


def teach(nlp: Language, records: Iterable[Mapping[str, Any]]) -> Report:
    """Learn new types, more examples of known ones, and corrections."""
    recommender: TriggerRecommender = find_pipe(nlp, RECOMMENDER)
    given = parse_records(records)
    before = recommender.model
    require_labels(given, "the examples")
    check_types(given, before.labels)
    assumed = infer_checked(given, before.labels)
    checked = with_checked(given, assumed)
    # The zone keeps the examples' words out of the string store, which is saved.
    with nlp.memory_zone():
        notes = audit(given, (recommender.candidates(nlp.make_doc(one.text)[:]) for one in given))
        model = with_records(nlp, recommender, given, assumed)
        sentences = memory.sentence_records(nlp, checked)
        kept = memory.corrected(recommender.memory, checked, sentences)
        kept = memory.top_up(nlp, recommender, model, kept, sentences, memory.strategies())
    is_assumed = any(one.is_labelled and "checked_types" not in one for one in given)
    report = make_report(before, model, notes, assumed if is_assumed else None)
    recommender.model, recommender.memory = model, kept
    recommender.new_labels = report.added or recommender.new_labels
    return report


def forget(nlp: Language, records: Iterable[Mapping[str, Any]]) -> Report:
    """Take back taught examples. A record with no labels takes back every version of its text."""
    recommender: TriggerRecommender = find_pipe(nlp, RECOMMENDER)
    given = parse_records(records)
    before = recommender.model
    lessons: set[Lesson] = set()
    notes = []
    with nlp.memory_zone():
        for record in given:
            versions = list(before.exemplars.texts.get(digest(record.text), ()))
            if record.is_labelled or record.rejected:
                roles = roles_of(record, recommender.candidates(nlp.make_doc(record.text)[:]))
                versions = [lesson for lesson in versions if lesson.roles == roles]
            if not versions:
                notes.append(f"{record.origin}: nothing to forget, since it was not taught so")
            lessons.update(versions)
    model = replace(before, exemplars=before.exemplars.without_lessons(lessons))
    report = make_report(before, model, notes)
    gone = {digest(record.text) for record in given}
    recommender.model = model
    recommender.memory = [
        one for one in recommender.memory if gone.isdisjoint([one[memory.SOURCE], digest(one.text)])
    ]
    recommender.new_labels = [label for label in recommender.new_labels if label in model.labels]
    return report


def relabel(nlp: Language, changes: Mapping[str, str | None]) -> Report:
    """Rename types. Types that get one name are merged, and those that get None are removed."""
    recommender: TriggerRecommender = find_pipe(nlp, RECOMMENDER)
    before = recommender.model
    if unknown := [label for label in changes if label not in before.labels]:
        raise ValueError(f"the pipeline doesn't know {unknown}. Its types are {before.labels}.")
    names = {old: None if new is None else type_name(new) for old, new in changes.items()}
    sources: dict[str, list[str]] = {}
    for old in dict.fromkeys([*before.labels, *before.says, *before.exemplars.mentioned]):
        if (new := names.get(old, old)) is not None:
            sources.setdefault(new, []).append(old)
    model = before.relabelled(sources)
    kept = memory.relabelled(recommender.memory, sources, recommender.settings.memory_size)
    report = make_report(before, model, [])
    recommender.model, recommender.memory = model, kept
    newest = set(recommender.new_labels)
    recommender.new_labels = [new for new, olds in sources.items() if newest.issuperset(olds)]
    return report
