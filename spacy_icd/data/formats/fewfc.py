"""FewFC: the text is `content`, and a trigger is the mention whose role is "trigger"."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..records import EVENT_KEYS, Record
from .files import Note, converted, without, write_json_lines
from .source import Source


def read(source: Source) -> Iterator[Record]:
    return converted(source, "FewFC", _to_record)


def write(records: Iterable[Record], path: Path) -> None:
    write_json_lines(map(_from_record, records), path)


def _to_record(data: dict[str, Any], note: Note) -> dict[str, Any]:
    record = {"text": data["content"], **without(data, "content", "events")}
    if data.get("events") is not None:
        record["events"] = [event for raw in data["events"] for event in _to_events(raw)]
        if not all("start" in event for event in record["events"]):
            note('Read only the type of events with no mention whose role is "trigger"')
    return record


def _to_events(data: dict[str, Any]) -> list[dict[str, Any]]:
    event = without(data, "mentions")
    if arguments := [mention for mention in data["mentions"] if not _is_trigger(mention)]:
        event["arguments"] = [without(m, "span", "word") | _span(m, "text") for m in arguments]
    triggers = filter(_is_trigger, data["mentions"])
    return [event | _span(mention, "trigger") for mention in triggers] or [event]


def _span(mention: dict[str, Any], key: str) -> dict[str, Any]:
    return {"start": mention["span"][0], "end": mention["span"][1], key: mention["word"]}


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
    rest, arguments = without(event, *EVENT_KEYS), event.get("arguments")
    # Mentions can't say that there are no arguments, nor hold a role that is named "trigger".
    if arguments and not any(map(_is_trigger, arguments)):
        mentions += [
            {"word": item["text"], "span": [item["start"], item["end"]]}
            | without(item, "start", "end", "text")
            for item in rest.pop("arguments")
        ]
    return {"type": event["type"], **rest, "mentions": mentions}
