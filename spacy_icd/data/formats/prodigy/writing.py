"""Records as tasks for Prodigy's view of spans, or its view of relations."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from ...records import Record
from ...validation import identity
from ..extras import is_predicted, packed
from ..files import without, write_json_lines
from ..links import ARGUMENT, refuse_argument_type
from ..offsets import Event
from ..tokens import UNSPACED
from .reading import SPAN_KEYS, TASK_KEYS, TWIN

_TOKEN = re.compile(rf"[^\W{UNSPACED}]+|.", re.DOTALL)


def write(records: Iterable[Record], path: Path) -> None:
    write_json_lines(map(_with_spans, records), path)


def write_relations(records: Iterable[Record], path: Path) -> None:
    """Where arguments can be seen and changed."""
    write_json_lines(map(_with_relations, records), path)


def _with_spans(record: Record) -> dict[str, Any]:
    # Prodigy passes on a span's own keys, so only the events without one need to travel apart.
    unlocated = [event for event in record.get("events", ()) if "start" not in event]
    task = packed(record.changed(events=unlocated), TASK_KEYS) | {"_view_id": "spans_manual"}
    if record.is_labelled:
        task["spans"] = [
            {"start": event["start"], "end": event["end"], "text": event["trigger"]}
            | {"label": event["type"], **without(event, *SPAN_KEYS)}
            for event in _located(record)
        ]
    return task | _answer(record)


def _with_relations(record: Record) -> dict[str, Any]:
    refuse_argument_type(record)
    events = _located(record)
    tokens = _tokens(record.text, [*events, *(a for e in events for a in e.get("arguments", ()))])
    firsts, lasts = ({token[edge]: token["id"] for token in tokens} for edge in ("start", "end"))

    def span(label: str, item: Event) -> dict[str, Any]:
        start, end = item["start"], item["end"]
        places = {"token_start": firsts[start], "token_end": lasts[end]}
        return {"start": start, "end": end, **places, "label": label}

    triggers, fillers, relations, seen = [], {}, [], Counter[Any]()
    for event in events:
        twins = seen[identity(event)]
        seen[identity(event)] += 1
        triggers.append(head := span(event["type"], event) | ({TWIN: twins} if twins else {}))
        for argument in event.get("arguments", ()):
            fillers[argument["start"], argument["end"]] = child = span(ARGUMENT, argument)
            relations.append(
                {"head": head["token_end"], "child": child["token_end"], "label": argument["role"]}
                | {"head_span": head, "child_span": child}
            )
    task = packed(record, TASK_KEYS, ["arguments"]) | {"_view_id": "relations", "tokens": tokens}
    if record.is_labelled:
        task |= {"spans": [*triggers, *fillers.values()], "relations": relations}
    return task | _answer(record)


def _tokens(text: str, spans: Sequence[Event]) -> list[dict[str, Any]]:
    """Relations join tokens, so the task brings its own, which no span cuts."""
    starts, ends = ({span[edge] for span in spans} for edge in ("start", "end"))
    cuts = {0, *starts, *ends, *(found.end() for found in _TOKEN.finditer(text))}
    tokens: list[dict[str, Any]] = []
    for start, end in pairwise(sorted(cuts)):
        is_gap = text[start:end] == " " and start not in starts and end not in ends
        if is_gap and tokens and not tokens[-1]["ws"]:
            tokens[-1]["ws"] = True
        else:
            place = {"start": start, "end": end, "id": len(tokens)}
            tokens.append({"text": text[start:end], **place, "ws": False})
    return tokens


def _located(record: Record) -> list[Event]:
    return [event for event in record.get("events", ()) if "start" in event]


def _answer(record: Record) -> dict[str, str]:
    return {"answer": "accept"} if record.is_labelled and not is_predicted(record) else {}
