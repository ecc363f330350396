"""MAVEN: a document a line, which gives a record for each of its sentences."""

from collections.abc import Iterator
from typing import Any

from ..records import Record, Refusal, whole
from .files import layout, without
from .json_values import json_objects
from .source import Source
from .tokens import JOINED, Tokenized


def read(source: Source) -> Iterator[Record]:
    for origin, document in json_objects(source):
        with layout(origin, "MAVEN"):
            records = _to_records(document)
        for number, record in enumerate(records):
            if record["text"] != document["content"][number]["sentence"]:
                source.notes.add(JOINED, origin)
            yield Record.parse(record, f"{origin}: sentence {number}")


def _to_records(document: dict[str, Any]) -> list[dict[str, Any]]:
    sentences = [
        Tokenized.of(sentence["tokens"], sentence["sentence"]) for sentence in document["content"]
    ]
    shared = without(document, "content", "events", "negative_triggers", "candidates")
    records = [
        {"text": sentence.text, **shared, "sent_id": n} for n, sentence in enumerate(sentences)
    ]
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
