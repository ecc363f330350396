"""DuEE: `event_list`, with each trigger's word and start."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..records import EVENT_KEYS, Record, whole
from ..validation import SOURCE_ARGUMENTS, occurrences
from .files import Note, converted, without, write_json_lines
from .source import Source

_SOURCE_TRIGGER = "source_trigger"


def read(source: Source) -> Iterator[Record]:
    return converted(source, "DuEE", _to_record)


def write(records: Iterable[Record], path: Path) -> None:
    write_json_lines(map(_from_record, records), path)


def _to_record(data: dict[str, Any], note: Note) -> dict[str, Any]:
    record = without(data, "event_list")
    if data.get("event_list") is not None:
        record["events"] = [_to_event(event, data["text"], note) for event in data["event_list"]]
    return record


def _to_event(data: dict[str, Any], text: str, note: Note) -> dict[str, Any]:
    event = {"type": data["event_type"], **without(data, "event_type", "trigger_start_index")}
    if (start := data.get("trigger_start_index")) is not None:
        start = whole(start)
        event |= {"start": start, "end": start + len(data["trigger"])}
    elif (word := data.get("trigger")) is not None and len(occurrences(word, text)) != 1:
        note("Read only the type of events whose trigger has no offset and doesn't occur just once")
        event[_SOURCE_TRIGGER] = event.pop("trigger")
    arguments = [_to_argument(item, text) for item in data.get("arguments") or ()]
    # With only some of them placed, the others would count as no arguments.
    if arguments and all(arguments):
        event["arguments"] = arguments
    return event


def _to_argument(data: dict[str, Any], text: str) -> dict[str, Any] | None:
    """None if the words have no certain place in the text."""
    words, start = data["argument"], data.get("argument_start_index")
    if start is None and len(found := occurrences(words, text)) == 1:
        start = found[0][0]
    if start is None or not words.strip() or not text.startswith(words, whole(start)):
        return None
    span = {"start": whole(start), "end": whole(start) + len(words)}
    return without(data, "argument", "argument_start_index") | span


def _from_record(record: Record) -> dict[str, Any]:
    data = without(record, "events")
    if record.is_labelled:
        data["event_list"] = [_from_event(event) for event in record["events"]]
    return data


def _from_event(event: dict[str, Any]) -> dict[str, Any]:
    data = {"event_type": event["type"], **without(event, *EVENT_KEYS)}
    if "start" in event:
        data |= {"trigger": event["trigger"], "trigger_start_index": event["start"]}
    elif _SOURCE_TRIGGER in event:
        data["trigger"] = data.pop(_SOURCE_TRIGGER)
    if "arguments" in event:
        data["arguments"] = [
            {"argument_start_index": item["start"], "argument": item["text"]}
            | without(item, "start", "end", "text")
            for item in event["arguments"]
        ]
    elif all("argument" in item for item in event.get(SOURCE_ARGUMENTS) or [{}]):
        data["arguments"] = data.pop(SOURCE_ARGUMENTS)
    return data
