"""Annotation files: which format a file has, and reading and writing records in each."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path

from ...storage.atomic import replacing
from ..records import Record
from . import (
    brat,
    conll,
    docbin,
    doccano,
    duee,
    event_table,
    fewfc,
    jsonl,
    label_studio,
    maven,
    omnievent,
    phee,
    plain_text,
    prodigy,
    table,
    textee,
)
from .recognition import format_by_name, format_of

Reader = Callable[[Path], Iterator[Record]]
Writer = Callable[[Iterable[Record], Path], None]

READERS: dict[str, Reader] = {
    "jsonl": jsonl.read,
    "docbin": docbin.read,
    "duee": duee.read,
    "fewfc": fewfc.read,
    "phee": phee.read,
    "omnievent": omnievent.read,
    "textee": textee.read,
    "maven": maven.read,
    "label_studio": label_studio.read,
    "doccano": doccano.read,
    "prodigy": prodigy.read,
    "brat": brat.read,
    "conll": conll.read,
    "csv": table.read,
    "tsv": table.read,
    "text": plain_text.read,
}
WRITERS: dict[str, Writer] = {
    "jsonl": jsonl.write,
    "docbin": docbin.write,
    "duee": duee.write,
    "fewfc": fewfc.write,
    "label_studio": label_studio.write,
    "doccano": doccano.write,
    "prodigy": prodigy.write,
    "brat": brat.write,
    "conll": conll.write,
    "csv": event_table.write,
}


def read(path: str | Path, format: str | None = None) -> list[Record]:
    """Read and check a file of records. Bad data raises ValueError with file, line and remedy."""
    return list(stream(path, format))


def stream(path: str | Path, format: str | None = None) -> Iterator[Record]:
    path = Path(path)
    if not path.exists():
        raise ValueError(f"{path}: there is no such file. Check the path.")
    if not (path.is_file() or path.is_dir()):
        raise ValueError(f"{path}: a pipe or device can't be read twice. Save it to a file.")
    return _choose(READERS, format or format_of(path), path, "--from")(path)


def write(records: Iterable[Record], path: Path, format: str | None = None) -> int:
    """Write a whole file or, on any error, leave what was there. Returns the number of records."""
    writer = writer_for(path, format)
    counter = count()
    with replacing(path) as draft:
        writer((record for record, _ in zip(records, counter, strict=False)), draft)
    return next(counter)


def writer_for(path: Path, format: str | None = None) -> Writer:
    """Raises ValueError if the path can't be written so."""
    writer = _choose(WRITERS, format or format_by_name(path), path, "--to")
    if writer is brat.write:
        brat.check_output(path)
    elif path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file to write.")
    return writer


def _choose(known: dict[str, Callable], format: str, path: Path, option: str) -> Callable:
    if _name(format) not in known:
        verb = "read" if known is READERS else "write"
        raise ValueError(
            f"{path}: can't {verb} the format {format!r}. "
            f"Name one with {option}: {', '.join(known)}."
        )
    return known[_name(format)]


def _name(format: str) -> str:
    return format.lower().replace("-", "_").replace("labelstudio", "label_studio")
