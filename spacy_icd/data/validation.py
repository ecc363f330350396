"""What makes a record valid, and its normal form: every span with its offsets and its words."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

MAX_TEXT_LENGTH = 1_000_000
RECORD_KEYS = ("text", "events", "checked_types", "rejected")
EVENT_KEYS = ("type", "start", "end", "trigger")
DETAIL_KEYS = ("arguments", "status", "incident")
ARGUMENT_KEYS = ("role", "start", "end", "text")
STATUSES = ("actual", "negated", "possible")
# Where a corpus's own arguments and status pass through, when they can't be read as ours.
SOURCE_ARGUMENTS, SOURCE_STATUS = "source_arguments", "source_status"
# The keys that give away an argument of DuEE, OmniEvent and TextEE.
_CORPUS_KEYS = {"argument", "mentions", "entity_id"}
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class Refusal(ValueError):
    """Bad data, with its cause and remedy. Whoever knows its place adds that."""


def type_name(value: Any) -> str:
    """The name without white space around it. Raises ValueError if it is no name."""
    return _name(value, 'an event type must be a name such as "Hire"')


def role_name(value: Any) -> str:
    return _name(value, 'a role must be a name such as "employer"')


def whole(value: Any) -> int:
    """An offset as an integer, however it was typed."""
    if (number := _integer(value)) is None:
        given = "nothing" if value is None else repr(value)
        raise Refusal(f"an offset must be a whole number, not {given:.40}. Give both offsets.")
    return number


def occurrences(words: str, text: str) -> list[tuple[int, int]]:
    """Where the text has these words: as whole words if it has any, else inside others."""
    pattern = re.escape(words)
    whole_words = list(re.finditer(f"(?<![A-Za-z]){pattern}(?![A-Za-z])", text))
    return [found.span() for found in whole_words or re.finditer(pattern, text)]


def checked_record(data: Any) -> dict[str, Any]:
    """A copy of `data` in normal form. Raises ValueError with the cause and the remedy."""
    record = _object(data, RECORD_KEYS, '{"text": "...", "events": [...]}')
    text = record.get("text")
    if not isinstance(text, str):
        raise Refusal(f'"text" is missing or not a string (keys: {list(record)}). Add the text.')
    if len(text) > MAX_TEXT_LENGTH:
        raise Refusal(f"the text is over {MAX_TEXT_LENGTH:,} characters long. Split it.")
    if found := _NOT_TEXT.search(text):
        raise Refusal(f"the text holds {found[0]!r} at {found.start()}. Save it as UTF-8.")
    for key in RECORD_KEYS[1:]:
        _require_list(record, key)
    for key in ("events", "rejected"):
        if key in record:
            record[key] = [_checked_event(event, text) for event in record[key]]
    if "checked_types" in record:
        record["checked_types"] = [type_name(name) for name in record["checked_types"]]
    marked = {identity(event) for event in record.get("events", ())}
    for event in record.get("rejected", ()):
        if "start" not in event:
            raise Refusal('a rejected event has no span. Give its "trigger", or its offsets.')
        if identity(event) in marked:
            named = {key: event[key] for key in EVENT_KEYS}
            raise Refusal(f"{named} is both an event and rejected. Remove one.")
    return record


def identity(event: Mapping[str, Any]) -> tuple[Any, ...]:
    """An event's type and offsets, which several events may share."""
    return event["type"], event.get("start"), event.get("end")


def _checked_event(data: Any, text: str) -> dict[str, Any]:
    event = _object(data, EVENT_KEYS + DETAIL_KEYS, '{"type": "Hire", "start": 5, "end": 10}')
    if "type" not in event:
        raise Refusal(f'an event has no "type" (keys: {list(event)}). Add its type.')
    event["type"] = type_name(event["type"])
    event |= _span(event, "trigger", "trigger", text)
    _set_corpus_keys_aside(event)
    if "arguments" in event:
        _require_list(event, "arguments")
        event["arguments"] = [_checked_argument(item, text) for item in event["arguments"]]
    if "status" in event:
        event["status"] = _status(event["status"])
    if "incident" in event:
        if (number := _integer(event["incident"])) is None:
            raise Refusal(
                f'"incident" must be a whole number, not {event["incident"]!r:.40}. '
                "Give the mentions of one happening the same number."
            )
        event["incident"] = number
    return event


