"""Records from a brat collection."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...records import STATUSES, Record
from ..extras import NOBODY_LOOKED, unpacked
from ..files import layout, without
from ..offsets import Event, argument, located, marked
from ..source import Source
from .manifest import SHOWN, UNLABELLED, Manifest

_SPAN = re.compile(r"(T\S*)\s+(\S+)\s+(\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?")
_EVENT = re.compile(r"(E\S*)\s+(\S+?):(T[^\s:]*)((?:\s+\S+:\S+)*)\s*")
_ATTRIBUTE = re.compile(r"[AM]\d\S*\s+(\S+)\s+(\S+)(?:\s+(\S+))?\s*")
_OTHER = re.compile(r"(?:[RAMN]\d\S*|[#*]\S*)(?:\s.*)?")
# An attribute's name and value, as BioNLP's, PHEE's and ACE's collections have them.
_STATUS_OF = {
    **{f"status {status}": status for status in STATUSES},
    **dict.fromkeys(("negation", "negated", "polarity negative"), "negated"),
    **dict.fromkeys(("speculation", "speculated", "modality other"), "possible"),
}


class _Line(NamedTuple):
    origin: str
    parts: re.Match[str]


def read(source: Source) -> Iterator[Record]:
    path = source.path
    folder = path if path.is_dir() else path.parent
    files = source.files() if path.is_dir() else _beside(path)
    texts, anns = (
        {
            file.with_suffix("").as_posix(): source.at(folder / file)
            for file in files
            if file.suffix.lower() == end
        }
        for end in (".txt", ".ann")
    )
    if orphans := sorted(anns.keys() - texts.keys()):
        raise ValueError(f"{anns[orphans[0]].path}: its text is missing. Put its .txt beside it.")
    if not texts:
        raise ValueError(f"{path}: found no .txt or .ann file. Name one, or a folder of them.")
    if source.texts_only:
        anns = {}
    elif not source.event_labels:
        _require_events(path, list(anns.values()))
    manifest = Manifest.of(folder)
    for name, txt in texts.items():
        text, ann = txt.text(), anns.get(name)
        extras = manifest.documents.get(name, {"id": name})
        events = _events(ann, text, manifest) if ann else None
        # brat needs an .ann file before it opens a text, so an empty one says nothing.
        is_ours = name in manifest.documents and not extras.get(UNLABELLED)
        if ann and not (is_ours or source.empty_is_negative or any(_lines(ann.quiet()))):
            events = None
            if name not in manifest.documents:
                source.notes.add(NOBODY_LOOKED, ann.path)
        origin = str((ann or txt).path)
        with layout(origin, "brat"):
            record = unpacked({"text": text, **without(extras, UNLABELLED)}, events, SHOWN)
        yield Record.parse(record, origin)


def _beside(path: Path) -> list[Path]:
    return [Path(file.name) for file in path.parent.iterdir() if file.stem == path.stem]


def _lines(ann: Source) -> Iterator[_Line]:
    for number, line in ann.lines():
        if line := line.lstrip().rstrip("\r\n"):
            found = (pattern.fullmatch(line) for pattern in (_SPAN, _EVENT, _ATTRIBUTE, _OTHER))
            if not (parts := next(filter(None, found), None)):
                raise ValueError(
                    f"{ann.path}:{number}: {line!r:.60} is no brat annotation. Write lines like "
                    "'T1<tab>Hire 5 10<tab>hired' and 'E1<tab>Hire:T1'."
                )
            yield _Line(f"{ann.path}:{number}", parts)


def _require_events(path: Path, anns: list[Source]) -> None:
    labels = set()
    for _, parts in (line for ann in anns for line in _lines(ann.quiet())):
        if parts.re is _EVENT:
            return
        if parts.re is _SPAN:
            labels.add(parts[2])
    if labels:
        raise ValueError(
            f"{path}: there are spans but no events (E lines), so these may be entities: "
            f"{', '.join(sorted(labels))}. Name those that are event types with --event-labels."
        )


def _events(ann: Source, text: str, manifest: Manifest) -> list[Event]:
    lines, by_id = list(_lines(ann)), dict[str, _Line]()
    for line in lines:
        if line.parts.re in (_SPAN, _EVENT) and by_id.setdefault(line.parts[1], line) is not line:
            raise ValueError(f"{line.origin}: the id {line.parts[1]} is taken. Give it another.")
    unused = dict.fromkeys(key for key, line in by_id.items() if line.parts.re is _SPAN)

    def span(key: str, origin: str) -> Event:
        # An event that is another's argument stands for its trigger.
        if key in by_id and by_id[key].parts.re is _EVENT:
            key = by_id[key].parts[3]
        if key not in by_id:
            raise ValueError(f"{origin}: there is no line for the span {key}. Add it.")
        unused.pop(key, None)
        place, parts = by_id[key]
        with layout(place, "brat"):
            return _span(text, parts[3], parts[4] or None)

    events: dict[str, Event] = {}
    for origin, parts in (line for line in lines if line.parts.re is _EVENT):
        event = {"type": manifest.types.get(parts[2], parts[2]), **span(parts[3], origin)}
        for role, _, key in (pair.rpartition(":") for pair in parts[4].split()):
            # brat numbers a role's second and later fillers.
            role = role.rstrip("0123456789") or role
            filler = argument(manifest.roles.get(role, role), span(key, origin))
            event.setdefault("arguments", []).append(filler)
        events[parts[1]] = event
    for key in list(unused):
        origin, parts = by_id[key]
        if parts[2] in ann.event_labels:
            events[key] = {"type": parts[2], **span(key, origin)}
        else:
            ann.notes.add("Left out spans that are neither an event nor linked to one", origin)
    for origin, parts in lines:
        if parts.re is _ATTRIBUTE and parts[2] in events and (status := _status(parts)):
            if events[parts[2]].get("status") != "negated":
                events[parts[2]]["status"] = status
        elif parts.re in (_ATTRIBUTE, _OTHER):
            ann.notes.add("Left out relations, notes and attributes other than status", origin)
    return list(events.values())


def _status(attribute: re.Match[str]) -> str | None:
    name, _, value = attribute.groups("")
    return _STATUS_OF.get(f"{name} {value}".strip().lower())


def _span(text: str, offsets: str, words: str | None) -> dict[str, Any]:
    """A span in fragments, whose words are joined by spaces, runs from the first to the last."""
    *first, last = [tuple(map(int, pair.split())) for pair in offsets.split(";")]
    fragments = []
    for start, end in first:
        fragments.append(marked(None, start, end, words and words[: end - start]))
        words = words and words[end - start + 1 :]
    found = located(text, [*fragments, marked(None, last[0], last[1], words)])
    return {"start": min(f["start"] for f in found), "end": max(f["end"] for f in found)}
