"""One labelling of one text, with where it came from and what it implies."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Any, Self

from .labels import infer_checked
from .records import EVENT_KEYS, Record, Trigger, event_of, triggers_of

type Event = dict[str, Any]

# What an event may say beside its type and trigger. Without the key, nobody said.
DETAILS = ("arguments", "status", "incident")


class Source(StrEnum):
    """The way by which a labelling came."""

    TEACHING = "teaching"
    ROUND = "round"
    REVIEW = "review"


@lru_cache(4_096)
def shared(names: frozenset[str]) -> frozenset[str]:
    """One object for equal sets, since thousands of texts may be checked for the same types."""
    return names


@dataclass(frozen=True, eq=False)
class Version:
    """All that was inferred when it was taught is written down, so a later fit needn't guess."""

    text: str
    events: tuple[Event, ...]
    rejected: tuple[Trigger, ...]
    # The types that the text lacks unless it has an event of them.
    looked_for: frozenset[str]
    # The types that a marked span is known not to have, because someone chose among them.
    ruled_out: frozenset[str]
    # Whether it added no type, so that it may put the known ones right.
    is_correction: bool
    source: Source
    origin: str
    # The call or round that brought it, and its number there. Later ones are greater.
    place: tuple[int, int]
    # Whether it had an event of a type that has since been removed.
    had_other_event: bool = False

    @cached_property
    def record(self) -> Record:
        return make_record(self.text, self.events, self.rejected, self.looked_for, self.origin)

    @cached_property
    def triggers(self) -> list[Trigger]:
        return triggers_of(self.events)

    @cached_property
    def types(self) -> frozenset[str]:
        return frozenset(event["type"] for event in self.events)

    @cached_property
    def checked(self) -> frozenset[str]:
        """The types whose triggers in this text are all marked."""
        unlocated = {event["type"] for event in self.events if "start" not in event}
        if not unlocated:
            return self.looked_for
        return shared(self.looked_for - unlocated) if self.triggers else frozenset()

    @property
    def says_nothing(self) -> bool:
        return not (self.events or self.rejected or self.looked_for)

    def has_marks(self, events: Iterable[Event], rejected: Iterable[Trigger]) -> bool:
        """Whether it marks and rejects just these, whatever their details."""
        own, given = ({place_of(event) for event in side} for side in (self.events, events))
        return own == given and set(self.rejected) == set(rejected)

    def to_json(self, names: Callable[[frozenset[str]], Any] = sorted) -> dict[str, Any]:
        """`names` writes a set of types."""
        values = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return values | {"looked_for": names(self.looked_for), "ruled_out": names(self.ruled_out)}

    @classmethod
    def from_json(
        cls, values: Mapping[str, Any], names: Callable[[Any], frozenset[str]] = frozenset
    ) -> Self:
        typed = {
            "events": tuple(values["events"]),
            "rejected": tuple(Trigger(*trigger) for trigger in values["rejected"]),
            "looked_for": shared(names(values["looked_for"])),
            "ruled_out": shared(names(values["ruled_out"])),
            "source": Source(values["source"]),
            "place": tuple(values["place"]),
        }
        return cls(**{**values, **typed})

    def after(self, batch: int) -> Self:
        """With its batch counted on from another store's."""
        return replace(self, place=(batch + self.place[0], self.place[1]))


def interpret(
    records: Sequence[Record],
    known: Collection[str],
    was_taught: Callable[[str], bool],
    source: Source,
    batch: int,
) -> list[Version]:
    """What records mean to a pipeline that knows some types. Unlabelled ones are left out.

    Marked spans have no other known type where someone chose among known types or marked a text
    again, unless `checked_types` says what they looked for. A file of new types may not know
    the old ones.
    """
    assumed, known = frozenset(infer_checked(records, known)), frozenset(known)
    versions = []
    for number, record in enumerate(records):
        is_silent, adds_no_type = "checked_types" not in record, record.types <= known
        is_choice = (
            is_silent and bool(record.triggers) and (adds_no_type or was_taught(record.text))
        )
        version = Version(
            record.text,
            distinct(map(_labels_of, record.get("events", ()))),
            tuple(record.rejected),
            shared(assumed if is_silent and record.is_labelled else record.looked_for),
            shared(known if is_choice else frozenset()),
            is_correction=adds_no_type and bool(known),
            source=source,
            origin=record.origin,
            place=(batch, number),
        )
        versions += [] if version.says_nothing else [version]
    return versions


def place_of(event: Event) -> tuple[Any, Any, str]:
    """Equal to the event's Trigger, if it has one."""
    return event.get("start"), event.get("end"), event["type"]


def has_arguments(event: Event) -> bool:
    """Whether someone looked for the arguments of its trigger, even if they found none."""
    return "arguments" in event and "start" in event


def distinct(events: Iterable[Event]) -> tuple[Event, ...]:
    """Two events may share a trigger and a type, if their details differ."""
    by_place: dict[Any, list[Event]] = {}
    for event in events:
        if event not in (same := by_place.setdefault(place_of(event), [])):
            same.append(event)
    return tuple(event for same in by_place.values() for event in same)


def make_record(
    text: str,
    events: Iterable[Event],
    rejected: Iterable[Trigger],
    looked_for: Iterable[str],
    origin: str,
) -> Record:
    record = Record(text=text, events=list(events), checked_types=sorted(looked_for))
    if refusals := [event_of(text, trigger) for trigger in rejected]:
        record["rejected"] = refusals
    record.origin = origin
    return record


def _labels_of(event: Event) -> Event:
    return {key: event[key] for key in (*EVENT_KEYS, *DETAILS) if key in event}
