"""doccano's JSONL, whose keys differ with the version and the kind of project."""

from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..records import Record, Refusal
from .extras import LOOKED_AT, NOBODY_LOOKED, looked_at, packed, type_only, unpacked
from .files import Note, converted, without, write_json_lines
from .links import ARGUMENT, is_event, linked, refuse_argument_type
from .offsets import UNIT_KEY, UTF16, Event, in_utf16, located, marked
from .source import Source

_LABEL_KEYS = ("label", "labels", "entities", "annotations", "cats")
_RESERVED = (*_LABEL_KEYS, "relations", "spans", "answer", "_view_id")


def recognises(data: dict[str, Any]) -> bool:
    lists = [data[key] for key in _LABEL_KEYS if isinstance(data.get(key), list)]
    return _has_spans(lists) or UNIT_KEY in data or (_text_key(data) == "data" and bool(lists))


def read(source: Source) -> Iterator[Record]:
    return converted(source, "doccano", partial(_to_record, source=source))


def write(records: Iterable[Record], path: Path) -> None:
    """For a sequence labelling project."""
    write_json_lines(map(_with_triples, records), path)


def write_relations(records: Iterable[Record], path: Path) -> None:
    """For one with relations, where arguments can be seen and changed."""
    write_json_lines(map(_with_relations, records), path)


def _has_spans(values: Iterable[Any]) -> bool:
    return any(isinstance(value, list) and any(map(_is_span, value)) for value in values)


def _is_span(item: Any) -> bool:
    if isinstance(item, dict):
        return item.keys() >= {"start_offset", "label"}
    return isinstance(item, list) and len(item) == 3 and isinstance(item[2], str)


def _text_key(data: dict[str, Any], named: str | None = None) -> str | None:
    keys = [named] if named else ["text", "data"]
    return next((key for key in keys if isinstance(data.get(key), str)), None)


def _to_record(data: dict[str, Any], note: Note, source: Source) -> dict[str, Any]:
    text_key = _text_key(data, source.text_column)
    keys = [key for key in _LABEL_KEYS if isinstance(data.get(key), list)]
    if text_key is None or (not keys and _has_other_labels(data)):
        raise Refusal(
            'expected the text under "text" or "data" and a list of spans under "label", '
            f'"labels", "entities" or "annotations" (keys: {list(data)}). Rename the keys.'
        )
    if source.texts_only:
        return unpacked({"text": data[text_key], **without(data, text_key, "text")}, None)
    record = {"text": data[text_key], **without(data, text_key, "text", "relations", *keys)}
    items = [item for key in keys for item in data[key]]
    if not (items or data.get(LOOKED_AT) or source.empty_is_negative) or not keys:
        if keys:
            note(NOBODY_LOOKED)
        return unpacked(record, None)
    events = _events(data, record["text"], items, source, note)
    events += type_only(item for item in items if isinstance(item, str))
    return unpacked(record, events, shown=["arguments"] if "relations" in data else ())


def _events(
    data: dict[str, Any], text: str, items: list[Any], source: Source, note: Note
) -> list[Event]:
    items = [item for item in items if not isinstance(item, str)]
    placed = located(text, list(map(_to_span, items)), data.get(UNIT_KEY))
    if "relations" not in data:
        return placed
    ids = [item.get("id") if isinstance(item, dict) else None for item in items]
    spans: dict[Hashable, Event] = {
        key if ids.count(key) == 1 else (number,): span
        for number, (key, span) in enumerate(zip(ids, placed, strict=True))
    }
    links = [(link["from_id"], link["to_id"], link["type"]) for link in data["relations"] or ()]
    triggers = [key for key, span in spans.items() if is_event(span["type"], source.event_labels)]
    return linked(spans, links, triggers, bool(source.event_labels), note)


def _has_other_labels(data: dict[str, Any]) -> bool:
    """Labels in another shape, or in a column that the user named, which we would miss."""
    misshapen = any(data.get(key) for key in (*_LABEL_KEYS, "spans"))
    return misshapen or (UNIT_KEY not in data and _has_spans(data.values()))


def _to_span(item: Any) -> Event:
    if isinstance(item, dict):
        suffix = "" if "start" in item else "_offset"
        start, end, name = item[f"start{suffix}"], item[f"end{suffix}"], item["label"]
    else:
        start, end, name = item
    # The oldest exports have a label's number in place of its name.
    name = str(name) if type(name) is int else name
    return marked(name, start, end, item.get("text") if isinstance(item, dict) else None)


def _metadata(record: Record, shown: list[str]) -> dict[str, Any]:
    # doccano's page counts UTF-16 units, and its exports keep the key that says so.
    return packed(record, _RESERVED, shown) | looked_at(record) | {UNIT_KEY: UTF16}


def _with_triples(record: Record) -> dict[str, Any]:
    data, offset = _metadata(record, []), partial(in_utf16, record.text)
    if record.is_labelled:
        data["label"] = [[offset(start), offset(end), name] for start, end, name in record.triggers]
    return data


def _with_relations(record: Record) -> dict[str, Any]:
    entities: list[dict[str, Any]] = []
    relations: list[dict[str, Any]] = []

    def add(label: str, span: Event) -> int:
        offsets = {f"{edge}_offset": in_utf16(record.text, span[edge]) for edge in ("start", "end")}
        entities.append({"id": len(entities), "label": label, **offsets})
        return len(entities) - 1

    refuse_argument_type(record)
    fillers: dict[tuple[int, int], int] = {}
    for event in (event for event in record.get("events", ()) if "start" in event):
        trigger = add(event["type"], event)
        for argument in event.get("arguments", ()):
            if (place := (argument["start"], argument["end"])) not in fillers:
                fillers[place] = add(ARGUMENT, argument)
            link = {"from_id": trigger, "to_id": fillers[place], "type": argument["role"]}
            relations.append({"id": len(relations), **link})
    labels = {"entities": entities, "relations": relations} if record.is_labelled else {}
    return _metadata(record, ["arguments"]) | labels
