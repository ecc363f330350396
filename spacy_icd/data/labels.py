"""What a set of records says about its types: whether it has any, and which were looked for."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from .records import Record, event_types, trigger_types

# A known type with no more marks than this in a file was probably not looked for.
STRAY_MARKS = 2


def infer_checked(records: Sequence[Record], known: Collection[str]) -> list[str]:
    """The types that were looked for in those of a file's records that don't say.

    They are its new types and the known ones that it marks throughout, or all known types if
    it marks none.
    """
    silent = [record for record in records if record.is_labelled and "checked_types" not in record]
    marks = Counter(name for record in silent for name in sorted(record.types))
    if not marks:
        return list(dict.fromkeys([*known, *event_types(records)]))

    def throughout(count: int) -> bool:
        even_share = len(silent) / len(marks)
        return 2 * count >= len(silent) or (count > STRAY_MARKS and count >= even_share / 4)

    return [name for name, count in marks.items() if name not in known or throughout(count)]


def with_checked(records: Iterable[Record], assumed: Sequence[str]) -> list[Record]:
    return [
        record.changed(checked_types=list(assumed))
        if record.is_labelled and "checked_types" not in record
        else record
        for record in records
    ]


def require_labels(records: Sequence[Record], source: object, needs_triggers: bool) -> None:
    """Refuse data that there is nothing to learn from."""
    if not records:
        raise ValueError(f"{source}: there are no records. Add at least one example.")
    if not any(record.is_labelled or record.rejected for record in records):
        found = sorted({str(key) for record in records for key in record})
        raise ValueError(
            f'{source}: no record has "events"; found only {", ".join(found)}. Put the triggers '
            'under "events" (in a DocBin, in doc.spans["events"]).'
        )
    if needs_triggers and event_types(records) and not trigger_types(records):
        raise ValueError(
            f"{source}: the events have types but no triggers, which the trigger recommender "
            'needs. Give each event its "trigger", or its "start" and "end"; or use the '
            "event_classifier, which learns from types alone."
        )
