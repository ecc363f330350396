"""Prodigy's JSONL: `spans`, and an `answer` that says what they are worth."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..records import EVENT_KEYS, Record, Refusal
from .extras import is_predicted, packed, type_only, unpacked
from .files import converted, without, write_json_lines
from .offsets import UNIT_KEY, Event, located, marked, unit_of

_ANSWERS = ("accept", "reject", "ignore")
_BINARY_VIEWS = ("ner", "spans", "classification")
_TASK_KEYS = ("spans", "tokens", "answer", "accept", "options", "label", "_view_id")
_SPAN_KEYS = ("label", "text", "answer", "token_start", "token_end", *EVENT_KEYS)


def recognises(data: dict[str, Any]) -> bool:
    is_answered = data.get("answer") in _ANSWERS and ("spans" in data or "_task_hash" in data)
    return is_answered or "_view_id" in data


def read(path: Path) -> Iterator[Record]:
    return converted(path, "Prodigy", _to_record)


def write(records: Iterable[Record], path: Path) -> None:
    write_json_lines(map(_from_record, records), path)


def _to_record(task: dict[str, Any]) -> dict[str, Any]:
    record = without(task, *_TASK_KEYS)
    answer = task.get("answer", "accept" if "spans" in task else "ignore")
    if answer not in _ANSWERS:
        raise Refusal(f'"answer" is {answer!r:.40}. Make it one of: {", ".join(_ANSWERS)}.')
    if answer == "ignore":
        return unpacked(record, None)
    spans = task.get("spans") or []
    # Merged binary decisions have an answer on each span.
    answers = [span.get("answer", answer) if answer == "accept" else answer for span in spans]
    judged = list(zip(_events(task, spans), answers, strict=True))
    if rejected := [event for event, verdict in judged if verdict == "reject"]:
        record["rejected"] = [*record.get("rejected", ()), *rejected]
    if answer == "reject":
        return unpacked(record, None)
    events = [event for event, verdict in judged if verdict == "accept"]
    events += type_only(task.get("accept") or [])
    if _is_binary(task):
        events += type_only(task.get("label") or [])
        record["checked_types"] = []
    return unpacked(record, events)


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
    task = packed(record, _TASK_KEYS) | {"_view_id": "spans_manual"}
    if record.is_labelled:
        task["spans"] = [_from_event(event) for event in record["events"] if "start" in event]
        if not is_predicted(record):
            task["answer"] = "accept"
    return task


def _from_event(event: Event) -> dict[str, Any]:
    span = {"start": event["start"], "end": event["end"], "text": event["trigger"]}
    return {**span, "label": event["type"], **without(event, *_SPAN_KEYS)}
