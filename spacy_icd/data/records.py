"""The record: one text and what is known about its events."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

from .validation import (
    EVENT_KEYS,
    MAX_TEXT_LENGTH,
    RECORD_KEYS,
    STATUSES,
    Refusal,
    checked_record,
    type_name,
    whole,
)

__all__ = [
    "EVENT_KEYS",
    "MAX_TEXT_LENGTH",
    "RECORD_KEYS",
    "STATUSES",
    "Record",
    "Refusal",
    "Trigger",
    "event_of",
    "event_types",
    "parse_records",
    "trigger_types",
    "triggers_of",
    "type_name",
    "whole",
]


class Trigger(NamedTuple):
    """A typed span, in code points with the end excluded."""

    start: int
    end: int
    type: str


class Record(dict[str, Any]):
    """A valid record. It is a plain JSON object, and also knows where it came from."""

    origin = "record"

    @classmethod
    def parse(cls, data: Any, origin: str = "record") -> Self:
        """Check `data` and give every span its offsets; raise ValueError naming `origin`."""
        try:
            record = cls(checked_record(data))
        except ValueError as error:
            raise ValueError(f"{origin}: {error}") from None
        record.origin = origin
        return record

    def changed(self, **values: Any) -> Self:
        record = type(self)(self, **values)
        record.origin = self.origin
        return record

    def unlabelled(self, **values: Any) -> Self:
        """With the text and the keys that pass through, and `values`."""
        record = self.changed()
        for key in RECORD_KEYS[1:]:
            record.pop(key, None)
        return record.changed(**values)

    @property
    def text(self) -> str:
        return self["text"]

    @property
    def is_labelled(self) -> bool:
        return "events" in self

    @property
    def triggers(self) -> list[Trigger]:
        return triggers_of(self.get("events", ()))

    @property
    def rejected(self) -> list[Trigger]:
        return triggers_of(self.get("rejected", ()))

    @property
    def types(self) -> set[str]:
        """The types of all events, with or without a trigger."""
        return {event["type"] for event in self.get("events", ())}

    @property
    def unlocated_types(self) -> set[str]:
        return {event["type"] for event in self.get("events", ()) if "start" not in event}

    @property
    def looked_for(self) -> frozenset[str]:
        """The types that the text lacks unless it has an event of them."""
        return frozenset(self.get("checked_types", ()) if self.is_labelled else ())

    @property
    def checked(self) -> frozenset[str]:
        """The types whose triggers in this text are all marked."""
        if self.unlocated_types and not self.triggers:
            return frozenset()
        return self.looked_for - self.unlocated_types

    @property
    def speaks_of_types(self) -> bool:
        """Whether the record says of any type that the text, or a span, has it or lacks it."""
        return bool(self.types or self.looked_for or self.rejected)

    @property
    def is_informative(self) -> bool:
        """Whether the record says of any span that it is a trigger, or that it is none."""
        return bool(self.checked or self.triggers or self.rejected)


def parse_records(items: Iterable[Any]) -> list[Record]:
    """Check records or plain dicts that a program hands over."""
    if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
        raise ValueError(
            f"expected a list of records, not a {type(items).__name__}. "
            "Put a single record in a list; read a file with spacy_icd.read(path)."
        )
    return [
        Record.parse(item, item.origin if isinstance(item, Record) else f"record {number}")
        for number, item in enumerate(items, 1)
    ]


def triggers_of(events: Iterable[Mapping[str, Any]]) -> list[Trigger]:
    return sorted({Trigger(e["start"], e["end"], e["type"]) for e in events if "start" in e})


def trigger_types(records: Iterable[Record]) -> list[str]:
    """The types that have a trigger, in order of appearance."""
    return list(dict.fromkeys(trigger.type for record in records for trigger in record.triggers))


def event_types(records: Iterable[Record]) -> list[str]:
    """The types of all events, in order of appearance."""
    return list(dict.fromkeys(e["type"] for record in records for e in record.get("events", ())))


def event_of(text: str, trigger: Trigger) -> dict[str, Any]:
    start, end, name = trigger
    return {"type": name, "start": start, "end": end, "trigger": text[start:end]}
