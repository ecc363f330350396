"""The header and rows of each kind of table file."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, starmap
from typing import Any, NamedTuple

from ..files import suffix_of
from ..source import MAX_LINE_LENGTH, Source
from .header import TOP_ROWS, Header, filled, find_header, first_row

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_SEPARATORS, _NO_SEPARATOR = "\t,;|", "\x1f"
_ROW_START = re.compile(r"\n\S+\t")


class Row(NamedTuple):
    origin: str
    cells: Sequence[Any]


class Sheet(NamedTuple):
    header: Header
    rows: Iterator[Row]


def sheets(source: Source) -> Iterator[Sheet]:
    if suffix_of(source.path) in WORKBOOKS:
        yield from _workbook(source)
    else:
        yield _parquet(source) if suffix_of(source.path) == ".parquet" else _delimited(source)


def is_table(source: Source) -> bool:
    """Whether a text file is what spreadsheets save as "Unicode Text" or "Tab delimited"."""
    lines = _top_lines(source)
    top = _split(lines, "\t")
    if source.text_column or ((header := find_header(top, None)) and len(header.names) > 1):
        return True
    # Tabs in every row, or a lone heading above the texts.
    rows = list(filter(filled, csv.reader(lines, delimiter="\t")))
    is_tabbed = len(rows) > 1 and min(map(len, rows)) > 1 and filled(first_row(rows)) > 1
    return is_tabbed or (len(lines) > 1 and bool(find_header(top[:1], None)))


def _delimited(source: Source) -> Sheet:
    lines = _top_lines(source)
    tops = {separator: _split(lines, separator) for separator in _SEPARATORS}
    headers = {s: h for s in tops if (h := find_header(tops[s], source.text_column))}
    widest = max(tops, key=lambda s: _rows_alike(tops[s]))
    if suffix_of(source.path) != ".csv" and any("\t" in line for line in lines):
        widest = "\t"
    if not headers:
        raise _no_text(source, tops[widest])
    separator = max(
        headers, key=lambda s: (len(headers[s].meanings), headers[s].row >= 0, s == widest)
    )
    header = headers[separator]
    _note_titles(source, tops[separator], header, source.path)
    headings = tops[separator][max(header.row, 0)]
    if len(header.names) == 1:
        separator = _NO_SEPARATOR
    is_spaced = any(cell.startswith(" ") for cell in headings[1:])
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": is_spaced}
    # Scripts write tabs and single columns without quoting, so a quote there may be text.
    if separator in ("\t", _NO_SEPARATOR) and not _is_quoted(source.quiet(), header, dialect):
        dialect["quoting"] = csv.QUOTE_NONE
        source.notes.add(
            "Read quotation marks as text, since they don't enclose cells", source.path
        )
    return Sheet(header, (row for row, _ in _parsed(source, header, dialect)))


def _top_lines(source: Source) -> list[str]:
    return [line for _, line in islice(source.quiet().lines(), TOP_ROWS)]


def _split(lines: Iterable[str], separator: str) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    return [next(csv.reader([line], delimiter=separator), []) for line in lines]


def _rows_alike(rows: list[list[str]]) -> int:
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _is_quoted(source: Source, header: Header, dialect: dict[str, Any]) -> bool:
    """Not if the quotes are broken, or would join lines that look like rows of their own."""

    def joins_rows(row: Row, lines: list[str]) -> bool:
        widths = {line.count("\t") + 1 for line in lines if line.strip()}
        is_each_whole = len(lines) > 1 and widths == {len(header.names)} != {1}
        return is_each_whole or any(map(_ROW_START.search, row.cells))

    try:
        return not any(starmap(joins_rows, _parsed(source, header, dialect)))
    except ValueError:
        return False


def _parsed(
    source: Source, header: Header, dialect: dict[str, Any]
) -> Iterator[tuple[Row, list[str]]]:
    """Each row, with the lines that it was made of."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for _, line in islice(source.lines(), header.row + 1, None):
            taken.append(line)
            yield line

    number = header.row + 2
    try:
        for cells in csv.reader(lines(), strict=True, **dialect):
            if len(taken) > 1:
                source.notes.add("Read quoted cells that run over lines", f"{source.path}:{number}")
            yield Row(f"{source.path}:{number}", cells), taken
            number += len(taken)
            taken.clear()
    except csv.Error as error:
        raise ValueError(
            f"{source.path}:{number}: the quotes are broken ({error}). "
            'Close them, and write " in a cell as "".'
        ) from None


