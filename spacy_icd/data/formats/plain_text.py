"""Unlabelled text: one text a line, or a folder with one document a file."""

from collections.abc import Iterator
from pathlib import Path

from ..records import Record
from .files import document_text, lines, suffix_of, visible_files

_DOCUMENT_SUFFIXES = (".txt", ".text", ".md", "")


def read(path: Path) -> Iterator[Record]:
    return _documents(path) if path.is_dir() else _lines(path)


def _lines(path: Path) -> Iterator[Record]:
    for number, line in lines(path):
        if line.strip():
            yield Record.parse({"text": line.removesuffix("\n")}, f"{path}:{number}")


def _documents(folder: Path) -> Iterator[Record]:
    visible = visible_files(folder)
    for name in visible:
        if suffix_of(name) not in _DOCUMENT_SUFFIXES:
            raise ValueError(
                f"{folder / name}: a folder is read as plain-text documents (.txt or .md), and "
                "this is not one. Move it out, or name one file instead of the folder."
            )
    for name in visible:
        yield Record.parse(
            {"id": name.as_posix(), "text": document_text(folder / name)}, str(folder / name)
        )
