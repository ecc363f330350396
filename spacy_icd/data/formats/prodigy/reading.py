"""Records from Prodigy's tasks."""

from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

from ...records import EVENT_KEYS, Record, Refusal
from ..extras import NOBODY_LOOKED, type_only, unpacked
from ..files import Note, converted, without
from ..links import is_event, linked
from ..offsets import UNIT_KEY, Event, located, marked, unit_of
from ..source import Source

_ANSWERS = ("accept", "reject", "ignore")
_BINARY_VIEWS = ("ner", "spans", "classification")
TASK_KEYS = ("spans", "relations", "tokens", "answer", "accept", "options", "label", "_view_id")
# On a span: its number among the events that share a trigger and a type.
TWIN = "twin"
SPAN_KEYS = ("label", "text", "answer", "token_start", "token_end", TWIN, *EVENT_KEYS)


def recognises(data: dict[str, Any]) -> bool:
    is_answered = data.get("answer") in _ANSWERS and ("spans" in data or "_task_hash" in data)
    return is_answered or "_view_id" in data


def read(source: Source) -> Iterator[Record]:
    return converted(source, "Prodigy", partial(_to_record, source=source))


def _to_record(task: dict[str, Any], note: Note, source: Source) -> dict[str, Any]:
    record, spans = without(task, *TASK_KEYS), task.get("spans") or []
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
    if has_relations := task.get("relations") is not None:
        accepted = [
            span for span, verdict in zip(spans, answers, strict=True) if verdict == "accept"
        ]
        events = _linked(task, accepted, source, note)
    events += type_only(_chosen(task))
    if _is_binary(task):
        events += type_only(task.get("label") or [])
        record["checked_types"] = []
    return unpacked(record, events, ["arguments"] if has_relations else ())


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
        return span["start"], span["end"], span["label"], span.get(TWIN)

    def end(link: dict[str, Any], name: str) -> dict[str, Any]:
        """A relation that a script wrote may name only a token."""
        if f"{name}_span" in link:
            return link[f"{name}_span"]
        token = task["tokens"][link[name]]
        around = (span for span in accepted if span["start"] <= token["start"] < span["end"])
        return next(around, {"start": token["start"], "end": token["end"], "label": None})

    pairs = [(end(link, "head"), end(link, "child"), link["label"]) for link in task["relations"]]
    given = {key(span): span for span in accepted}
    given |= {key(span): span for pair in pairs for span in pair[:2] if key(span) not in given}
    spans = dict(zip(given, _events(task, list(given.values())), strict=True))
    links = [(key(head), key(child), role) for head, child, role in pairs]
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
        | without(span, *SPAN_KEYS)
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
