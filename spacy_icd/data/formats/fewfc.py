"""FewFC: the text is `content`, and a trigger is the mention whose role is "trigger"."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..records import EVENT_KEYS, Record
from .files import converted, without, write_json_lines


def read(path: Path) -> Iterator[Record]:
    return converted(path, "FewFC", _to_record)


def write(records: Iterable[Record], path: Path) -> None:
    write_json_lines(map(_from_record, records), path)


def _to_record(data: dict[str, Any]) -> dict[str, Any]:
    record = {"text": data["content"], **without(data, "content", "events")}
    if data.get("events") is not None:
        record["events"] = [event for raw in data["events"] for event in _to_events(raw)]
    return record


def _to_events(data: dict[str, Any]) -> list[dict[str, Any]]:
    event = without(data, "mentions")
    if arguments := [one for one in data["mentions"] if not _is_trigger(one)]:
        event["mentions"] = arguments
    located = [
        {**event, "start": one["span"][0], "end": one["span"][1], "trigger": one["word"]}
        for one in data["mentions"]
        if _is_trigger(one)
    ]
    return located or [event]


def _is_trigger(mention: dict[str, Any]) -> bool:
    return mention["role"].strip().lower() == "trigger"


def _from_record(record: Record) -> dict[str, Any]:
    data = {"content": record.text, **without(record, "text", "events")}
    if record.is_labelled:
        data["events"] = [_from_event(event) for event in record["events"]]
    return data


def _from_event(event: dict[str, Any]) -> dict[str, Any]:
    mentions = list(event.get("mentions", ()))
    if "start" in event:
        span = [event["start"], event["end"]]
        mentions.insert(0, {"word": event["trigger"], "span": span, "role": "trigger"})
    return {"type": event["type"], **without(event, *EVENT_KEYS), "mentions": mentions}
