"""Run a pipeline on records."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from spacy.language import Language

from ..data.docs import to_doc
from ..data.records import EVENT_KEYS, Record
from ..text.results import to_record
from ..text.tokenizing import make_doc
from .streaming import run_batches

# The factories that say more about the events in `doc.spans["events"]`.
DESCRIBERS = ("event_status", "event_arguments")


def predict(nlp: Language, records: Iterable[Record], ray: str | None = None) -> Iterator[Record]:
    """Each record with the pipeline's results in place of its labels, in constant memory."""
    for record, result in run_batches(nlp, _results, records, ray):
        yield Record({"text": record.text, **record.unlabelled(**result)})


def describe(nlp: Language, text: str, events: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The pipeline's status, incident and arguments for triggers that the caller supplies.

    Args:
        nlp: A pipeline. Only its `event_status` and `event_arguments` run.
        text: The text that has the triggers.
        events: Each has a `type`, and offsets or a `trigger`. Other keys are ignored.

    Returns:
        An event for each one given, in their order, as `to_record` writes it.

    Example:
        >>> describe(nlp, "Acme may hire Kim.", [{"type": "Hire", "trigger": "hire"}])[0]["status"]
        'possible'
    """
    triggers = [{key: event[key] for key in EVENT_KEYS if key in event} for event in events]
    record = Record.parse({"text": text, "events": triggers})
    if record.unlocated_types:
        raise ValueError('an event has no span to describe. Give its "trigger", or its offsets.')
    with nlp.memory_zone():
        doc = to_doc(record, make_doc(nlp, text))
        for name, pipe in nlp.pipeline:
            if nlp.get_pipe_meta(name).factory in DESCRIBERS:
                doc = pipe(doc)
        return to_record(doc)["events"]


def _results(nlp: Language, records: Sequence[Record]) -> list[dict[str, Any]]:
    with nlp.memory_zone():
        docs = nlp.pipe(make_doc(nlp, record.text) for record in records)
        return list(map(to_record, docs))
