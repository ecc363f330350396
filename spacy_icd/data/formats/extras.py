"""What an annotation tool has no field for travels with its text, as keys that it passes on."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from ..records import EVENT_KEYS, Record
from ..validation import identity
from .files import without
from .offsets import UNIT_KEY, Event, distinct

_TYPES, _DETAILS, _SHELTERED = "event_types", "event_details", "other_keys"


def packed(record: Record, reserved: Collection[str] = ()) -> dict[str, Any]:
    """All of a record but its triggers. Keys that the tool would take for its own are nested."""
    clashing = [key for key in record if key in (*reserved, _TYPES, _DETAILS, _SHELTERED, UNIT_KEY)]
    data = without(record, "events", *clashing)
    if clashing:
        data[_SHELTERED] = {key: record[key] for key in clashing}
    if record.unlocated_types:
        data[_TYPES] = sorted(record.unlocated_types)
    events = record.get("events", ())
    if detailed := {identity(event) for event in events if without(event, *EVENT_KEYS)}:
        data[_DETAILS] = [event for event in events if identity(event) in detailed]
    return data


def unpacked(data: dict[str, Any], events: Iterable[Event] | None) -> dict[str, Any]:
    """A record of what was `packed` and the tool's events, which are None for unlabelled text."""
    record = without(data, "events", _TYPES, _DETAILS, _SHELTERED, UNIT_KEY)
    record |= data.get(_SHELTERED, {})
    if events is None:
        return record
    details = defaultdict(list)
    for event in data.get(_DETAILS, ()):
        details[identity(event)].append(event)
    marked = [*events, *type_only(data.get(_TYPES, []))]
    record["events"] = distinct(e for event in marked for e in details[identity(event)] or [event])
    if record.get("rejected"):
        # A span that someone has marked since is no longer rejected.
        accepted = set(map(identity, record["events"]))
        record["rejected"] = [e for e in record["rejected"] if identity(e) not in accepted]
    return record


def type_only(names: Any) -> list[Event]:
    return [{"type": name} for name in ([names] if isinstance(names, str) else names)]


def is_predicted(record: Record) -> bool:
    return "suggestions" in record and all("score" in event for event in record.get("events", ()))
