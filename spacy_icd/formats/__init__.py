"""Annotation files: which format a file has, and reading and writing records in each."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path

from ..records import Record
from ..storage import replacing
from . import docbin, duee, event_table, fewfc, jsonl, phee, plain_text
from .files import json_objects, suffix_of

Reader = Callable[[Path], Iterator[Record]]
Writer = Callable[[Iterable[Record], Path], None]

READERS: dict[str, Reader] = {
    "jsonl": jsonl.read,
    "docbin": docbin.read,
    "duee": duee.read,
    "fewfc": fewfc.read,
    "phee": phee.read,
    "text": plain_text.read,
}
WRITERS: dict[str, Writer] = {
    "jsonl": jsonl.write,
    "docbin": docbin.write,
    "duee": duee.write,
    "fewfc": fewfc.write,
    "csv": event_table.write,
}
_BY_SUFFIX = {".spacy": "docbin", ".txt": "text", ".csv": "csv"}
_JSON_SUFFIXES = (".jsonl", ".json", ".ndjson")
# A key that only one JSON format has at the top of an object.
_BY_KEY = {"events": "jsonl", "event_list": "duee", "content": "fewfc", "context": "phee"}


def read(path: str | Path, format: str | None = None) -> list[Record]:
    """Read and check a file of records. Bad data raises ValueError with file, line and remedy."""
    return list(stream(path, format))


def stream(path: str | Path, format: str | None = None) -> Iterator[Record]:
    path = Path(path)
    if not path.exists():
        raise ValueError(f"{path}: there is no such file. Check the path.")
    if not (path.is_file() or path.is_dir()):
        raise ValueError(f"{path}: a pipe or device can't be read twice. Save it to a file.")
    return _choose(READERS, format or _format_of(path), path, "read")(path)


def write(records: Iterable[Record], path: Path, format: str | None = None) -> int:
    """Write a whole file or, on any error, leave what was there. Returns the number of records."""
    suffix = suffix_of(path)
    format = format or ("jsonl" if suffix in _JSON_SUFFIXES else _BY_SUFFIX.get(suffix, suffix))
    writer = _choose(WRITERS, format, path, "write")
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file to write.")
    counter = count()
    with replacing(path) as draft:
        writer((record for record, _ in zip(records, counter, strict=False)), draft)
    return next(counter)


def _choose(table: dict[str, Callable], format: str, path: Path, verb: str) -> Callable:
    if format.lower() not in table:
        raise ValueError(
            f"{path}: can't {verb} the format {format!r}. Name one of: {', '.join(table)}."
        )
    return table[format.lower()]


def _format_of(path: Path) -> str:
    suffix = suffix_of(path)
    if path.is_dir():
        return "text"
    if suffix not in _JSON_SUFFIXES:
        return _BY_SUFFIX.get(suffix, suffix)
    # Unlabelled objects look alike in several formats, so the first telling one decides.
    for _, data in json_objects(path):
        keys = {key.strip().lower() for key in data} if isinstance(data, dict) else set()
        for key, format in _BY_KEY.items():
            if key in keys and ("text" in keys) == (format in ("jsonl", "duee")):
                return format
    return "jsonl"
