"""Files of tasks: with `data`, `annotations` and `predictions`, or the flat JSON-MIN export."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ...records import Record, Refusal
from ..extras import TYPES as TYPE_KEY
from ..extras import is_predicted, packed, unpacked
from ..files import Note, converted, layout, objects_in, spare_name, to_json, without, write_text
from ..json_values import json_objects
from ..offsets import UNIT_KEY, located, marked
from ..source import Source
from .labelling import ARGUMENTS, STATUS, TYPES, UNNAMED, Control, Labelling, is_labelling
from .results import events_of, kind_of, result_of, text_of

_SHOWN = ("arguments", "status")
_BOOKKEEPING = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_RESERVED = ("label", TYPES, ARGUMENTS, STATUS, *_BOOKKEEPING)


def recognises(data: dict[str, Any]) -> bool:
    is_flat = data.keys() >= {"annotation_id", "lead_time"} or any(map(_is_spans, data.values()))
    return is_flat or (_is_full(data) and "text" not in data)


def read(source: Source) -> Iterator[Record]:
    if source.label_config:
        with layout(str(source.label_config), "Label Studio"):
            config = Source(Path(source.label_config)).text()
            labelling = Labelling.parse(config, source.event_labels)
        flat = _flat_controls(source.quiet(), [control.name for control in labelling.controls])
    else:
        flat = _flat_controls(source.quiet(), source.event_labels)
        labelling = _inferred(source.quiet(), flat)
    if source.text_column:
        labelling = labelling._replace(template=f"${source.text_column}")
    convert = partial(_to_record, source=source, labelling=labelling, flat=flat)
    return converted(source, "Label Studio", convert)


def write(records: Iterable[Record], path: Path) -> None:
    tasks = map(to_json, map(_from_record, records))
    items = ((",\n" if number else "\n") + task for number, task in enumerate(tasks))
    write_text(chain(["["], items, ["\n]\n"]), path)


def _is_full(task: dict[str, Any]) -> bool:
    return isinstance(task.get("data"), dict)


def _is_spans(value: Any) -> bool:
    return any(item.keys() >= {"start", "end", "labels"} for item in objects_in(value))


def _flat_controls(source: Source, named: Collection[str]) -> set[str]:
    """JSON-MIN leaves out a control that wasn't used, and writes a single choice like data."""
    controls = set()
    for _, task in json_objects(source):
        if isinstance(task, dict) and _is_full(task):
            break
        for key, value in task.items() if isinstance(task, dict) else ():
            has_choices = isinstance(value, dict) and "choices" in value
            # A list of objects under such a name holds the task's own labels to choose from.
            is_named = key in (TYPES, *named) and not objects_in(value)
            if is_named or has_choices or _is_spans(value):
                controls.add(key)
    return controls


def _inferred(source: Source, flat: Collection[str]) -> Labelling:
    """An export lacks its config, but its results show the controls, and their words the text."""
    labels: dict[Control, dict[str, None]] = {}
    fitting = Counter[str]()
    for origin, task in json_objects(source):
        with layout(origin, "Label Studio"):
            data, result = _parts(task, flat, lambda _: None)
            for item in result or ():
                value, kind = item.get("value", {}), kind_of(item)
                if is_labelling(kind) or value.keys() & {"labels", "choices"}:
                    names = item.get("from_name", ""), kind, item.get("to_name", "text")
                    control = Control(*names, per_region=kind == "choices" and "start" in value)
                    given = value.get(kind) or []
                    given = [given] if isinstance(given, str) else given
                    labels.setdefault(control, {}).update(dict.fromkeys(map(str, given)))
            fitting.update(_fitting_keys(data, result or []))
    controls = [control._replace(labels=tuple(names)) for control, names in labels.items()]
    with layout(str(source.path), "Label Studio"):
        chosen = source.event_labels if controls else ()
        labelling = Labelling.of([] if source.texts_only else controls, chosen)
    best = [key for key, count in fitting.items() if count == max(fitting.values())]
    key = _evident_key(best, [control.to_name for control in (*labelling.controls, *controls)])
    return labelling._replace(template=f"${key}" if key else "")


def _fitting_keys(data: Mapping[str, Any], result: list[dict]) -> Iterator[str]:
    values = [item["value"] for item in result if kind_of(item) == "labels"]
    spans = [marked(None, v["start"], v["end"], v.get("text")) for v in values]
    for key, text in _strings(data) if spans else ():
        with suppress(Refusal):
            located(text, spans, data.get(UNIT_KEY))
            yield key


