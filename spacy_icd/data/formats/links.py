"""Arguments as annotation tools have them: spans, with a link from the trigger to each."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

from ..records import Record, Refusal
from .files import Note
from .offsets import Event, argument

# The label of a span that is no event, and whose role its link gives.
ARGUMENT = "Argument"

type Link = tuple[Hashable, Hashable, Any]


def linked(
    spans: Mapping[Hashable, Event],
    links: Iterable[Link],
    triggers: Collection[Hashable],
    is_certain: bool,
    note: Note,
) -> list[Event]:
    """The `triggers` among the spans, each with the other spans that are linked to it.

    A link has its two ends, in either order, and a role or else None for the span's own label.
    Unless it `is_certain` which spans are triggers, a link between two shows that one may not be.
    """
    events = {key: dict(span) for key, span in spans.items() if key in triggers}
    used = set(events)
    for first, second, role in links:
        ends = [end for end in (first, second) if end in events]
        if len(ends) == 2 and not is_certain:
            names = sorted({str(span["type"]) for span in events.values()})
            raise Refusal(
                f"spans are linked, so not all of {names} may be events. Name the labels that "
                "are with --event-labels; the spans linked to those become their arguments."
            )
        if len(ends) != 1 or first not in spans or second not in spans:
            note("Left out links that don't join an event and an argument")
            continue
        filler = second if first in events else first
        used.add(filler)
        found = argument(role or spans[filler]["type"], spans[filler])
        events[ends[0]].setdefault("arguments", []).append(found)
    for _ in spans.keys() - used:
        note("Left out spans that are neither an event nor linked to one")
    return list(events.values())


def refuse_argument_type(record: Record) -> None:
    if not all(is_event(name, ()) for name in record.types):
        raise ValueError(
            f"{record.origin}: {ARGUMENT!r} is the label of arguments. Rename the type."
        )


def is_event(label: Any, chosen: Collection[str]) -> bool:
    """By the user's choice of labels, if there is one."""
    name = str(label).strip()
    return name in chosen if chosen else name.casefold() != ARGUMENT.casefold()
