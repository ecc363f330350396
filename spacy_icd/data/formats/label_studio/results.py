"""An annotation's or a prediction's result items as events, and back."""

import re
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from ....storage.checksums import digest
from ...records import STATUSES, Refusal
from ..extras import type_only
from ..files import Note
from ..links import linked
from ..offsets import UNIT_KEY, Event, located, marked
from .labelling import AS_ADDRESS, Control, Labelling

_WEB_ADDRESS = re.compile(r"https?://\S+")
_FILE_ADDRESS = re.compile(
    r"/data/(upload|local-files)/.+|/tasks/\d+/(resolve|presign)/.+|(s3|gs|azure-blob)://.+"
    r"|https?://\S+\.(txt|md)(\?\S*)?"
)
_OURS = Labelling()


def text_of(data: Mapping[str, Any], labelling: Labelling) -> str:
    """The text of a task's data. Raises ValueError if it has only a file's address."""
    if _FILE_ADDRESS.fullmatch(text := labelling.text_of(data)):
        raise Refusal(AS_ADDRESS)
    return text


def events_of(
    data: Mapping[str, Any], result: list[dict], labelling: Labelling, note: Note = lambda _: None
) -> list[Event]:
    """The events that an annotation's `result` marks in the task with this `data`."""
    text = text_of(data, labelling)
    triggers, types = ({c.name for c in group} for group in (labelling.triggers, labelling.types))
    spans: dict[Hashable, Event] = {}
    regions: dict[Any, list[Hashable]] = {}
    marks, chosen, statuses, relations = [], [], {}, []
    for number, item in enumerate(result):
        kind, name, value = kind_of(item), item.get("from_name", ""), item.get("value", {})
        if kind == "relation":
            relations.append(item)
        elif kind == "labels" and item.get("to_name", labelling.to_name) == labelling.to_name:
            if name in triggers and not value["labels"]:
                raise Refusal(f"the span at {value['start']} has no label. Label or delete it.")
            for label in (event["type"] for event in type_only(value["labels"])):
                spans[key := (number, label)] = _marked(label, value, text)
                regions.setdefault(item.get("id"), []).append(key)
                marks += [key] if name in triggers and labelling.is_event(label) else []
        elif kind == "choices" and "start" in value and (status := _status(value["choices"])):
            statuses[item.get("id")] = status
        elif kind == "choices" and "start" not in value and name in types:
            chosen += [e for e in type_only(value["choices"]) if labelling.is_event(e["type"])]
        else:
            note(f"Left out the results of the control {name!r}")
    spans = dict(zip(spans, located(text, list(spans.values()), data.get(UNIT_KEY)), strict=True))
    for region, status in statuses.items():
        for mark in regions.get(region, ()):
            spans[mark]["status"] = status
    links = [
        (first, second, role)
        for item in relations
        for first in regions.get(item["from_id"], [None])
        for second in regions.get(item["to_id"], [None])
        for role in item.get("labels") or [None]
    ]
    events = linked(spans, links, marks, labelling.is_certain, note)
    # A choice says nothing new of a type whose trigger is marked.
    marked_types = {event["type"] for event in events}
    return events + [event for event in chosen if event["type"] not in marked_types]


def result_of(events: Iterable[Mapping], labelling: Labelling = _OURS) -> list[dict]:
    """The result items that show these events, as far as the project has controls for them."""
    result: list[dict] = []
    fillers: dict[str, dict] = {}
    names: dict[Control, list[str]] = {control: [] for control in labelling.types}
    for number, event in enumerate(events):
        name = event["type"]
        if "start" not in event or not (control := _offering(labelling.triggers, name)):
            if control := _offering(labelling.types, name):
                names[control].append(name)
            continue
        trigger = _region(control, event, event["trigger"], name, number)
        result.append(trigger)
        if (status := labelling.status) and "status" in event:
            for choice in (label for label in status.labels if label.lower() == event["status"]):
                value = {key: trigger["value"][key] for key in ("start", "end", "text")}
                result.append(_item(status, value | {"choices": [choice]}) | {"id": trigger["id"]})
        for argument in event.get("arguments", ()) if labelling.arguments else ():
            if control := _offering([labelling.arguments], argument["role"]):
                filler = _region(control, argument, argument["text"], argument["role"])
                fillers[filler["id"]] = filler
                link = {"from_id": trigger["id"], "to_id": filler["id"], "direction": "right"}
                result.append({"type": "relation", **link})
    for control, chosen in names.items():
        if chosen:
            choices = list(dict.fromkeys(chosen))[: None if control.is_multiple else 1]
            result.append(_item(control, {"choices": choices}))
    # Label Studio needs a region before a relation to it.
    return sorted([*result, *fillers.values()], key=lambda item: item["type"] == "relation")


def kind_of(item: Mapping[str, Any]) -> str:
    return item["type"].strip().lower()


def _marked(label: Any, value: Mapping[str, Any], text: str) -> Event:
    # For a text that it fetched from an address, Label Studio saves no words with a span.
    if "text" not in value and _WEB_ADDRESS.fullmatch(text):
        raise Refusal(AS_ADDRESS)
    return marked(label, value["start"], value["end"], value.get("text"))


def _status(choices: Any) -> str | None:
    names = (str(event["type"]).strip().lower() for event in type_only(choices))
    return next((name for name in names if name in STATUSES), None)


def _offering(controls: Iterable[Control | None], label: str) -> Control | None:
    return next(
        (c for c in controls if c and (label in c.labels or c.dynamic or not c.labels)), None
    )


def _region(control: Control, span: Mapping, words: str, label: str, number: int = -1) -> dict:
    value = {"start": span["start"], "end": span["end"], "text": words, "labels": [label]}
    score = {"score": span["score"]} if "score" in span else {}
    return {"id": f"{digest(value, number):x}", **_item(control, value), **score}


def _item(control: Control, value: dict[str, Any]) -> dict[str, Any]:
    names = {"from_name": control.name, "to_name": control.to_name}
    return names | {"type": control.kind, "value": value}
