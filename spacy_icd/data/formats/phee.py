"""PHEE: the text is `context`, and a trigger may come in several fragments."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..records import Record, whole
from .files import converted, without


def read(path: Path) -> Iterator[Record]:
    return converted(path, "PHEE", _to_record)


def _to_record(data: dict[str, Any]) -> dict[str, Any]:
    record = {"text": data["context"], **without(data, "context", "annotations")}
    if data.get("annotations"):
        events = [event for annotation in data["annotations"] for event in annotation["events"]]
        record["events"] = [_to_event(event, data["context"]) for event in events]
    return record


def _to_event(data: dict[str, Any], text: str) -> dict[str, Any]:
    """A trigger in fragments runs from the first to the last."""
    starts = map(whole, data["Trigger"]["start"][0])
    fragments = sorted(zip(starts, data["Trigger"]["text"][0], strict=True))
    for start, words in fragments:
        if not text.startswith(words, start):
            raise ValueError(f"the trigger {words!r} is not at {start}")
    end = fragments[-1][0] + len(fragments[-1][1])
    return {
        "type": data["event_type"],
        "start": fragments[0][0],
        "end": end,
        **without(data, "event_type", "Trigger"),
    }
