"""Records as spaCy's training examples, and what of them can't be learned as it stands."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice

from spacy.language import Language
from spacy.training import Example
from spacy.util import minibatch

from ..data.docs import to_doc
from ..data.formats import read
from ..data.labels import infer_checked, with_checked
from ..data.records import Record
from ..text.tokenizing import make_doc
from ..triggers.candidates import Candidates

# Where a record came from, in its reference Doc's user data.
ORIGIN = "spacy_icd_origin"


def make_example(nlp: Language, record: Record) -> Example:
    doc = make_doc(nlp, record.text)
    reference = to_doc(record, doc)
    reference.user_data[ORIGIN] = record.origin
    return Example(doc, reference)


def read_examples(paths: Sequence[str], nlp: Language) -> Iterator[Example]:
    for path in paths:
        records = read(path)
        if len(paths) > 1:
            # Once joined, nothing would tell which file marks which types.
            records = with_checked(records, infer_checked(records, ()))
        yield from (make_example(nlp, record) for record in records)


def batch_examples(
    examples: Iterable[Example], size: int, min_batches: int
) -> Iterator[list[Example]]:
    batches = list(minibatch(examples, size))
    return islice(cycle(batches), max(len(batches), min_batches))


def audit(
    records: Iterable[Record], candidates: Iterable[Candidates], needs_triggers: bool
) -> list[str]:
    """A note on every record or trigger that is not learned exactly as it was given."""
    notes = []
    versions: dict[str, Record] = {}
    for record, own in zip(records, candidates, strict=True):
        if record.is_labelled:
            earlier, versions[record.text] = versions.get(record.text, record), record
            if not set(earlier.triggers) <= set(record.triggers):
                notes.append(
                    f"{record.origin}: repeats the text of {earlier.origin} without all its "
                    "events, and overrules it for the types that it was checked for"
                )
        if not record.is_labelled and not record.rejected:
            notes.append(f"{record.origin}: skipped, since it is unlabelled")
        notes += [
            f"{record.origin}: the {name} event is skipped, since it has no trigger"
            for name in sorted(record.unlocated_types)
            if needs_triggers
        ]
        notes += [
            f"{record.origin}: the trigger {record.text[trigger.start : trigger.end]!r}: {problem}"
            for trigger in (*record.triggers, *record.rejected)
            if (problem := own.place(trigger).problem)
        ]
    return notes
