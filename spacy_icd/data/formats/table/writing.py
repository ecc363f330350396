"""Tables as CSV, as a workbook and as Parquet. In each, text stays text."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path
from typing import Any

from ...records import STATUSES, Record
from ..decoding import open_file
from ..extras import TYPES, is_predicted, packed
from ..files import without
from ..notes import Notes
from .columns import COLUMNS, REST, Row, Table, cell_of, collected
from .events import Layout, event_rows, trigger_cells

UNLABELLED = "unlabelled"
# Excel's limits.
MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")
_PARQUET_ROWS = 20_000


def write(
    records: Iterable[Record], path: Path, format: str, layout: Layout | None, notes: Notes
) -> None:
    """The table of events or, of a record that `is_whole`, rows that read back as the record."""
    shape = layout or Layout()

    def rows() -> Iterator[Row]:
        for number, record in enumerate(records, 1):
            if is_whole(record, format, layout):
                yield from _whole(number, record)
                continue
            if not record.get("events"):
                notes.add("Wrote no row for texts with no event", f"record {number}")
            yield from event_rows(number, record, shape)

    with collected(rows(), shape.columns, path.parent) as table:
        WRITERS[format](table, path, notes)


def is_whole(record: Record, format: str, layout: Layout | None) -> bool:
    return format == "csv" and layout is None and not is_predicted(record)


def plain(cell: str) -> str:
    """A cell as it was before it was made inert."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def is_status(column: str, cell: Any) -> bool:
    return column.lower() == "status" and str(cell).strip().lower() in STATUSES


def _whole(number: int, record: Record) -> Iterator[Row]:
    rest = without(packed(record, (*COLUMNS[:1], *COLUMNS[2:], REST, UNLABELLED)), "text", TYPES)
    shown: Row = {
        key: value
        for key, value in rest.items()
        if isinstance(value, str | int | float) and key == key.strip() and key[:1].isalnum()
        # In a column it would be read back as the events' status.
        if not is_status(key, value)
    }
    rest = {k: v for k, v in rest.items() if not (k in shown and isinstance(v, str) and v)}
    rest |= {} if record.is_labelled else {UNLABELLED: True}
    for place, event in enumerate(record.get("events") or [{}]):
        last: Row = {REST: rest} if rest and not place else {}
        yield {"record": number, **trigger_cells(event), "sentence": record.text, **shown, **last}


def _write_csv(table: Table, path: Path, notes: Notes) -> None:
    # Excel takes a file for UTF-8 only if it starts with a byte order mark.
    options = {"encoding": "utf-8-sig", "errors": "backslashreplace", "newline": ""}
    with open_file(path, "wt", **options) as file:
        writer = csv.writer(file)
        writer.writerow(map(_inert, table.columns))
        writer.writerows(map(_inert, row) for row in table.rows)


def _inert(value: Any) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else cell_of(value)


def _write_workbook(table: Table, path: Path, notes: Notes) -> None:
    from xlsxwriter import Workbook

    if len(table.columns) > MAX_COLUMNS:
        raise ValueError(f"a sheet holds {MAX_COLUMNS:,} columns at most. Write .csv or .parquet.")
    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    with Workbook(path, options) as book:
        bold = book.add_format({"bold": True})

        def add_sheet() -> Any:
            sheet = book.add_worksheet(f"events {len(book.worksheets()) + 1}".removesuffix(" 1"))
            sheet.freeze_panes(1, 0)
            for column, (name, kind) in enumerate(table.columns.items()):
                width = 70 if name == "sentence" else 18 if kind is str else 10
                sheet.set_column(column, column, width)
                sheet.write_string(0, column, name, bold)
            return sheet

        sheet, line = add_sheet(), 0
        for row in table.rows:
            if line + 1 == MAX_ROWS:
                sheet.autofilter(0, 0, line, len(row) - 1)
                sheet, line = add_sheet(), 0
                notes.add("Went on in a new sheet, since one was full", f"record {row[0]}")
            line += 1
            for column, cell in enumerate(row):
                # Only `write_string` never takes text for a formula or a link.
                put = sheet.write_string if isinstance(cell, str) else sheet.write
                if put(line, column, cell):
                    notes.add("Cut cells to Excel's 32,767 characters", f"record {row[0]}")
        sheet.autofilter(0, 0, line, len(table.columns) - 1)


def _write_parquet(table: Table, path: Path, notes: Notes) -> None:
    import pyarrow.parquet

    types = {str: "string", int: "int64", float: "float64", bool: "bool"}
    schema = pyarrow.schema({name: types[kind] for name, kind in table.columns.items()})
    with pyarrow.parquet.ParquetWriter(path, schema) as file:
        for rows in batched(table.rows, _PARQUET_ROWS, strict=False):
            file.write_table(pyarrow.table(list(zip(*rows, strict=True)), schema=schema))


WRITERS = {"csv": _write_csv, "xlsx": _write_workbook, "parquet": _write_parquet}
