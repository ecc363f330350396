"""brat's standoff format: a .txt file for each text, and its annotations in an .ann beside it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...storage.atomic import write_json
from ..records import Record, Trigger
from .extras import packed, unpacked
from .files import (
    Refusal,
    document_text,
    json_objects,
    layout,
    lines,
    visible_files,
    without,
    write_text,
)
from .offsets import Event, located, marked

# Holds what brat has no place for, and tells a folder of ours from a user's own collection.
MANIFEST = "spacy_icd.json"
_CONFIG = "annotation.conf"
_UNLABELLED = "unlabelled"
_SPAN = re.compile(r"(T\S*)\s+(\S+)\s+(\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?")
_EVENT = re.compile(r"E\S*\s+(\S+):(T\S*)(?:\s.*)?")
_OTHER = re.compile(r"(?:[RAMN]\d\S*|[#*]\S*)(?:\s.*)?")


class _Manifest(NamedTuple):
    types: dict[str, str]
    documents: dict[str, dict[str, Any]]


def read(path: Path) -> Iterator[Record]:
    folder = path if path.is_dir() else path.parent
    files = visible_files(path) if path.is_dir() else _beside(path)
    texts, anns = (
        {
            file.with_suffix("").as_posix(): folder / file
            for file in files
            if file.suffix.lower() == end
        }
        for end in (".txt", ".ann")
    )
    if orphans := sorted(anns.keys() - texts.keys()):
        raise ValueError(f"{anns[orphans[0]]}: its text is missing. Put its .txt file beside it.")
    if not texts:
        raise ValueError(f"{path}: found no .txt or .ann file. Name one, or a folder of them.")
    manifest = _manifest(folder)
    has_events = any(_EVENT.fullmatch(line) for ann in anns.values() for _, line in _lines(ann))
    for name, txt in texts.items():
        text = document_text(txt)
        found = _events(anns[name], text, has_events) if name in anns else None
        origin = str(anns.get(name, txt))
        with layout(origin, "brat"):
            record = _to_record(name, text, found, manifest)
        yield Record.parse(record, origin)


def check_output(folder: Path) -> None:
    """Writing replaces the whole folder, so it may hold nothing but what we wrote."""
    own = {".DS_Store", ".stats_cache"}
    if (folder / MANIFEST).is_file():
        documents = _manifest(folder).documents
        own |= {MANIFEST, _CONFIG, *(name + end for name in documents for end in (".txt", ".ann"))}
    if folder.is_file() or any(path.name not in own for path in folder.glob("*")):
        raise ValueError(f"{folder} holds other things. Name a new folder for the brat files.")


def write(records: Iterable[Record], folder: Path) -> None:
    folder.mkdir()
    manifest = _Manifest({}, {})
    for number, record in enumerate(records, 1):
        name = f"{number:07}"
        with layout(record.origin, "brat"):
            if record.text.startswith("\ufeff"):
                raise Refusal("the text starts with a byte order mark. Remove it.")
            write_text(_annotations(record, manifest.types), folder / f"{name}.ann")
        write_text([record.text], folder / f"{name}.txt")
        extras = without(packed(record, [_UNLABELLED]), "text")
        manifest.documents[name] = extras | ({} if record.is_labelled else {_UNLABELLED: True})
    sections = ["[entities]", "[relations]", "[attributes]", "[events]", *manifest.types]
    write_text((f"{line}\n" for line in sections), folder / _CONFIG)
    write_json(folder / MANIFEST, manifest._asdict())


def _manifest(folder: Path) -> _Manifest:
    if (folder / MANIFEST).is_file():
        for origin, data in json_objects(folder / MANIFEST):
            with layout(origin, "spacy_icd"):
                return _Manifest(dict(data["types"]), dict(data["documents"]))
    return _Manifest({}, {})


def _beside(path: Path) -> list[Path]:
    return [Path(file.name) for file in path.parent.iterdir() if file.stem == path.stem]


def _to_record(
    name: str, text: str, found: list[Event] | None, manifest: _Manifest
) -> dict[str, Any]:
    extras = manifest.documents.get(name, {"id": name})
    events = None
    if found is not None and (found or not extras.get(_UNLABELLED)):
        events = [e | {"type": manifest.types.get(e["type"], e["type"])} for e in found]
    return unpacked({"text": text, **without(extras, _UNLABELLED)}, events)


def _lines(ann: Path) -> Iterator[tuple[str, str]]:
    return ((f"{ann}:{n}", line.lstrip().rstrip("\n")) for n, line in lines(ann) if line.strip())


def _events(ann: Path, text: str, has_events: bool) -> list[Event]:
    spans: dict[str, tuple[str, re.Match[str]]] = {}
    uses = []
    for origin, line in _lines(ann):
        if (span := _SPAN.fullmatch(line)) and span[1] not in spans:
            spans[span[1]] = origin, span
            uses += [] if has_events else [(origin, span[2], span[1])]
        elif event := _EVENT.fullmatch(line):
            uses.append((origin, event[1], event[2]))
        elif not _OTHER.fullmatch(line):
            raise ValueError(
                f"{origin}: {line!r:.60} is no brat annotation, or repeats an id. Write lines "
                "like 'T1<tab>Hire 5 10<tab>hired' and 'E1<tab>Hire:T1'."
            )
    events = []
    for origin, name, target in uses:
        if target not in spans:
            raise ValueError(f"{origin}: there is no line for the trigger {target}. Add it.")
        place, span = spans[target]
        with layout(place, "brat"):
            events.append(_event(text, name, span[3], span[4] or None))
    return events


def _event(text: str, name: str, offsets: str, words: str | None) -> Event:
    """A trigger in fragments, whose words are joined by spaces, runs from the first to the last."""
    *first, last = [tuple(map(int, pair.split())) for pair in offsets.split(";")]
    fragments = []
    for start, end in first:
        fragments.append(marked(name, start, end, words and words[: end - start]))
        words = words and words[end - start + 1 :]
    found = located(text, [*fragments, marked(name, last[0], last[1], words)])
    start, end = min(one["start"] for one in found), max(one["end"] for one in found)
    return {"type": name, "start": start, "end": end}


def _annotations(record: Record, types: dict[str, str]) -> Iterator[str]:
    for number, trigger in enumerate(record.triggers, 1):
        name = re.sub(r"[^\w-]", "_", trigger.type)
        if types.setdefault(name, trigger.type) != trigger.type:
            raise Refusal(f"{trigger.type!r} and {types[name]!r} are alike in brat. Rename one.")
        yield f"T{number}\t{name} {_fragments(record.text, trigger)}\n"
        yield f"E{number}\t{name}:T{number} \n"


def _fragments(text: str, trigger: Trigger) -> str:
    """A span can't cross a line in brat, so it has a fragment on each."""
    parts = list(re.compile("[^\r\n]+").finditer(text, trigger.start, trigger.end))
    offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
    return f"{offsets}\t{' '.join(part[0] for part in parts)}"