def _strings(data: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in without(data, "id", UNIT_KEY).items():
        if isinstance(value, dict):
            yield from _strings(value, f"{prefix}{key}.")
        elif isinstance(value, str):
            yield prefix + key, value


def _evident_key(keys: list[str], names: Iterable[str]) -> str | None:
    only = keys if len(keys) == 1 else []
    return next((key for key in (*names, "text", UNNAMED, *only) if key in keys), None)


def _to_record(
    task: dict[str, Any], note: Note, source: Source, labelling: Labelling, flat: Collection[str]
) -> dict[str, Any]:
    data, result = _parts(task, flat, note)
    if not labelling.template:
        keys = [key for key, _ in _strings(data)] + ["text"] * ("text" in data)
        if not (key := _evident_key(keys, [labelling.to_name])):
            raise Refusal(f"it is unclear which of {keys} is the text. Name it with --text-column.")
        labelling = labelling._replace(template="$text" if key == UNNAMED else f"${key}")
    record: dict[str, Any] = {"text": text_of(data, labelling)}
    if labelling.text_key != "text" and "text" in data:
        record[spare_name("text", data)] = data["text"]
    record |= without(data, labelling.text_key or "", "text", UNNAMED)
    if result is None or source.texts_only:
        return unpacked(record, None)
    if not _is_full(task) and not flat and len(others := dict(_strings(record))) > 1:
        raise Refusal(
            f"JSON-MIN doesn't tell whether any of {list(others)} is a choice. Export as JSON "
            "instead, or name the control with --event-labels."
        )
    events = events_of(data, result, labelling, note)
    if source.label_config and (offered := labelling.offered(data)):
        record["checked_types"] = offered
    if not _is_full(task):
        note("JSON-MIN lacks arguments, status and ground truth; the JSON export has them")
    return unpacked(record, events, _SHOWN if _is_full(task) else ())


def _parts(task: dict[str, Any], flat: Collection[str], note: Note) -> tuple[dict, list | None]:
    """A task's data, and the result of its ground truth or else its latest annotation."""
    if not _is_full(task):
        return _flat_parts(task, flat)
    annotations = task.get("annotations") or task.get("completions") or []
    done = [a for a in annotations if not (a.get("was_cancelled") or a.get("skipped"))]
    done.sort(key=lambda a: (bool(a.get("ground_truth")), a.get("updated_at") or ""))
    if len(done) > 1:
        note("Took the ground truth, or else the latest, of a task's several annotations")
    elif annotations and not done:
        note("Left tasks unlabelled that were skipped")
    elif not done and (task.get("predictions") or task.get("drafts")):
        note("Left tasks unlabelled that have only predictions or drafts")
    identity = {"id": task["id"]} if "id" in task else {}
    return identity | task["data"], list(done[-1]["result"]) if done else None


def _flat_parts(task: dict[str, Any], controls: Collection[str]) -> tuple[dict, list | None]:
    result = []
    for name in (key for key in task if key in controls and task[key]):
        value = task[name]
        values = objects_in(value) or [value if isinstance(value, dict) else {"choices": value}]
        kinds = ("labels" if "labels" in item else "choices" for item in values)
        result += [
            {"from_name": name, "type": kind, "value": item}
            for kind, item in zip(kinds, values, strict=True)
        ]
    is_labelled = (result or task.get("annotation_id")) and not task.get("was_cancelled")
    return without(task, *controls, *_BOOKKEEPING, "was_cancelled"), result if is_labelled else None


def _from_record(record: Record) -> dict[str, Any]:
    events = record.get("events", ())
    result, data = result_of(events), packed(record, _RESERVED, _SHOWN)
    # Choices show the types that have no trigger, so only one that also has a trigger must travel.
    both = sorted(record.unlocated_types & {trigger.type for trigger in record.triggers})
    data = without(data, TYPE_KEY) | ({TYPE_KEY: both} if both else {})
    if is_predicted(record):
        prediction: dict[str, Any] = {"model_version": "spacy_icd", "result": result}
        if events:
            prediction["score"] = min(event["score"] for event in events)
        texts = packed(record.unlabelled(), _RESERVED)
        return {"data": without(texts, "suggestions"), "predictions": [prediction]}
    return {"data": data, **({"annotations": [{"result": result}]} if record.is_labelled else {})}
