"""MAVEN: a document a line, which gives a record for each of its sentences."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..records import Record, Refusal, whole
from .files import json_objects, layout, without
from .tokens import Tokenized


def read(path: Path) -> Iterator[Record]:
    for origin, document in json_objects(path):
        with layout(origin, "MAVEN"):
            records = _to_records(document)
        for number, record in enumerate(records):
            yield Record.parse(record, f"{origin}: sentence {number}")


def _to_records(document: dict[str, Any]) -> list[dict[str, Any]]:
    sentences = [Tokenized.of(one["tokens"], one["sentence"]) for one in document["content"]]
    shared = without(document, "content", "events", "negative_triggers", "candidates")
    records = [{"text": one.text, **shared, "sent_id": n} for n, one in enumerate(sentences)]
    if document.get("events") is None:
        return records
    records = [record | {"events": []} for record in records]
    for event in document["events"]:
        for mention in event["mention"]:
            number, (first, stop) = whole(mention["sent_id"]), mention["offset"]
            if number not in range(len(sentences)):
                raise Refusal(f'there is no sentence {number!r}. Count "sent_id" from 0.')
            found = sentences[number].event(event["type"], first, stop, mention["trigger_word"])
            records[number]["events"].append(found)
    return records
