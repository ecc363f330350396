"""Our own records, one JSON object a line."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..records import Record
from .files import spare_name, uninterpreted, without, write_json_lines
from .json_values import json_objects
from .source import Source


def read(source: Source) -> Iterator[Record]:
    for origin, data in json_objects(source):
        # Data frames write a missing value as null.
        is_blank = isinstance(data, dict) and data.get(source.text_column or "text", "") is None
        if is_blank and not data.get("events"):
            source.notes.add("Skipped records whose text is null", origin)
        else:
            yield _to_record(data, origin, source)


def write(records: Iterable[Record], path: Path) -> None:
    write_json_lines(records, path)


def _to_record(data: object, origin: str, source: Source) -> Record:
    if not isinstance(data, dict):
        return Record.parse(data, origin)
    if (key := source.text_column or "text") != "text":
        other = {spare_name("text", data): data["text"]} if "text" in data else {}
        data = {"text": data.get(key), **other, **without(data, key, "text")}
    if not any(name.strip().lower() == "text" and data[name] is not None for name in data):
        raise ValueError(
            f'{origin}: "{key}" is missing (keys: {list(data)}). Add the text, or name its key '
            "with --text-column."
        )
    if source.texts_only:
        with suppress(ValueError):
            return Record.parse(data, origin)
        data = uninterpreted(data)
    return Record.parse(data, origin)
