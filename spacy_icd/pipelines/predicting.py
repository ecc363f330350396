"""Run a pipeline on records."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from spacy.language import Language

from ..data.records import Record
from ..text.results import to_record
from ..text.tokenizing import make_doc
from .streaming import run_batches


def predict(nlp: Language, records: Iterable[Record], ray: str | None = None) -> Iterator[Record]:
    """Each record with the pipeline's results in place of its labels, in constant memory."""
    for record, result in run_batches(nlp, _results, records, ray):
        yield Record({"text": record.text, **record.unlabelled(**result)})


def _results(nlp: Language, records: Sequence[Record]) -> list[dict[str, Any]]:
    with nlp.memory_zone():
        docs = nlp.pipe(make_doc(nlp, record.text) for record in records)
        return list(map(to_record, docs))
