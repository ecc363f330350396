"""Records from a table: a text in each row and, if it has a type column, an event too."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...records import EVENT_KEYS, Record, Refusal, whole
from ...validation import occurrences
from ..extras import unpacked
from ..files import layout, spare_name, uninterpreted, without
from ..offsets import UNIT_KEY, Event, distinct, located, marked
from ..source import Source
from .columns import COLUMNS, REST, cell_of
from .header import Header, filled, meanings_of, plain_name
from .sheets import Row, Sheet, sheets
from .writing import UNLABELLED, is_status, plain

_EMPTY = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")


def read(source: Source) -> Iterator[Record]:
    for sheet in sheets(source):
        if set(map(plain_name, sheet.header.names)) >= {*COLUMNS} and not source.text_column:
            yield from _our_records(source, sheet)
        elif source.texts_only or not sheet.header.meanings.keys() & {"type", "trigger"}:
            yield from _texts(source, sheet)
        else:
            yield from _labelled(source, sheet)


def _texts(source: Source, sheet: Sheet) -> Iterator[Record]:
    meanings = {key: at for key, at in sheet.header.meanings.items() if key in ("text", "id")}
    for origin, row in _rows(source, sheet.header._replace(meanings=meanings), sheet.rows):
        # Parquet can hold whole records.
        is_record = isinstance(row.get("events"), list) and not source.texts_only
        yield Record.parse(row if is_record else uninterpreted(row), origin)


def _labelled(source: Source, sheet: Sheet) -> Iterator[Record]:
    if "type" not in sheet.header.meanings:
        raise ValueError(
            f"{source.path}: the columns are {sheet.header.names}. "
            'Put the types of triggers under "type".'
        )
    records: dict[str, Record] = {}
    for origin, row in _rows(source, sheet.header, sheet.rows):
        with layout(origin, "a table"):
            data = uninterpreted(without(row, *EVENT_KEYS, UNIT_KEY, "checked_types"))
            data["events"] = _events(row)
            if data["events"]:
                data["events"][0] |= _taken_status(data)
            if checked := row.get("checked_types"):
                names = checked if isinstance(checked, list) else re.split("[,;|]", checked)
                data["checked_types"] = [name for name in names if name.strip()]
        record = Record.parse(data, origin)
        if (first := records.setdefault(record.text, record)) is not record:
            source.notes.add("Joined rows to an earlier one with the same text", origin)
            first.update(record | first, events=distinct(first["events"] + record["events"]))
    yield from records.values()


def _rows(source: Source, header: Header, rows: Iterator[Row]) -> Iterator[tuple[str, dict]]:
    """The filled cells of each row that has a text, under our names where they have one."""
    ours = {place: key for key, place in header.meanings.items()}
    keys = [
        ours.get(place)
        or (spare_name(name, header.names) if name.lower() in header.meanings else name)
        for place, name in enumerate(header.names)
    ]
    headings = meanings_of(header.names, source.text_column)
    for origin, cells in rows:
        if not filled(cells):
            continue
        if filled(cells[len(keys) :]):
            raise ValueError(
                f"{origin}: the row has more cells than the header. "
                "Put a text that holds the separator in double quotes."
            )
        row = {key: cell for key, cell in zip(keys, cells, strict=False) if filled([cell])}
        text = str(row.get("text", ""))
        if len(text) < 50 and headings and meanings_of(cells, source.text_column) == headings:
            source.notes.add("Skipped rows that repeat the header", origin)
        elif text:
            yield origin, row | {"text": text}
        elif "trigger" in header.meanings and _value(row, "trigger"):
            raise ValueError(
                f"{origin}: the row has a trigger but no text. Repeat the text in each of its rows."
            )
        else:
            source.notes.add("Skipped rows with no text", origin)


def _events(row: dict[str, Any]) -> list[Event]:
    name, word, start, end = (_value(row, key) for key in ("type", "trigger", "start", "end"))
    # Beside a trigger "NA" is a type, and beside a type it is a trigger if the text has that word.
    if word or start or end:
        if not (name := str(row.get("type", "")).strip()):
            raise Refusal("the row has a trigger but no type. Add the type.")
    elif not name:
        return []
    if not word and (cell := str(row.get("trigger", "")).strip()) in row["text"].split():
        word = cell
    if start is None and end is None:
        return [{"type": name, "trigger": word}]
    if word and end is None:
        end = str(whole(start) + len(word))
    return located(row["text"], [marked(name, start, end, word)], _value(row, UNIT_KEY))


def _taken_status(row: dict[str, Any]) -> Event:
    """A status that is none of ours stays in the row, and passes through."""
    key = next((key for key in row if is_status(key, row[key])), None)
    return {"status": row.pop(key)} if key else {}


def _value(row: dict[str, Any], key: str) -> str | None:
    """A cell, unless it is a way of writing "nothing"."""
    if isinstance(cell := row.get(key, ""), list | dict):
        raise Refusal(f"the {key} is {cell!r:.40}. Give each event a row of its own.")
    return None if (cell := str(cell).strip()).lower() in _EMPTY else cell


def _our_records(source: Source, sheet: Sheet) -> Iterator[Record]:
    """The table that we write, whose rows people may have sorted or changed."""
    for text, rows in _our_groups(source, sheet):
        columns: dict[str, Any] = {}
        events = []
        for origin, row in rows:
            status = _taken_status(row)
            columns |= without(row, "record", *COLUMNS[2:])
            if "trigger" in row and "type" not in row:
                raise ValueError(f"{origin}: the row has a trigger but no type. Add the type.")
            with layout(origin, "a table"):
                events += [_our_event(row, text) | status] if "type" in row else []
        with layout(origin := rows[0][0], "a table"):
            rest = json.loads(columns.pop(REST, "{}"))
            # A cell has lost its type, and the rest knows it, unless the cell was changed.
            changed = {k: cell for k, cell in columns.items() if cell != cell_of(rest.get(k))}
            is_labelled = not source.texts_only and (events or not rest.get(UNLABELLED))
            data = {"text": text, **without(rest, UNLABELLED), **uninterpreted(changed)}
            record = unpacked(data, events if is_labelled else None)
        yield Record.parse(record, origin)


def _our_groups(source: Source, sheet: Sheet) -> list[tuple[str, list[tuple[str, dict[str, str]]]]]:
    """Each record's text and rows. One added without a number joins the record with its text."""
    ours = (*COLUMNS, REST)
    names = [plain_name(n) if plain_name(n) in ours else n for n in sheet.header.names]
    rows, numbers = [], {}
    for origin, cells in sheet.rows:
        pairs = zip(names, cells, strict=False)
        row = {name: plain(str(cell)) for name, cell in pairs if cell not in ("", None)}
        text, cell = row.get("sentence", ""), row.get("record", "").strip()
        if cell.isdecimal():
            numbers[text] = int(cell[:18])
            rows.append((numbers[text], text, origin, row))
        elif text.strip():
            rows.append((0, text, origin, row))
        elif filled(cells):
            source.notes.add("Skipped rows with no text", origin)
    groups = defaultdict(list)
    for number, text, origin, row in rows:
        groups[number or numbers.get(text), text].append((origin, row))
    return [(text, own) for (_, text), own in groups.items()]


def _our_event(row: dict[str, str], text: str) -> Event:
    event: Event = {"type": row["type"].strip()}
    if "score" in row:
        event["score"] = float(row["score"].replace(",", "."))
    word, offsets = row.get("trigger"), {e: whole(row[e]) for e in ("start", "end") if e in row}
    # A spreadsheet saves "1,500" as 1500, and a predicted row's offsets are not its sentence's.
    if not word or (word[0].isdigit() and word not in text and "score" not in row):
        return event | offsets
    if "start" in offsets and text.startswith(word, offsets["start"]):
        found = [(offsets["start"], offsets["start"] + len(word))]
    else:
        found = occurrences(word, text)
    span = {"start": found[0][0], "end": found[0][1]} if len(found) == 1 else {}
    return event | {"trigger": word} | span
