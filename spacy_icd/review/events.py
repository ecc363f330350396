"""The events of a workspace's texts: a text's review if it has one, or else its last prediction."""

import json
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from spacy.tokens import Doc

from ..data.records import Record
from ..text.incidents import with_incidents
from ..text.results import Argument, Event
from ..text.sentences import split_sentences
from .changes import Changes
from .database import Database
from .texts import fold

type Origin = Literal["", "reviewed", "predicted"]


class Filter(NamedTuple):
    """An empty field lets everything through."""

    type: str = ""
    status: str = ""
    origin: Origin = ""
    search: str = ""

    def passes(self, event: dict[str, Any]) -> bool:
        return self.type in ("", event["type"]) and self.status in ("", event.get("status"))


def event_records(
    database: Database, make_doc: Callable[[str], Doc], wanted: Filter, after: int = 0
) -> Iterator[tuple[int, Record]]:
    """Each text with an id over `after` that has such events, and a record of just those."""
    while rows := database.rows(
        "SELECT texts.id, text, extra, reviewer, labels, prediction FROM queue "
        "JOIN texts ON texts.id = queue.text_id LEFT JOIN reviews ON reviews.id = review_id "
        "WHERE queue.text_id > ?1 AND coalesce(labels, prediction) NOT NULL "
        "AND ?2 IN ('', iif(labels IS NULL, 'predicted', 'reviewed')) AND instr(folded, ?3) "
        "AND EXISTS (SELECT 1 FROM json_each(coalesce(labels, prediction), '$.events') "
        "WHERE ?4 IN ('', json_extract(value, '$.type')) "
        "AND ?5 IN ('', json_extract(value, '$.status'))) ORDER BY queue.text_id LIMIT 200",
        *(after, wanted.origin, fold(wanted.search), wanted.type, wanted.status),
    ):
        for text_id, text, extra, reviewer, labels, prediction in rows:
            events = json.loads(labels or prediction)["events"]
            if labels:
                events = _as_predicted(events, make_doc(text))
            facts = {"reviewed": bool(labels), "reviewer": (labels and reviewer) or None}
            chosen = list(filter(wanted.passes, events))
            yield text_id, Record({"text": text, **json.loads(extra), **facts, "events": chosen})
        after = rows[-1]["id"]


def coverage(database: Database) -> dict[str, int]:
    """How many unreviewed texts have no prediction, and how many have an earlier model's."""
    query = "SELECT count(*) FROM queue WHERE state IN ('open', 'skipped') AND scored_at < ?"
    missing, behind = (database.value(query, at) for at in (0, Changes(database).position))
    return {"unpredicted": missing, "outdated": behind - missing}


def _as_predicted(events: list[dict[str, Any]], doc: Doc) -> list[dict[str, Any]]:
    """With their sentences and, unless the review gives any, their incidents."""
    sentences, located = split_sentences(doc), [event for event in events if "start" in event]
    starts = [sentence.start_char for sentence in sentences]

    def span_of(item: dict[str, Any]) -> Any:
        return doc.char_span(item["start"], item["end"], alignment_mode="expand")

    def on_doc(event: dict[str, Any]) -> Event:
        fillers = [Argument(own["role"], span_of(own), 1) for own in event.get("arguments", ())]
        return Event(span_of(event), event["type"], 1, event.get("status"), arguments=fillers)

    if not any("incident" in event for event in events):
        for event, found in zip(located, with_incidents(list(map(on_doc, located))), strict=True):
            event["incident"] = found.incident
    for event in located:
        sentence = sentences[bisect_right(starts, event["start"]) - 1]
        end = sentence.start_char + len(sentence.text.rstrip())
        event["sentence"] = {"start": sentence.start_char, "end": end}
    return events
