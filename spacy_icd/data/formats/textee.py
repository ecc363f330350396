"""TextEE: `event_mentions`, whose triggers are placed in tokens."""

from collections.abc import Iterator
from typing import Any

from ..records import Record
from .files import Note, converted, without
from .offsets import Event, argument
from .source import Source
from .tokens import JOINED, Tokenized


def read(source: Source) -> Iterator[Record]:
    return converted(source, "TextEE", _to_record)


def _to_record(data: dict[str, Any], note: Note) -> dict[str, Any]:
    tokenized = Tokenized.of(data["tokens"], data.get("text"))
    if data.get("text") not in (None, tokenized.text):
        note(JOINED)
    events = [_to_event(mention, tokenized) for mention in data["event_mentions"]]
    return {"text": tokenized.text, **without(data, "text", "event_mentions"), "events": events}


def _to_event(data: dict[str, Any], tokenized: Tokenized) -> Event:
    trigger = data["trigger"]
    event = tokenized.event(data["event_type"], trigger["start"], trigger["end"], trigger["text"])
    if data.get("arguments") is not None:
        event["arguments"] = [
            argument(item["role"], tokenized.event(None, item["start"], item["end"], item["text"]))
            for item in data["arguments"]
        ]
    return without(data, "event_type", "trigger") | event
