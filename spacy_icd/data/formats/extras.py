"""What an annotation tool has no field for travels with its text, as keys that it passes on."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from ..records import EVENT_KEYS, Record
from ..validation import ARGUMENT_KEYS, checked_record, identity
from .files import without
from .offsets import UNIT_KEY, Event, distinct

TYPES, DETAILS, _SHELTERED = "event_types", "event_details", "other_keys"
# Says that someone looked at a text which has no span, where a tool's empty list doesn't.
LOOKED_AT = "looked_at"
NOBODY_LOOKED = (
    "Left texts with no span unlabelled, since perhaps nobody opened them; "
    "--empty-is-negative says that they have no event"
)
# Set by `unpacked` for the report, which takes it off again.
HAS_STRAY_DETAILS = "has_stray_event_details"
_OURS = (TYPES, DETAILS, _SHELTERED, LOOKED_AT, UNIT_KEY)


def packed(
    record: Record, reserved: Collection[str] = (), shown: Collection[str] = ()
) -> dict[str, Any]:
    """All of a record but its triggers, and those keys of its events that the tool has `shown`.

    The keys that the tool has `reserved`, and would take for its own, are nested.
    """
    clashing = [key for key in record if key in (*reserved, *_OURS)]
    data = without(record, "events", *clashing)
    if clashing:
        data[_SHELTERED] = {key: record[key] for key in clashing}
    if record.unlocated_types:
        data[TYPES] = sorted(record.unlocated_types)
    events = record.get("events", ())
    if detailed := {identity(event) for event in events if _has_more_than(shown, event)}:
        data[DETAILS] = [event for event in events if identity(event) in detailed]
    return data


def unpacked(
    data: dict[str, Any], events: Iterable[Event] | None, shown: Collection[str] = ()
) -> dict[str, Any]:
    """A record of what was `packed` and the tool's events, which are None for unlabelled text.

    The tool has the last word on what it has shown, since people may have changed that.
    """
    record = without(data, "events", *_OURS) | data.get(_SHELTERED, {})
    if events is None:
        return record
    details = defaultdict(list)
    if DETAILS in data:
        for event in checked_record({"text": data["text"], "events": data[DETAILS]})["events"]:
            details[identity(event)].append(event)
    marked = [*events, *type_only(data.get(TYPES, []))]
    if details.keys() - set(map(identity, marked)):
        record[HAS_STRAY_DETAILS] = True
    whole = []
    for event in marked:
        known = details[identity(event)]
        if known and shown and "start" in event:
            whole.append(_updated(known.pop(0), event, shown))
        else:
            whole += known or [event]
    record["events"] = distinct(whole)
    if record.get("rejected"):
        # A span that someone has marked since is no longer rejected.
        accepted = set(map(identity, record["events"]))
        record["rejected"] = [e for e in record["rejected"] if identity(e) not in accepted]
    return record


def looked_at(record: Record) -> dict[str, bool]:
    """For a tool that gives the same empty list for a text with no event and one never opened."""
    return {LOOKED_AT: True} if record.is_labelled and not record.triggers else {}


def type_only(names: Any) -> list[Event]:
    return [{"type": name} for name in ([names] if isinstance(names, str) else names)]


def is_predicted(record: Record) -> bool:
    events = record.get("events")
    has_results = "suggestions" in record and events is not None
    return has_results and all("score" in event for event in events or ())


def _has_more_than(shown: Collection[str], event: Event) -> bool:
    arguments = event.get("arguments")
    # No tool tells an event with no arguments from one whose arguments nobody looked for.
    return bool(
        without(event, *EVENT_KEYS, *(shown if "start" in event else ()))
        or arguments == []
        or any(without(argument, *ARGUMENT_KEYS) for argument in arguments or ())
    )


def _updated(old: Event, new: Event, shown: Collection[str]) -> Event:
    event = without(old, *shown) | new
    if "arguments" in old and "arguments" in shown:
        known = {(a["role"], a["start"], a["end"]): a for a in old["arguments"]}
        given = new.get("arguments", ())
        event["arguments"] = [known.get((a["role"], a["start"], a["end"]), a) for a in given]
    return event
