"""The table of events: a row for each mention or incident, and a column for each role."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...records import RECORD_KEYS, Record
from ..files import without
from ..offsets import Event
from .columns import COLUMNS, DETAIL, ROLE, SOURCE, Key, Row, collected

_RESULTS = (*RECORD_KEYS, "suggestions", "cats", "novelty")


@dataclass(frozen=True)
class Layout:
    """What a row is, and which columns are there even if no event fills them."""

    per: str = "mention"
    has_status: bool = False
    roles: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.per not in ("mention", "incident"):
            raise ValueError(f'a row is per "mention" or per "incident", not {self.per!r}.')

    @property
    def columns(self) -> list[Key]:
        is_there = {
            "status": self.has_status,
            "incident": self.has_status or self.roles,
            "mentions": self.per == "incident",
        }
        details = [name for name in is_there if is_there[name]]
        return [*((DETAIL, name) for name in details), *((ROLE, role) for role in self.roles)]


def table_rows(records: Iterable[Record], layout: Layout | None = None) -> list[dict[str, Any]]:
    """The table as dicts with the same keys. An empty cell is None."""
    layout = layout or Layout()
    rows = (row for n, record in enumerate(records, 1) for row in event_rows(n, record, layout))
    with collected(rows, layout.columns) as table:
        return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def event_rows(number: int, record: Record, layout: Layout) -> Iterator[Row]:
    """The rows of the `number`th record, each with the record's other keys."""
    others: Row = {
        key if key == "id" else (SOURCE, str(key)): value
        for key, value in without(record, *_RESULTS).items()
    }
    happenings: dict[Any, list[Event]] = defaultdict(list)
    for place, event in enumerate(record.get("events", ())):
        is_joined = layout.per == "incident" and "incident" in event
        happenings[(event["type"], event["incident"]) if is_joined else place].append(event)
    for mentions in happenings.values():
        row = {"record": number, **_cells(mentions, record.text), **others}
        yield row | {(DETAIL, "mentions"): len(mentions)} if layout.per == "incident" else row
    if not happenings:
        # It has no row, but its keys are columns, so that these don't depend on what was found.
        yield others


def trigger_cells(event: Event) -> Row:
    return {key: event[key] for key in COLUMNS[2:-1] if key in event}


def _cells(mentions: Sequence[Event], text: str) -> Row:
    """The first mention's trigger, the best score, and all that any mention says."""
    row = trigger_cells(first := mentions[0])
    if scores := [event["score"] for event in mentions if "score" in event]:
        row["score"] = max(scores)
    row["sentence"] = _joined((_sentence(event, text) for event in mentions), " … ")
    if statuses := [event["status"] for event in mentions if "status" in event]:
        row[DETAIL, "status"] = _joined(statuses)
    if "incident" in first:
        row[DETAIL, "incident"] = first["incident"]
    fillers = defaultdict(list)
    for event in mentions:
        for argument in sorted(event.get("arguments", ()), key=lambda a: a["start"]):
            fillers[argument["role"]].append(argument["text"])
    return row | {(ROLE, role): _joined(words) for role, words in fillers.items()}


def _sentence(event: Event, text: str) -> str:
    bounds = event.get("sentence")
    return text[bounds.get("start") : bounds.get("end")] if isinstance(bounds, dict) else text


def _joined(parts: Iterable[str], separator: str = "; ") -> str:
    return separator.join(dict.fromkeys(parts))