def _set_corpus_keys_aside(event: dict[str, Any]) -> None:
    """Records that were converted from a corpus may hold its arguments in its own shape."""
    given = event.get("arguments")
    items = [item for item in given if isinstance(item, Mapping)] if type(given) is list else []
    if any(_CORPUS_KEYS & item.keys() for item in items):
        event[SOURCE_ARGUMENTS] = event.pop("arguments")
    is_converted = SOURCE_ARGUMENTS in event or "mentions" in event
    if is_converted and "status" in event and event["status"] not in STATUSES:
        event[SOURCE_STATUS] = event.pop("status")


def _checked_argument(data: Any, text: str) -> dict[str, Any]:
    argument = _object(data, ARGUMENT_KEYS, '{"role": "employer", "text": "Acme"}')
    if "role" not in argument:
        raise Refusal(f'an argument has no "role" (keys: {list(argument)}). Add its role.')
    role = role_name(argument["role"])
    if not (span := _span(argument, "text", "argument", text)):
        raise Refusal(f'the argument {role!r} has no span. Give its "text", or its offsets.')
    others = {key: value for key, value in argument.items() if key not in ARGUMENT_KEYS}
    return {"role": role, **span, **others}


def _status(value: Any) -> str:
    if (status := str(value).strip().lower()) not in STATUSES:
        raise Refusal(
            f'"status" is {value!r:.40}. Make it one of: {", ".join(STATUSES)}; '
            "or, if it means something else, rename the key."
        )
    return status


def _span(item: Mapping[str, Any], key: str, noun: str, text: str) -> dict[str, Any]:
    """The offsets, and under `key` the words, of an item that gives either; else nothing."""
    words = item.get(key)
    if "start" in item or "end" in item:
        start, end = whole(item.get("start")), whole(item.get("end"))
    elif words is not None:
        start, end = _only_occurrence(words, noun, text)
    else:
        return {}
    if not 0 <= start < end <= len(text):
        raise Refusal(
            f"the offsets {start}-{end} are no span of this text of {len(text)} characters. "
            "Count code points from 0, with the end excluded."
        )
    if words is not None and words != text[start:end]:
        raise Refusal(
            f"the offsets {start}-{end} give {text[start:end]!r}, not the {noun} {words!r}. "
            f'Correct them (code points from 0, end excluded), or give the "{key}" alone.'
        )
    if text[start:end].isspace():
        raise Refusal(f"the offsets {start}-{end} cover only white space. Correct them.")
    return {"start": start, "end": end, key: text[start:end]}


def _only_occurrence(words: Any, noun: str, text: str) -> tuple[int, int]:
    if not isinstance(words, str) or not words.strip():
        raise Refusal(f"the {noun} must be words from the text, not {words!r}.")
    found = occurrences(words, text)
    if not found:
        raise Refusal(f"the {noun} {words!r} is not in the text. Copy it exactly.")
    if len(found) > 1:
        raise Refusal(f'the {noun} {words!r} occurs {len(found)} times. Give "start" and "end".')
    return found[0]


def _name(value: Any, rule: str) -> str:
    if not isinstance(value, str) or not value.strip() or _NOT_TEXT.search(value):
        raise Refusal(f"{rule}, not {value!r}.")
    return value.strip()


def _integer(value: Any) -> int | None:
    # Spreadsheets and data frames write 5 as "5.0" or "5E+00".
    with suppress(ValueError):
        if (number := float(str(value))).is_integer():
            return value if type(value) is int else int(number)
    return None


def _require_list(data: Mapping[str, Any], key: str) -> None:
    if not isinstance(data.get(key, []), list | tuple | set):
        raise Refusal(f'"{key}" must be a list, not {data[key]!r:.60}. Put it in [].')


def _object(data: Any, keys: tuple[str, ...], example: str) -> dict[str, Any]:
    """A copy with our keys in lower case, and without those of ours that are null."""
    if not isinstance(data, Mapping):
        raise Refusal(f"expected an object like {example}, not {data!r:.60}.")
    result = {}
    for key, value in data.items():
        ours = str(key).strip().lower()
        if ours not in keys or (ours != key and ours in data):
            result[key] = value
        elif value is not None:
            result[ours] = value
    return result
