"""Unlabelled text: one text a line, or a folder with one document a file."""

from collections.abc import Iterator

from ..records import Record
from .files import suffix_of
from .source import Source

_DOCUMENT_SUFFIXES = (".txt", ".text", ".md", "")


def read(source: Source) -> Iterator[Record]:
    return _documents(source) if source.path.is_dir() else _lines(source)


def _lines(source: Source) -> Iterator[Record]:
    for number, line in source.lines():
        # Files that were joined end to end have a byte order mark at each seam.
        if (text := line.rstrip("\r\n").lstrip("\ufeff")).strip():
            yield Record.parse({"text": text}, f"{source.path}:{number}")


def _documents(source: Source) -> Iterator[Record]:
    names = source.files()
    for name in names:
        if suffix_of(name) not in _DOCUMENT_SUFFIXES:
            raise ValueError(
                f"{source.path / name}: a folder is read as plain-text documents (.txt or .md), "
                "and this is not one. Save it as one, move it out, or name a file instead."
            )
    for name in names:
        file = source.at(source.path / name)
        yield Record.parse({"id": name.as_posix(), "text": file.text()}, str(file.path))
