"""Label Studio: tasks with `data`, `annotations` and `predictions`, or the flat JSON-MIN export."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ...storage.checksums import digest
from ..records import Record
from ..validation import identity
from .extras import is_predicted, packed, type_only, unpacked
from .files import (
    Refusal,
    converted,
    json_objects,
    layout,
    objects_in,
    to_json,
    without,
    write_text,
)
from .offsets import UNIT_KEY, Event, distinct, located, marked

_CHOICES = "types"
_CONTENTS = {"labels", "choices"}
_BOOKKEEPING = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")


def events_of(text: str, result: list[dict], origin: str) -> list[dict]:
    """The events in an annotation's result items. Bad data raises ValueError naming `origin`."""
    with layout(origin, "Label Studio"):
        events = _events(text, result)
    return Record.parse({"text": text, "events": events}, origin)["events"]


def result_of(
    events: Iterable[Mapping], from_name: str = "label", to_name: str = "text"
) -> list[dict]:
    """A result item for each event that has a span."""
    return [
        {
            "id": f"{digest(event['start'], event['end'], event['type']):x}",
            "from_name": from_name,
            "to_name": to_name,
            "type": "labels",
            "value": {
                "start": event["start"],
                "end": event["end"],
                "text": event["trigger"],
                "labels": [event["type"]],
            },
            **({"score": event["score"]} if "score" in event else {}),
        }
        for event in events
        if "start" in event
    ]


def recognises(data: dict[str, Any]) -> bool:
    is_flat = data.keys() >= {"annotation_id", "lead_time"} or any(map(_is_spans, data.values()))
    return is_flat or (_is_full(data) and "text" not in data)


def read(path: Path) -> Iterator[Record]:
    flat = (data for _, data in json_objects(path) if isinstance(data, dict) and not _is_full(data))
    # JSON-MIN leaves out a control that wasn't used, and writes a single choice as a bare string.
    controls = {
        key
        for data in flat
        for key, value in data.items()
        if key == _CHOICES or _is_spans(value) or (isinstance(value, dict) and "choices" in value)
    }
    return converted(path, "Label Studio", partial(_to_record, controls=controls))


def write(records: Iterable[Record], path: Path) -> None:
    tasks = map(to_json, map(_from_record, records))
    items = ((",\n" if number else "\n") + task for number, task in enumerate(tasks))
    write_text(chain(["["], items, ["\n]\n"]), path)


def _is_full(task: dict[str, Any]) -> bool:
    return isinstance(task.get("data"), dict)


def _is_spans(value: Any) -> bool:
    return any(item.keys() >= {"start", "end", "labels"} for item in objects_in(value))


def _to_record(task: dict[str, Any], controls: Collection[str]) -> dict[str, Any]:
    data, result = _full(task) if _is_full(task) else _flat(task, controls)
    key = _text_key(data, result or [])
    events = None if result is None else _events(data[key], result, data.get(UNIT_KEY))
    return unpacked({"text": data[key], **without(data, key, "text")}, events)


def _full(task: dict[str, Any]) -> tuple[dict[str, Any], list[dict] | None]:
    """A task's data, and the result of its ground truth or else its latest annotation."""
    annotations = task.get("annotations") or task.get("completions") or []
    done = [one for one in annotations if not (one.get("was_cancelled") or one.get("skipped"))]
    done.sort(key=lambda one: (bool(one.get("ground_truth")), one.get("updated_at") or ""))
    identity = {"id": task["id"]} if "id" in task else {}
    return identity | task["data"], list(done[-1]["result"]) if done else None


def _flat(task: dict[str, Any], controls: Collection[str]) -> tuple[dict[str, Any], list | None]:
    data = without(task, *controls, *_BOOKKEEPING, "was_cancelled")
    result = []
    for value in (task[key] for key in task if key in controls and task[key]):
        if isinstance(value, list) and objects_in(value):
            result += [
                {"type": "labels" if "labels" in v else "choices", "value": v} for v in value
            ]
        else:
            choices = value if isinstance(value, dict) else {"choices": value}
            result.append({"type": "choices", "value": choices})
    if task.get("was_cancelled") or not (result or task.get("annotation_id")):
        return data, None
    if not controls and len(names := _string_keys(data)) > 1:
        raise Refusal(
            f"JSON-MIN doesn't tell whether any of {names} is a choice. Export as JSON instead."
        )
    return data, result


def _string_keys(data: dict[str, Any]) -> list[str]:
    return [key for key, value in without(data, "id", UNIT_KEY).items() if isinstance(value, str)]


def _text_key(data: dict[str, Any], result: list[dict]) -> str:
    """The field that was labelled. Its name is up to the labelling config."""
    targets = {item.get("to_name") for item in result if item.get("type") == "labels"}
    if len(targets) > 1:
        raise Refusal("the spans are in several texts. Label one text a task.")
    names = _string_keys(data)
    for key in (*targets, "text", *(names if len(names) == 1 else ())):
        if key in names:
            return key
    raise Refusal(f'it is unclear which of {list(data)} is the text. Put it under "text".')


def _events(text: str, result: list[dict], unit: str | None = None) -> list[Event]:
    spans, choices = [], []
    for item in result:
        kind = item["type"].strip().lower()
        if kind == "labels":
            value = item["value"]
            if not value["labels"]:
                raise Refusal(f"the span at {value['start']} has no label. Label or delete it.")
            spans += [
                marked(event["type"], value["start"], value["end"], value.get("text"))
                for event in type_only(value["labels"])
            ]
        elif kind == "choices":
            # A choice that has offsets is an attribute of that span.
            choices += [] if "start" in item["value"] else type_only(item["value"]["choices"])
        elif kind.endswith(("labels", "taxonomy")) or item.get("value", {}).keys() & _CONTENTS:
            raise Refusal(f"{kind!r} results can't be read. Use <Labels> or <Choices> on <Text>.")
    return distinct([*located(text, spans, unit), *choices])


def _from_record(record: Record) -> dict[str, Any]:
    events = list({identity(event): event for event in record.get("events", ())}.values())
    result = result_of(events)
    if names := sorted(record.unlocated_types):
        choice = {"from_name": _CHOICES, "to_name": "text", "type": "choices"}
        result.append(choice | {"value": {"choices": names}})
    data = without(packed(record, ("label", _CHOICES, *_BOOKKEEPING)), "event_types")
    if is_predicted(record):
        prediction: dict[str, Any] = {"model_version": "spacy_icd", "result": result}
        if events:
            prediction["score"] = min(event["score"] for event in events)
        return {"data": without(data, "suggestions"), "predictions": [prediction]}
    return {"data": data, **({"annotations": [{"result": result}]} if record.is_labelled else {})}
