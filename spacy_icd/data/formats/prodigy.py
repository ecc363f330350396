"""Prodigy's JSONL: `spans`, and an `answer` that says what they are worth."""

from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..records import EVENT_KEYS, Record, Refusal
from .extras import NOBODY_LOOKED, is_predicted, packed, type_only, unpacked
from .files import Note, converted, without, write_json_lines
from .links import is_event, linked
from .offsets import UNIT_KEY, Event, located, marked, unit_of
from .source import Source

_ANSWERS = ("accept", "reject", "ignore")
_BINARY_VIEWS = ("ner", "spans", "classification")
_TASK_KEYS = ("spans", "relations", "tokens", "answer", "accept", "options", "label", "_view_id")
_SPAN_KEYS = ("label", "text", "answer", "token_start", "token_end", *EVENT_KEYS)


def recognises(data: dict[str, Any]) -> bool:
    is_answered = data.get("answer") in _ANSWERS and ("spans" in data or "_task_hash" in data)
    return is_answered or "_view_id" in data


def read(source: Source) -> Iterator[Record]:
    return converted(source, "Prodigy", partial(_to_record, source=source))


def write(records: Iterable[Record], path: Path) -> None:
    write_json_lines(map(_from_record, records), path)


def _to_record(task: dict[str, Any], note: Note, source: Source) -> dict[str, Any]:
    record, spans = without(task, *_TASK_KEYS), task.get("spans") or []
    if source.texts_only:
        return unpacked(record, None)
    if "answer" not in task and not spans and not ("spans" in task and source.empty_is_negative):
        if "spans" in task:
            note(NOBODY_LOOKED)
        return unpacked(record, None)
    if (answer := str(task.get("answer", "accept")).strip().lower()) not in _ANSWERS:
        raise Refusal(f'"answer" is {task["answer"]!r:.40}. Make it one of: {", ".join(_ANSWERS)}.')
    if answer == "ignore" or (answer == "reject" and not (spans or task.get("label"))):
        note("Left tasks unlabelled that were ignored, or rejected with no span or label")
        return unpacked(record, None)
    # Merged binary decisions have an answer on each span.
    answers = [span.get("answer", answer) if answer == "accept" else answer for span in spans]
    judged = list(zip(_events(task, spans), answers, strict=True))
    if rejected := [event for event, verdict in judged if verdict == "reject"]:
        record["rejected"] = [*record.get("rejected", ()), *rejected]
    if answer == "reject" and spans:
        return unpacked(record, None)
    if answer == "reject":
        return unpacked(record | {"checked_types": [task["label"]]}, [])
    events = [event for event, verdict in judged if verdict == "accept"]
    if task.get("relations"):
        accepted = [
            span for span, verdict in zip(spans, answers, strict=True) if verdict == "accept"
        ]
        events = _linked(task, accepted, source, note)
    events += type_only(_chosen(task))
    if _is_binary(task):
        events += type_only(task.get("label") or [])
        record["checked_types"] = []
    return unpacked(record, events)


def _chosen(task: dict[str, Any]) -> list[Any]:
    """An option whose id is only a number is known by its text."""
    texts = {str(option["id"]): option.get("text") for option in task.get("options") or ()}
    chosen = [event["type"] for event in type_only(task.get("accept") or [])]
    return [texts.get(str(name), name) if str(name).isdecimal() else name for name in chosen]


def _linked(
    task: dict[str, Any], accepted: list[dict[str, Any]], source: Source, note: Note
) -> list[Event]:
    """The relations view also links words that are no span, and have no label."""

    def key(span: dict[str, Any]) -> Hashable:
        return span["start"], span["end"], span["label"]

    ends = [link[end] for link in task["relations"] for end in ("head_span", "child_span")]
    given = {key(span): span for span in (*ends, *accepted)}
    spans = dict(zip(given, _events(task, list(given.values())), strict=True))
    links = [(key(r["head_span"]), key(r["child_span"]), r["label"]) for r in task["relations"]]
    triggers = [key(span) for span in accepted if is_event(span["label"], source.event_labels)]
    return linked(spans, links, triggers, bool(source.event_labels), note)


def _is_binary(task: dict[str, Any]) -> bool:
    """Whether someone said yes or no to a suggestion, and didn't look for other events."""
    if task.get("_view_id"):
        return task["_view_id"] in _BINARY_VIEWS
    # Old versions don't name the view, but show the model's score for a binary question.
    spans = task.get("spans") or ()
    return (
        "label" in task or "score" in (task.get("meta") or ()) or any("answer" in s for s in spans)
    )


def _events(task: dict[str, Any], spans: list[dict[str, Any]]) -> list[Event]:
    events = [
        marked(span["label"], span["start"], span["end"], span.get("text"))
        | without(span, *_SPAN_KEYS)
        for span in spans
    ]
    return located(task["text"], events, task.get(UNIT_KEY) or _token_unit(task, events))


def _token_unit(task: dict[str, Any], events: list[Event]) -> str | None:
    """Spans that start and end with tokens count as those do, and tokens come with their text."""
    tokens = [
        marked(None, token["start"], token["end"], token["text"])
        for token in task.get("tokens") or ()
        if events and "start" in token
    ]
    follow = all(
        {e[edge] for e in events} <= {t[edge] for t in tokens} for edge in ("start", "end")
    )
    return unit_of(task["text"], tokens) if tokens and follow else None


def _from_record(record: Record) -> dict[str, Any]:
    # Prodigy passes on a span's own keys, so only the events without one need to travel apart.
    unlocated = [event for event in record.get("events", ()) if "start" not in event]
    task = packed(record.changed(events=unlocated), _TASK_KEYS) | {"_view_id": "spans_manual"}
    if record.is_labelled:
        task["spans"] = [_from_event(event) for event in record["events"] if "start" in event]
        if not is_predicted(record):
            task["answer"] = "accept"
    return task


def _from_event(event: Event) -> dict[str, Any]:
    span = {"start": event["start"], "end": event["end"], "text": event["trigger"]}
    return {**span, "label": event["type"], **without(event, *_SPAN_KEYS)}
