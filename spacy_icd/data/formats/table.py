"""CSV and TSV as people keep them in spreadsheets: a row for each event, with its text."""

import csv
import re
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

from ..records import EVENT_KEYS, Record, Refusal, whole
from . import event_table
from .files import MAX_LINE_LENGTH, layout, lines, without
from .offsets import UNIT_KEY, Event, distinct, located, marked

_HEADER_LINES = 50
_NO_SEPARATOR = "\x1f"
# Each column's names, of which the first that a table has is taken.
_NAMES = {
    "text": ("text", "sentence", "文本", "句子"),
    "type": ("event_type", "type", "事件类型", "类型"),
    "trigger": ("trigger", "trigger_word", "触发词"),
    "start": ("start", "start_offset"),
    "end": ("end", "end_offset"),
    UNIT_KEY: (UNIT_KEY,),
    "checked_types": ("checked_types",),
    "id": ("id",),
}
_EMPTY = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")


class _Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]
    columns: list[str]


def read(path: Path) -> Iterator[Record]:
    header = _header(path)
    rows = _rows(path, header)
    if "type" not in header.columns:
        yield from (Record.parse(row, origin) for origin, row in rows)
        return
    records: dict[str, Record] = {}
    for origin, row in rows:
        with layout(origin, "a table"):
            data = _to_record(row)
        record = Record.parse(data, origin)
        first = records.setdefault(record.text, record)
        first.update(record | first, events=distinct(first["events"] + record["events"]))
    yield from records.values()


def _header(path: Path) -> _Header:
    """The line and separator that give most of our columns, since a title may come first."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    top = list(islice(lines(path), _HEADER_LINES))
    candidates = []
    for (number, line), separator in product(top, ",\t;|"):
        cells = next(csv.reader([line], delimiter=separator), [])
        if "text" in (columns := _columns(cells)):
            used = separator if len(cells) > 1 else _NO_SEPARATOR
            candidates.append(_Header(number, used, cells, columns))
    if not candidates:
        raise ValueError(
            f'{path}: no header has a "text" column. Add the header text,type,trigger, or name '
            "the file's format with --from."
        )
    header = max(candidates, key=lambda one: len(_NAMES.keys() & one.columns))
    named = list(filter(None, header.columns))
    if len(set(named)) < len(named) or ("trigger" in named and "type" not in named):
        raise ValueError(
            f"{path}:{header.line}: the columns are {named}. "
            'Name each once, and put the types of triggers under "type".'
        )
    return header


def _columns(cells: list[str]) -> list[str]:
    cells = [cell.strip().strip('"\ufeff') for cell in cells]
    plain = [re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells]
    ours = {next((n for n in names if n in plain), None): key for key, names in _NAMES.items()}
    if "trigger" in ours.values() and "type" not in ours.values():
        ours["label"] = "type"
    return [ours.get(name, cell) for name, cell in zip(plain, cells, strict=True)]


def _rows(path: Path, header: _Header) -> Iterator[tuple[str, dict[str, Any]]]:
    for origin, cells in _cells(path, header, _quoting(path, header)):
        if not "".join(cells).strip() or _columns(cells) == header.columns:
            continue
        if "".join(cells[len(header.columns) :]).strip():
            raise ValueError(
                f"{origin}: the row has more cells than the header. "
                f"Put a text that holds {header.separator!r} in double quotes."
            )
        row = {
            k: cell for k, cell in zip(header.columns, cells, strict=False) if k and cell.strip()
        }
        if "text" not in row:
            raise ValueError(f"{origin}: the row has no text. Repeat the text in each of its rows.")
        yield origin, _from_report(row) if tuple(header.cells) == event_table.COLUMNS else row


def _quoting(path: Path, header: _Header) -> Any:
    """Scripts write tabs and single columns without quoting, so a quote there may be text."""
    if header.separator in ("\t", _NO_SEPARATOR):
        try:
            for _ in _cells(path, header, csv.QUOTE_MINIMAL):
                pass
        except ValueError:
            return csv.QUOTE_NONE
    return csv.QUOTE_MINIMAL


def _cells(path: Path, header: _Header, quoting: Any) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(
        (line for number, line in lines(path, newline="") if number > header.line),
        delimiter=header.separator,
        quoting=quoting,
        skipinitialspace=any(cell.startswith(" ") for cell in header.cells[1:]),
        strict=True,
    )
    origin = f"{path}:{header.line + 1}"
    try:
        for cells in reader:
            yield origin, cells
            origin = f"{path}:{header.line + reader.line_num + 1}"
    except csv.Error as error:
        raise ValueError(
            f'{origin}: the quotes are broken ({error}). Close them, and write " in a cell as "".'
        ) from None


def _from_report(row: dict[str, str]) -> dict[str, str]:
    """A row of the table that we write, whose offsets count from the start of the whole text."""
    row = {key: event_table.plain(cell) for key, cell in without(row, "record", "score").items()}
    start = row.get("start", "")
    fits = start.isdecimal() and row["text"].startswith(row.get("trigger", ""), int(start[:18]))
    return row if fits else without(row, "start", "end")


def _to_record(row: dict[str, str]) -> dict[str, Any]:
    record = without(row, *EVENT_KEYS, UNIT_KEY) | {"events": _events(row)}
    if "checked_types" in row:
        record["checked_types"] = re.split("[,;|]", row["checked_types"].strip(",;| "))
    return record


def _events(row: dict[str, str]) -> list[Event]:
    name, word, start, end = (_value(row, key) for key in ("type", "trigger", "start", "end"))
    if name is None:
        if word or start or end:
            raise Refusal("the row has a trigger but no type. Add the type.")
        return []
    if start is None and end is None:
        return [{"type": name, "trigger": word}]
    if word and end is None:
        end = str(whole(start) + len(word))
    return located(row["text"], [marked(name, start, end, word)], _value(row, UNIT_KEY))


def _value(row: dict[str, str], key: str) -> str | None:
    """A cell, unless it is a way of writing "nothing"."""
    cell = row.get(key, "").strip()
    is_trigger = key == "trigger" and cell and cell in row["text"] and _value(row, "type")
    return cell if is_trigger or cell.lower() not in _EMPTY else None
