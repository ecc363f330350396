"""OmniEvent's unified format: each event has `triggers`, placed in characters."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..records import Record
from .files import converted, objects_in, without
from .offsets import located, marked


def recognises(data: dict[str, Any]) -> bool:
    events = [e for e in objects_in(data.get("events")) if not e.keys() & {"start", "trigger"}]
    return any("position" in one for event in events for one in objects_in(event.get("triggers")))


def read(path: Path) -> Iterator[Record]:
    return converted(path, "OmniEvent", _to_record)


def _to_record(data: dict[str, Any]) -> dict[str, Any]:
    record = without(data, "events")
    if data.get("events") is not None:
        events = [
            marked(event["type"], one["position"][0], one["position"][1], one["trigger_word"])
            | without(one, "position", "trigger_word")
            for event in data["events"]
            for one in event["triggers"]
            if event["type"] != "NA"
        ]
        record["events"] = located(data["text"], events)
    return record
