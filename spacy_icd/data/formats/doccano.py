"""doccano's JSONL, whose keys differ with the version and the kind of project."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..records import Record, Refusal
from .extras import packed, type_only, unpacked
from .files import converted, without, write_json_lines
from .offsets import UNIT_KEY, UTF16, Event, in_utf16, located, marked

_LABEL_KEYS = ("label", "labels", "entities", "annotations", "cats")


def recognises(data: dict[str, Any]) -> bool:
    lists = [data[key] for key in _LABEL_KEYS if isinstance(data.get(key), list)]
    return _has_spans(lists) or UNIT_KEY in data or (_text_key(data) == "data" and bool(lists))


def read(path: Path) -> Iterator[Record]:
    return converted(path, "doccano", _to_record)


def write(records: Iterable[Record], path: Path) -> None:
    write_json_lines(map(_from_record, records), path)


def _has_spans(values: Iterable[Any]) -> bool:
    return any(isinstance(value, list) and any(map(_is_span, value)) for value in values)


def _is_span(item: Any) -> bool:
    if isinstance(item, dict):
        return item.keys() >= {"start_offset", "label"}
    return isinstance(item, list) and len(item) == 3 and isinstance(item[2], str)


def _text_key(data: dict[str, Any]) -> str | None:
    return next((key for key in ("text", "data") if isinstance(data.get(key), str)), None)


def _to_record(data: dict[str, Any]) -> dict[str, Any]:
    text_key = _text_key(data)
    keys = [key for key in _LABEL_KEYS if isinstance(data.get(key), list)]
    if text_key is None or (not keys and _has_other_labels(data)):
        raise Refusal(
            'expected the text under "text" or "data" and a list of spans under "label", '
            f'"labels", "entities" or "annotations" (keys: {list(data)}). Rename the keys.'
        )
    items = [item for key in keys for item in data[key]]
    spans = [_to_span(item) for item in items if not isinstance(item, str)]
    events = located(data[text_key], spans, data.get(UNIT_KEY))
    events += type_only(item for item in items if isinstance(item, str))
    record = {"text": data[text_key], **without(data, text_key, *keys)}
    return unpacked(record, events if keys else None)


def _has_other_labels(data: dict[str, Any]) -> bool:
    """Labels in another shape, or in a column that the user named, which we would miss."""
    misshapen = any(data.get(key) for key in (*_LABEL_KEYS, "spans"))
    return misshapen or (UNIT_KEY not in data and _has_spans(data.values()))


def _to_span(item: Any) -> Event:
    if isinstance(item, dict):
        start, end, name = item["start_offset"], item["end_offset"], item["label"]
    else:
        start, end, name = item
    # The oldest exports have a label's number in place of its name.
    name = str(name) if type(name) is int else name
    return marked(name, start, end, item.get("text") if isinstance(item, dict) else None)


def _from_record(record: Record) -> dict[str, Any]:
    # doccano's page counts UTF-16 units, and its exports keep the key that says so.
    data = packed(record, (*_LABEL_KEYS, "spans", "answer", "_view_id")) | {UNIT_KEY: UTF16}
    if record.is_labelled:
        data["label"] = [
            [in_utf16(record.text, start), in_utf16(record.text, end), name]
            for start, end, name in record.triggers
        ]
    return data
