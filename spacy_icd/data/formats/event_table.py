"""A CSV for spreadsheets, with a row for each event and its sentence."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..records import Record
from .files import open_file

COLUMNS = ("record", "id", "type", "trigger", "start", "end", "score", "sentence")


def write(records: Iterable[Record], path: Path) -> None:
    # Excel takes a file for UTF-8 only if it starts with a byte order mark.
    with open_file(path, "wt", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file)
        table.writerow(COLUMNS)
        for number, record in enumerate(records, 1):
            for event in record.get("events", ()):
                row = {**event, "record": number, "id": record.get("id")}
                row["sentence"] = _sentence(record.text, event.get("sentence"))
                table.writerow(_inert(row.get(column)) for column in COLUMNS)


def _sentence(text: str, offsets: Any) -> str:
    return text[offsets.get("start") : offsets.get("end")] if isinstance(offsets, dict) else text


def plain(cell: str) -> str:
    """A cell as it was before it was made inert."""
    return cell[1:] if _inert(cell[1:]) == cell else cell


def _inert(cell: Any) -> Any:
    """Keep a spreadsheet from running text as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
