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

WRITERS: dict[str, Callable[[Iterable[Record], Path], None]] = {
    "jsonl": jsonl.write,
    "docbin": docbin.write,
    "duee": duee.write,
    "fewfc": fewfc.write,
    "label_studio": label_studio.write,
    "doccano": doccano.write,
    "doccano_relations": doccano.write_relations,
    "prodigy": prodigy.write,
    "brat": brat.write,
    "conll": conll.write,
    "csv": table.write,
}
# What of an event each tool has no field for.
_NO_FIELD = {
    **dict.fromkeys(("label_studio", "brat"), ("incident",)),
    **dict.fromkeys(("doccano", "prodigy", "conll", "csv"), DETAIL_KEYS),
    "doccano_relations": ("status", "incident"),
}


def write(
    records: Iterable[Record], path: Path, format: str | None = None, notes: Notes | None = None
) -> int:
    """Write a whole file or, on any error, leave what was there. Returns the number of records.

    What the format has no field for is added to `notes`, or else logged.
    """
    format, remarks, count = output_format(path, format), notes or Notes(), 0

    def watched() -> Iterator[Record]:
        nonlocal count
        for record in records:
            count += 1
            for remark in _losses(record, format):
                remarks.add(remark, f"record {count}")
            yield record

    with replacing(path, brat.is_own) as draft:
        WRITERS[format](watched(), draft)
    if notes is None:
        remarks.log()
    return count


def output_format(path: Path, format: str | None = None) -> str:
    """Raises ValueError if the path can't be written so."""
    format = known_name(format or format_by_name(path), WRITERS, path, "write", "--to")
    if format == "brat" and path.is_file():
        raise ValueError(f"{path} is a file. Name a folder for the brat files.")
    if format != "brat" and path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file to write.")
    return format


def _losses(record: Record, format: str) -> Iterator[str]:
    events = record.get("events", ())
    is_report = format in ("csv", "label_studio") and is_predicted(record)
    if is_report and format == "csv" and not events:
        yield "Wrote no row for texts with no event"
    for key in _NO_FIELD.get(format, ()):
        if any(event.get(key) for event in events):
            yield (
                f'Left out the events\' "{key}", for which {format} has no field'
                if is_report
                else f'Wrote the events\' "{key}" as extra data, since {format} has no field for it'
            )
