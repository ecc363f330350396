"""A file of types' names and definitions: lines, a table of two columns, or JSON."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ..types import parse_definitions
from .files import suffix_of
from .json_values import json_objects
from .source import Source
from .table.sheets import WORKBOOKS, sheets

_NAME_KEYS = ("type", "name", "label", "event type", "event_type", "类型", "事件类型", "名称")
_DEFINITION_KEYS = ("definition", "description", "定义", "描述", "说明")
# A colon with one word right after it is part of a name, as in "Life:Die".
_SEPARATOR = re.compile(r"\t|：|:(?![!-~]+(?:$|[:\t：]))")
_MAX_NAME_WORDS = 5

# Where it stands, its name and its definition.
type Entry = tuple[str, Any, Any]


def read_definitions(path: Path, encoding: str | None = None) -> dict[str, str]:
    """Each definition by its type's name. A name alone has an empty one."""
    source, suffix = Source(path, encoding), suffix_of(path)
    is_table = suffix in (".csv", ".tsv", ".parquet", *WORKBOOKS)
    read = _from_json if suffix in (".json", ".jsonl") else _from_table if is_table else _from_lines
    found: dict[str, str] = {}
    for origin, *given in read(source):
        [(name, definition)] = parse_definitions([tuple(given)], origin).items()
        if found.setdefault(name, definition) != definition:
            raise ValueError(f"{origin}: {name!r} has another definition above. Keep one.")
    if not found:
        raise ValueError(f"{source.path}: there are no types. Write lines like 'Name: definition'.")
    source.notes.log()
    return found


def _from_lines(source: Source) -> Iterator[Entry]:
    for number, line in source.lines():
        if line.strip() and not line.startswith("#"):
            name, *definition = _SEPARATOR.split(line.strip(), maxsplit=1)
            if not definition and (
                len(name.split()) > _MAX_NAME_WORDS or re.search(" [-–—=] |[，。]", name)
            ):
                raise ValueError(
                    f"{source.path}:{number}: the line has no colon, and {name!r:.60} doesn't "
                    "look like a name. Write it as 'Name: definition'."
                )
            yield f"{source.path}:{number}", name, "".join(definition)


def _from_table(source: Source) -> Iterator[Entry]:
    # With a column's number, the first row comes as a row, since a header is optional here.
    for sheet in sheets(replace(source.quiet(), text_column="1")):
        header = None
        for origin, row in sheet.rows:
            cells = ["" if cell is None else str(cell).strip() for cell in row]
            if not any(cells):
                continue
            if header is None:
                header = cells if {*map(str.lower, cells)} & {*_NAME_KEYS} else []
                if header:
                    continue
            if any(cells[max(2, len(header)) :]):
                raise ValueError(
                    f"{origin}: there are cells after the name and the definition. Put a "
                    "definition with commas in quotes, or add the headings type and definition."
                )
            # Two columns need no heading for the definitions.
            is_in_order = not header or (not header[2:] and header[0].lower() in _NAME_KEYS)
            name, definition = [*cells, ""][:2]
            yield (
                (origin, name, definition)
                if is_in_order
                else _entry(origin, dict(zip_longest(header, cells[: len(header)])))
            )


def _from_json(source: Source) -> Iterator[Entry]:
    for origin, value in json_objects(source):
        if not isinstance(value, Mapping):
            yield origin, value, ""
        elif value.keys() & {*_NAME_KEYS, "text"}:
            yield _entry(origin, value)
        else:
            yield from ((str(source.path), *pair) for pair in value.items())


def _entry(origin: str, fields: Mapping[str, Any]) -> Entry:
    lowered = {key.lower(): value for key, value in fields.items()}
    name, definition = (
        next((lowered[key] for key in keys if key in lowered), None)
        for keys in (_NAME_KEYS, _DEFINITION_KEYS)
    )
    if name is None or (len(fields) > 1 and lowered.keys().isdisjoint(_DEFINITION_KEYS)):
        raise ValueError(
            f'{origin}: expected "type" and "definition", and found {list(fields)}. Rename them.'
        )
    return origin, name, definition
