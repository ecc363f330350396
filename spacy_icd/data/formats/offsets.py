"""Other tools' offsets as code points. A span is placed for certain or refused, never shifted."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from ..records import Refusal, whole
from ..validation import DETAIL_KEYS, identity

UNIT_KEY = "offset_unit"
CODE_POINTS, UTF16 = UNITS = ("code_points", "utf-16")

Span = tuple[int, int]
Event = dict[str, Any]


def marked(name: Any, start: Any, end: Any, words: Any = None) -> Event:
    """An event as another tool has it, with offsets in a unit that is not known yet."""
    return {"type": name, "start": whole(start), "end": whole(end), "trigger": words}


def argument(role: Any, span: Event) -> dict[str, Any]:
    """A span that was placed as an event's is, as the filler of a role."""
    return {"role": role, "start": span["start"], "end": span["end"]}


def located(text: str, events: Sequence[Event], unit: str | None = None) -> list[Event]:
    """`marked` events in code points, by the way of counting that fits all of them."""
    if not isinstance(text, str):
        raise Refusal(f"the text is {text!r:.40}, not a string. Add the text.")
    if unit not in (None, *UNITS):
        raise Refusal(f'"{UNIT_KEY}" is {unit!r:.40}. Make it "{CODE_POINTS}" or "{UTF16}".')
    if not events:
        return []
    quoted = all(event["trigger"] is not None for event in events)
    # Line ends may have changed since the labelling; only the spans' own text can show that.
    crlf_widths = (2, 1) if quoted else (2,)
    readings = [
        _placed(text, events, way, crlf_width)
        for crlf_width in crlf_widths
        for way in ([unit] if unit else UNITS)
    ]
    fitting = [spans for spans in readings if None not in spans]
    if not fitting:
        closest = min(readings, key=lambda spans: spans.count(None))
        raise Refusal(_misfit(text, events[closest.index(None)]))
    if not quoted and fitting[0] != fitting[-1]:
        first, other = next(pair for pair in zip(*fitting, strict=True) if pair[0] != pair[1])
        raise Refusal(
            f"the text holds an emoji or rare character, so a span is {text[slice(*first)]!r:.60} "
            f"in code points but {text[slice(*other)]!r:.60} in UTF-16 units. Give the span's "
            f'text, or add "{UNIT_KEY}": "{CODE_POINTS}" or "{UTF16}" to the record.'
        )
    placed = (
        [
            {**event, "start": start, "end": end, "trigger": text[start:end]}
            for event, (start, end) in zip(events, spans, strict=True)
        ]
        for spans in fitting
    )
    return max(placed, key=lambda found: _exact_quotes(found, events))


def unit_of(text: str, witnesses: Sequence[Event]) -> str | None:
    """The first unit in which all of these spans have their text."""
    return next((unit for unit in UNITS if None not in _placed(text, witnesses, unit)), None)


def in_utf16(text: str, offset: int) -> int:
    return len(text[:offset].encode("utf-16-le")) // 2


def distinct(events: Iterable[Event]) -> list[Event]:
    """Without repeats. Events with one trigger and type stay apart if their details differ."""
    return list({repr((identity(e), *map(e.get, DETAIL_KEYS))): e for e in events}.values())


def _placed(text: str, events: Sequence[Event], unit: str, crlf_width: int = 2) -> list[Any]:
    """Each event's span under one way of counting, or None where it can't be right."""
    index = _index(text, unit, crlf_width)

    def place(event: Event) -> Span | None:
        start, end, words = event["start"], event["end"], event["trigger"]
        if start >= end or start not in index or end not in index:
            return None
        found = text[index[start] : index[end]]
        fits = words is None or _words(words) == _words(found)
        return (index[start], index[end]) if fits else None

    return [place(event) for event in events]


def _index(text: str, unit: str, crlf_width: int) -> range | dict[int, int]:
    """From a tool's offsets to ours. One that falls inside a character is missing."""
    wide = unit == UTF16 and max(text, default="") > "\uffff"
    narrow = crlf_width == 1 and "\r\n" in text
    if not wide and not narrow:
        return range(len(text) + 1)
    pieces = re.findall("(?s)\r\n|.", text) if narrow else text
    widths = (2 if wide and piece > "\uffff" else 1 for piece in pieces)
    theirs, ours = accumulate(widths, initial=0), accumulate(map(len, pieces), initial=0)
    return dict(zip(theirs, ours, strict=True))


def _words(quote: str) -> list[str]:
    # Tools trim a span's text, and write a line break in it as a space or an escape.
    return re.sub(r"\\[nr]", " ", quote).split()


def _exact_quotes(found: Sequence[Event], given: Sequence[Event]) -> int:
    return sum(
        event["trigger"] == other["trigger"] for event, other in zip(found, given, strict=True)
    )


def _misfit(text: str, event: Event) -> str:
    start, end, words = event["start"], event["end"], event["trigger"]
    problem = (
        f"give {text[start:end]!r:.60}, not {words!r:.60}"
        if words is not None and 0 <= start < end <= len(text)
        else f"are no span of this text of {len(text)} characters"
    )
    return (
        f"the offsets {start}-{end} {problem}. Count all spans of a text in one unit, from 0 and "
        "with the end excluded; if the text was edited after labelling, restore it."
    )
