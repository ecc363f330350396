"""Notes on records that are not learned exactly as they were given."""

from collections.abc import Iterator, Sequence

from spacy.language import Language

from ..components.names import ARGUMENTS, RECOMMENDER
from ..components.reader import Reader
from ..data.records import Record
from ..pipelines import needs_triggers, our_components


def audit(nlp: Language, records: Sequence[Record], reader: Reader) -> list[str]:
    components = our_components(nlp)
    own = (note for component in components.values() for note in component.audit(records, reader))
    notes = [*own, *audit_records(records, needs_triggers(components))]
    argued = (r for r in records for event in r.get("events", ()) if event.get("arguments"))
    if RECOMMENDER in components and ARGUMENTS not in components and (first := next(argued, None)):
        notes.append(
            f"{first.origin}: arguments are kept, but the pipeline has no {ARGUMENTS} to learn "
            f"them. Add it with spacy_icd.add_to(nlp), or with --components {ARGUMENTS}."
        )
    return notes


def audit_records(records: Sequence[Record], needs_triggers: bool) -> Iterator[str]:
    latest: dict[str, Record] = {}
    for record in records:
        if record.is_labelled:
            earlier, latest[record.text] = latest.get(record.text, record), record
            if not set(earlier.triggers) <= set(record.triggers):
                yield (
                    f"{record.origin}: repeats the text of {earlier.origin} without all its "
                    "events, and overrules it for the types that it was checked for"
                )
        elif not record.rejected:
            yield f"{record.origin}: skipped, since it is unlabelled"
        for name in sorted(record.unlocated_types) if needs_triggers else ():
            yield f"{record.origin}: the {name} event has no trigger, so only its text is kept"
    if guessed := [record for record in records if _is_predicted(record)]:
        yield (
            f"{guessed[0].origin}: {len(guessed)} of the records have a pipeline's scores, so they "
            "look like predictions. They were learned as true: forget any that nobody reviewed."
        )


def _is_predicted(record: Record) -> bool:
    return "suggestions" in record or any("score" in event for event in record.get("events", ()))