def _workbook(source: Source) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    first, has_text = None, False
    try:
        with CalamineWorkbook.from_path(source.path) as workbook:
            for about in workbook.sheets_metadata:
                place, cells = (
                    f"{source.path}: sheet {about.name!r}",
                    _cells(workbook, about.name, source),
                )
                header = find_header(cells[:TOP_ROWS], source.text_column)
                if header and about.visible == SheetVisibleEnum.Visible:
                    has_text = True
                    _note_titles(source, cells, header, place)
                    rows = (Row(f"{place}, row {n}", row) for n, row in enumerate(cells, 1))
                    yield Sheet(header, islice(rows, header.row + 1, None))
                elif cells:
                    first = first or cells
                    source.notes.add("Skipped sheets that are hidden or have no text column", place)
    except CalamineError as error:
        raise ValueError(
            f"{source.path}: the workbook can't be opened ({error}). Save it again, unlocked."
        ) from None
    if not has_text:
        raise _no_text(source, first or [])


def _cells(workbook: Any, name: str, source: Source) -> list[list[str]]:
    has_merges = suffix_of(source.path) != ".ods"
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=has_merges)
    cells = [list(map(_as_shown, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A cell that is merged over several rows stands in each of them.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        for row in cells[top + 1 : bottom + 1]:
            row[column : column + 1] = cells[top][column : column + 1]
    return cells


def _as_shown(value: Any) -> str:
    # Spreadsheets keep every number as a float.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _parquet(source: Source) -> Sheet:
    import pyarrow.parquet

    def rows() -> Iterator[Any]:
        try:
            with pyarrow.parquet.ParquetFile(source.path) as file:
                yield file.schema_arrow.names
                for batch in file.iter_batches(1_000):
                    yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
        except (pyarrow.ArrowException, OSError) as error:
            raise ValueError(
                f"{source.path}: it can't be opened ({error}). Save it again."
            ) from None

    names = next(found := rows())
    if not (header := find_header([names], source.text_column)):
        raise _no_text(source, [names])
    numbered = enumerate(map(_as_json, found), 1)
    return Sheet(header, (Row(f"{source.path}: row {n}", row) for n, row in numbered))


def _as_json(row: Sequence[Any]) -> list[Any]:
    """Dates become strings, and NaN, which data frames have for nothing, None."""
    return json.loads(json.dumps(row, default=str), parse_constant=lambda _: None)


def _note_titles(source: Source, top: list[list[str]], header: Header, place: object) -> None:
    if header.row < 0:
        source.notes.add("Read no header, since the text's column was given by number", place)
    for _ in filter(filled, top[: max(header.row, 0)]):
        source.notes.add("Skipped rows above the header", place)


def _no_text(source: Source, top: Sequence[Sequence[Any]]) -> ValueError:
    first = first_row(top[:TOP_ROWS])
    if not filled(first):
        return ValueError(f"{source.path}: the table is empty. Add a header and rows.")
    return ValueError(
        f"{source.path}: no column is named {source.text_column or 'text'!r}. The table starts "
        f"with {[str(cell)[:30] for cell in first[:12]]}. If that is its header, give the text's "
        "column with --text-column NAME; if it has no header, with --text-column NUMBER. "
        "--from text takes each line as it is."
    )
