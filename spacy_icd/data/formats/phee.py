"""PHEE: the text is `context`, and a trigger may come in several fragments."""

from collections.abc import Iterator
from typing import Any

from ..records import Record, whole
from .files import Note, converted, without
from .source import Source

_ROLES = ("Subject", "Treatment", "Effect")
_CUES = {"Negated": "negated", "Speculated": "possible"}


def read(source: Source) -> Iterator[Record]:
    return converted(source, "PHEE", _to_record)


def _to_record(data: dict[str, Any], note: Note) -> dict[str, Any]:
    record = {"text": data["context"], **without(data, "context", "annotations")}
    if data.get("annotations"):
        events = [event for annotation in data["annotations"] for event in annotation["events"]]
        record["events"] = [_to_event(event, data["context"]) for event in events]
    return record


def _to_event(data: dict[str, Any], text: str) -> dict[str, Any]:
    """The parts of a role, such as a treatment's drug, pass through."""
    start, end = _spans(data["Trigger"], text)[0]
    fillers = sorted(
        (start, end, role)
        for role in _ROLES
        if role in data
        for start, end in _spans(data[role], text)
    )
    cues = [status for cue, status in _CUES.items() if data.get(cue, {}).get("value")]
    return {
        "type": data["event_type"],
        "start": start,
        "end": end,
        "arguments": [{"role": role, "start": start, "end": end} for start, end, role in fillers],
        "status": next(iter(cues), "actual"),
        **without(data, "event_type", "Trigger"),
    }


def _spans(data: dict[str, Any], text: str) -> list[tuple[int, int]]:
    """A span in fragments runs from the first to the last."""
    spans = []
    for starts, parts in zip(data["start"], data["text"], strict=True):
        fragments = sorted(zip(map(whole, starts), parts, strict=True))
        for start, words in fragments:
            if not text.startswith(words, start):
                raise ValueError(f"the words {words!r} are not at {start}")
        spans.append((fragments[0][0], max(start + len(words) for start, words in fragments)))
    return spans
