"""DuEE: `event_list`, with each trigger's word and start."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..records import EVENT_KEYS, Record, whole
from .files import converted, without, write_json_lines


def read(path: Path) -> Iterator[Record]:
    return converted(path, "DuEE", _to_record)


def write(records: Iterable[Record], path: Path) -> None:
    write_json_lines(map(_from_record, records), path)


def _to_record(data: dict[str, Any]) -> dict[str, Any]:
    record = without(data, "event_list")
    if data.get("event_list") is not None:
        record["events"] = [_to_event(event) for event in data["event_list"]]
    return record


def _to_event(data: dict[str, Any]) -> dict[str, Any]:
    event = {"type": data["event_type"], **without(data, "event_type", "trigger_start_index")}
    if (start := data.get("trigger_start_index")) is not None:
        start = whole(start)
        event |= {"start": start, "end": start + len(data["trigger"])}
    return event


def _from_record(record: Record) -> dict[str, Any]:
    data = without(record, "events")
    if record.is_labelled:
        data["event_list"] = [_from_event(event) for event in record["events"]]
    return data


def _from_event(event: dict[str, Any]) -> dict[str, Any]:
    data = {"event_type": event["type"], **without(event, *EVENT_KEYS)}
    if "start" in event:
        data |= {"trigger": event["trigger"], "trigger_start_index": event["start"]}
    return data
