"""Our own records, one JSON object a line."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ..records import Record
from .files import json_objects, write_json_lines


def read(path: Path) -> Iterator[Record]:
    return (Record.parse(data, origin) for origin, data in json_objects(path))


def write(records: Iterable[Record], path: Path) -> None:
    write_json_lines(records, path)
