"""The record: one text and what is known about its events."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, Self

MAX_TEXT_LENGTH = 1_000_000
RECORD_KEYS = ("text", "events", "checked_types", "rejected")
EVENT_KEYS = ("type", "start", "end", "trigger")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class Refusal(ValueError):
    """Bad data, with its cause and remedy. Whoever knows its place adds that."""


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
        """Check `data` and give every trigger its offsets; raise ValueError naming `origin`."""
        try:
            record = cls(_checked_record(data))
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


def type_name(value: Any) -> str:
    if not isinstance(value, str) or not value.strip() or _NOT_TEXT.search(value):
        raise ValueError(f'an event type must be a name such as "Hire", not {value!r}.')
    return value.strip()


def whole(value: Any) -> int:
    # Spreadsheets and data frames write 5 as "5.0" or "5E+00".
    with suppress(ValueError):
        if (number := float(str(value))).is_integer():
            return int(number)
    given = "nothing" if value is None else repr(value)
    raise Refusal(f"an offset must be a whole number, not {given:.40}. Give both offsets.")


def _checked_record(data: Any) -> dict[str, Any]:
    record = _object(data, RECORD_KEYS, '{"text": "...", "events": [...]}')
    text = record.get("text")
    if not isinstance(text, str):
        raise ValueError(f'"text" is missing or not a string (keys: {list(record)}). Add the text.')
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(f"the text is over {MAX_TEXT_LENGTH:,} characters long. Split it.")
    if found := _NOT_TEXT.search(text):
        raise ValueError(f"the text holds {found[0]!r} at {found.start()}. Save it as UTF-8.")
    for key in RECORD_KEYS[1:]:
        if not isinstance(record.get(key, []), list | tuple | set):
            raise ValueError(f'"{key}" must be a list, not {record[key]!r:.60}. Put it in [].')
    for key in ("events", "rejected"):
        if key in record:
            record[key] = [_checked_event(event, text) for event in record[key]]
    if not all("start" in event for event in record.get("rejected", ())):
        raise ValueError('a rejected event has no span. Give its "trigger", or its offsets.')
    if "checked_types" in record:
        record["checked_types"] = [type_name(name) for name in record["checked_types"]]
    marked = triggers_of(record.get("events", ()))
    if both := set(marked).intersection(triggers_of(record.get("rejected", ()))):
        raise ValueError(f"{event_of(text, min(both))} is both an event and rejected. Remove one.")
    return record


def _object(data: Any, keys: tuple[str, ...], example: str) -> dict[str, Any]:
    """A copy with our keys in lower case, and without those of ours that are null."""
    if not isinstance(data, Mapping):
        raise ValueError(f"expected an object like {example}, not {data!r:.60}.")
    result = {}
    for key, value in data.items():
        ours = str(key).strip().lower()
        if ours not in keys or (ours != key and ours in data):
            result[key] = value
        elif value is not None:
            result[ours] = value
    return result


def _checked_event(data: Any, text: str) -> dict[str, Any]:
    event = _object(data, EVENT_KEYS, '{"type": "Hire", "start": 5, "end": 10}')
    if "type" not in event:
        raise ValueError(f'an event has no "type" (keys: {list(event)}). Add its type.')
    event["type"] = type_name(event["type"])
    word = event.get("trigger")
    if "start" in event or "end" in event:
        start, end = whole(event.get("start")), whole(event.get("end"))
    elif word is not None:
        start, end = _only_occurrence(word, text)
    else:
        return event
    if not 0 <= start < end <= len(text):
        raise ValueError(
            f"the offsets {start}-{end} are no span of this text of {len(text)} characters. "
            "Count code points from 0, with the end excluded."
        )
    if word is not None and word != text[start:end]:
        raise ValueError(
            f"the offsets {start}-{end} give {text[start:end]!r}, not the trigger {word!r}. "
            "Correct them (code points from 0, end excluded), or give the trigger alone."
        )
    if text[start:end].isspace():
        raise ValueError(f"the offsets {start}-{end} cover only white space. Correct them.")
    return {**event, "start": start, "end": end, "trigger": text[start:end]}


def _only_occurrence(word: Any, text: str) -> tuple[int, int]:
    if not isinstance(word, str) or not word:
        raise ValueError(f'"trigger" must be words from the text, not {word!r}.')
    pattern = re.escape(word)
    whole_words = list(re.finditer(f"(?<![A-Za-z]){pattern}(?![A-Za-z])", text))
    found = whole_words or list(re.finditer(pattern, text))
    if not found:
        raise ValueError(f"the trigger {word!r} is not in the text. Copy it exactly.")
    if len(found) > 1:
        raise ValueError(f'the trigger {word!r} occurs {len(found)} times. Give "start" and "end".')
    return found[0].span()
