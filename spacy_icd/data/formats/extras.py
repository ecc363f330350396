"""What an annotation tool has no field for travels with its text, as keys that it passes on."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ..records import Record
from .files import without
from .offsets import UNIT_KEY, Event, distinct

_TYPES = "event_types"
_SHELTERED = "other_keys"


def packed(record: Record, reserved: Collection[str] = ()) -> dict[str, Any]:
    """All of a record but its triggers. Keys that the tool would take for its own are nested."""
    clashing = [key for key in record if key in (*reserved, _TYPES, _SHELTERED, UNIT_KEY)]
    data = without(record, "events", *clashing)
    if clashing:
        data[_SHELTERED] = {key: record[key] for key in clashing}
    if record.unlocated_types:
        data[_TYPES] = sorted(record.unlocated_types)
    return data


def unpacked(data: dict[str, Any], events: Iterable[Event] | None) -> dict[str, Any]:
    """A record of what was `packed` and the tool's events, which are None for unlabelled text."""
    record = without(data, "events", _TYPES, _SHELTERED, UNIT_KEY) | data.get(_SHELTERED, {})
    if events is None:
        return record
    record["events"] = distinct([*events, *type_only(data.get(_TYPES, []))])
    if record.get("rejected"):
        # A span that someone has marked since is no longer rejected.
        accepted = set(map(_identity, record["events"]))
        record["rejected"] = [e for e in record["rejected"] if _identity(e) not in accepted]
    return record


def type_only(names: Any) -> list[Event]:
    return [{"type": name} for name in ([names] if isinstance(names, str) else names)]


def is_predicted(record: Record) -> bool:
    return "suggestions" in record and all("score" in event for event in record.get("events", ()))


def _identity(event: Mapping[str, Any]) -> tuple[Any, ...]:
    return event["type"], event.get("start"), event.get("end")
