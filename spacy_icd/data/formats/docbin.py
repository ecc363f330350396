"""spaCy's DocBin, with the triggers in `doc.spans["events"]`."""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..docs import from_doc, to_doc
from ..records import Record
from .source import Source

_HAN = re.compile("[\u4e00-\u9fff]")


def read(source: Source) -> Iterator[Record]:
    path = source.path
    try:
        docs = DocBin(store_user_data=True).from_disk(path).get_docs(Vocab())
    except ValueError, KeyError, TypeError, zlib.error:
        raise ValueError(f"{path}: this is not a whole DocBin file. Save it again.") from None
    for number, doc in enumerate(docs, 1):
        record = from_doc(doc, f"{path}: document {number}")
        yield record if record.is_labelled else record.changed(**_other_spans(doc))


def write(records: Iterable[Record], path: Path) -> None:
    docs = (to_doc(record, _tokenize(record.text)) for record in records)
    DocBin(docs=docs, store_user_data=True).to_disk(path)


def _other_spans(doc: Doc) -> dict[str, list[list[int | str]]]:
    """Spans kept elsewhere pass through, so that a search for labels can say where they are."""
    groups = {"doc.ents": doc.ents} | {f"doc.spans[{key!r}]": doc.spans[key] for key in doc.spans}
    return {
        key: [[span.start_char, span.end_char, span.label_] for span in spans]
        for key, spans in groups.items()
        if spans
    }


def _tokenize(text: str) -> Doc:
    # Training reads only the text and offsets, and tokenizes them for its own language.
    return _blank("zh" if _HAN.search(text) else "xx").make_doc(text)


@cache
def _blank(lang: str) -> Language:
    return spacy.blank(lang)
