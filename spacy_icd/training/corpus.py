"""Records as spaCy's training examples."""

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
