"""A CSV for spreadsheets, with a row for each event and its text."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from ...records import RECORD_KEYS, Record
from ..decoding import open_file
from ..extras import TYPES, is_predicted, packed
from ..files import spare_name, to_json, without

COLUMNS = ("record", "id", "type", "trigger", "start", "end", "score", "sentence")
# The last column: as JSON, what the others can't say of a record.
REST, UNLABELLED = "rest_of_record", "unlabelled"
_RESULTS = (*RECORD_KEYS, "suggestions", "cats", "novelty")
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def write(records: Iterable[Record], path: Path) -> None:
    columns = dict.fromkeys(COLUMNS)
    # The header comes first, but is known only once every record has been seen.
    with TemporaryFile("w+", dir=path.parent) as rows:
        for number, record in enumerate(records, 1):
            for row in _report(record) if is_predicted(record) else _whole(record):
                columns |= dict.fromkeys(row)
                print(json.dumps({"record": number} | row), file=rows)
        rows.seek(0)
        # Excel takes a file for UTF-8 only if it starts with a byte order mark.
        options = {"encoding": "utf-8-sig", "errors": "backslashreplace", "newline": ""}
        with open_file(path, "wt", **options) as file:
            table, names = csv.writer(file), sorted(columns, key=lambda name: name == REST)
            table.writerow(map(_inert, names))
            table.writerows([_inert(row.get(n)) for n in names] for row in map(json.loads, rows))


def cell_of(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else to_json(value)


def plain(cell: str) -> str:
    """A cell as it was before it was made inert."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _report(record: Record) -> Iterator[dict[str, Any]]:
    """Predicted events, each with only its sentence, and the input's other columns."""
    others = {
        spare_name(key, record) if key in (*COLUMNS, REST) and key != "id" else key: value
        for key, value in without(record, *_RESULTS).items()
    }
    for event in record["events"]:
        bounds = event.get("sentence") or {}
        sentence = record.text[bounds.get("start") : bounds.get("end")]
        yield _event_cells(event) | {"sentence": sentence} | others


def _whole(record: Record) -> Iterator[dict[str, Any]]:
    rest = without(packed(record, (*COLUMNS[:1], *COLUMNS[2:], REST, UNLABELLED)), "text", TYPES)
    shown = {
        key: value
        for key, value in rest.items()
        if isinstance(value, str | int | float) and key == key.strip() and key[:1].isalnum()
    }
    rest = {k: v for k, v in rest.items() if not (k in shown and isinstance(v, str) and v)}
    rest |= {} if record.is_labelled else {UNLABELLED: True}
    for number, event in enumerate(record.get("events") or [{}]):
        last = {REST: rest} if rest and not number else {}
        yield _event_cells(event) | {"sentence": record.text} | shown | last


def _event_cells(event: dict[str, Any]) -> dict[str, Any]:
    return {key: event[key] for key in COLUMNS[2:-1] if key in event}


def _inert(value: Any) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else cell_of(value)
