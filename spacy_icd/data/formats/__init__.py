"""Annotation files: which format a file has, and reading and writing records in each."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ..records import Record
from .definitions import read_definitions
from .notes import Notes
from .reading import READERS, Input
from .table import Layout, table_rows
from .writing import WRITERS, output_format, write

__all__ = [
    "READERS",
    "WRITERS",
    "Input",
    "Layout",
    "Notes",
    "output_format",
    "read",
    "read_definitions",
    "stream",
    "table_rows",
    "write",
]


def read(
    path: str | Path,
    format: str | None = None,
    *,
    encoding: str | None = None,
    text_column: str | None = None,
    event_labels: Collection[str] = (),
    label_config: str | Path | None = None,
    empty_is_negative: bool = False,
    texts_only: bool = False,
) -> list[Record]:
    """Read and check a file of records. Bad data raises ValueError with file, line and remedy.

    Whatever was skipped, joined or guessed is a warning of the logger "spacy_icd".

    Args:
        path: A file, or a folder of documents.
        format: Such as "doccano", where the file doesn't tell.
        encoding: Such as "big5", where it shouldn't be guessed.
        text_column: The column or key of the text; in a table with no header, its number from 1.
        event_labels: The labels that are events or, in Label Studio, their control.
        label_config: A file with the labelling config of a Label Studio export.
        empty_is_negative: Whether a text that a tool gives with no span has no event.
        texts_only: Whether columns such as "type" only pass through.

    Example:
        records = spacy_icd.read("labelled.xlsx", text_column="body")
    """
    return list(
        stream(
            path,
            format,
            encoding=encoding,
            text_column=text_column and str(text_column),
            event_labels=[event_labels] if isinstance(event_labels, str) else event_labels,
            label_config=label_config,
            empty_is_negative=empty_is_negative,
            texts_only=texts_only,
        )
    )


def stream(path: str | Path, format: str | None = None, **options: Any) -> Iterator[Record]:
    """As `read`, but one record at a time."""
    yield from (file := Input(path, format, **options))
    file.notes.log()
