"""Writing a file of any format, and saying what it can't show."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ...storage.atomic import replacing
from ..records import Record
from ..validation import DETAIL_KEYS
from . import brat, conll, docbin, doccano, duee, fewfc, jsonl, label_studio, prodigy, table
from .extras import is_predicted
from .notes import Notes
from .recognition import format_by_name, known_name
from .table import Layout

_WRITERS: dict[str, Callable[[Iterable[Record], Path], None]] = {
    "jsonl": jsonl.write,
    "docbin": docbin.write,
    "duee": duee.write,
    "fewfc": fewfc.write,
    "label_studio": label_studio.write,
    "doccano": doccano.write,
    "doccano_relations": doccano.write_relations,
    "prodigy": prodigy.write,
    "prodigy_relations": prodigy.write_relations,
    "brat": brat.write,
    "conll": conll.write,
}
WRITERS = (*_WRITERS, *table.WRITERS)
# What of an event each tool has no field for.
_NO_FIELD = {
    **dict.fromkeys(("label_studio", "brat"), ("incident",)),
    **dict.fromkeys(("doccano", "prodigy", "conll", "csv"), DETAIL_KEYS),
    **dict.fromkeys(
        ("doccano_relations", "prodigy_relations", "duee", "fewfc"), ("status", "incident")
    ),
}


def write(
    records: Iterable[Record],
    path: Path,
    format: str | None = None,
    notes: Notes | None = None,
    layout: Layout | None = None,
) -> int:
    """Write a whole file or, on any error, leave what was there. Returns the number of records.

    What the format has no field for is added to `notes`, or else logged. With a `layout`,
    a CSV is the table of events even if the records are labelled ones.
    """
    format, remarks, count = output_format(path, format), notes or Notes(), 0

    def watched() -> Iterator[Record]:
        nonlocal count
        for record in records:
            count += 1
            is_table = format in table.WRITERS and not table.is_whole(record, format, layout)
            for remark in () if is_table else _losses(record, format):
                remarks.add(remark, f"record {count}")
            yield record

    with replacing(path, brat.is_own) as draft:
        if format in table.WRITERS:
            table.write(watched(), draft, format, layout, remarks)
        else:
            _WRITERS[format](watched(), draft)
    if notes is None:
        remarks.log()
    return count


def output_format(path: Path, format: str | None = None, is_table: bool = False) -> str:
    """Raises ValueError if the path can't be written so."""
    format = known_name(format or format_by_name(path), WRITERS, path, "write", "--to")
    if is_table and format not in table.WRITERS:
        raise ValueError(f"{path}: --per is for a table. Name a .csv, .xlsx or .parquet file.")
    if format in ("xlsx", "parquet") and path.suffix.lower() in (".xls", ".xlsm", ".ods", ".gz"):
        raise ValueError(f"{path}: can't write {path.suffix} files. Name a .{format} file.")
    if format == "brat" and path.is_file():
        raise ValueError(f"{path} is a file. Name a folder for the brat files.")
    if format != "brat" and path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file to write.")
    return format


def _losses(record: Record, format: str) -> Iterator[str]:
    events = record.get("events", ())
    is_report = format == "label_studio" and is_predicted(record)
    for key in _NO_FIELD.get(format, ()):
        if any(event.get(key) not in (None, []) for event in events):
            yield (
                f'Left out the events\' "{key}", for which {format} has no field'
                if is_report
                else f'Wrote the events\' "{key}" as extra data, since {format} has no field for it'
            )
