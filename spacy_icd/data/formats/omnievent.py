"""OmniEvent's unified format: each event has `triggers`, placed in characters."""

from collections.abc import Iterator
from typing import Any

from ..records import Record
from .files import Note, converted, objects_in, without
from .offsets import Event, argument, located, marked
from .source import Source


def recognises(data: dict[str, Any]) -> bool:
    events = [e for e in objects_in(data.get("events")) if not e.keys() & {"start", "trigger"}]
    return any(
        "position" in mention for event in events for mention in objects_in(event.get("triggers"))
    )


def read(source: Source) -> Iterator[Record]:
    return converted(source, "OmniEvent", _to_record)


def _to_record(data: dict[str, Any], note: Note) -> dict[str, Any]:
    record = without(data, "events")
    if data.get("events") is not None:
        events = [event for event in data["events"] if event["type"] != "NA"]
        record["events"] = [
            _to_event(event["type"], trigger, data["text"])
            # An event's triggers are mentions of one happening.
            | ({"incident": number} if len(event["triggers"]) > 1 else {})
            for number, event in enumerate(events, 1)
            for trigger in event["triggers"]
        ]
    return record


def _to_event(name: Any, trigger: dict[str, Any], text: str) -> Event:
    roles = trigger.get("arguments") or ()
    spans = [
        marked(role["role"], m["position"][0], m["position"][1], m["mention"])
        for role in roles
        for m in role["mentions"]
    ]
    start, end = trigger["position"]
    event, *fillers = located(text, [marked(name, start, end, trigger["trigger_word"]), *spans])
    event |= without(trigger, "position", "trigger_word")
    return event | ({"arguments": [argument(f["type"], f) for f in fillers]} if roles else {})
