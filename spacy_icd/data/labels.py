"""What a set of records says about its types: whether it has any, and which were looked for."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from .records import Record, event_types, trigger_types, type_name

STRAY_MARKS = 2
MAX_TYPES = 5_000
_HIERARCHY = re.compile("[:./]|(?<=[\u4e00-\u9fff])-")
_WORD_BREAK = re.compile("[_ -]+|(?<=[a-z])(?=[A-Z])")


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


def sources_of(types: Iterable[str], changes: Mapping[str, str | None]) -> dict[str, list[str]]:
    """Each name after the changes, with the types that it stands for. None removes a type."""
    sources: dict[str, list[str]] = {}
    for old in dict.fromkeys(types):
        if (new := changes.get(old, old)) is not None:
            sources.setdefault(type_name(new), []).append(old)
    return sources


def new_names(sources: Mapping[str, Collection[str]]) -> dict[str, str]:
    return {old: new for new, olds in sources.items() for old in olds}


def merged_names(
    checked: Collection[str], marked: Collection[str], sources: Mapping[str, Collection[str]]
) -> list[str]:
    """A text's checked types under new names, each of which stands for some old ones.

    A merged type is checked if all its parts were, or a part that the text marks. Otherwise
    two types that were taught apart would be left with no negatives.
    """
    return [
        new
        for new, olds in sources.items()
        if all(old in checked for old in olds)
        or any(old in checked and old in marked for old in olds)
    ]


def name_words(label: str) -> str:
    """The words in a type's name: "Personnel:End-Position" gives "end position"."""
    last = [part for part in _HIERARCHY.split(label) if part.strip()] or [label]
    return " ".join(_WORD_BREAK.split(last[-1])).strip().lower() or label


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


def check_types(records: Iterable[Record], known: Collection[str]) -> None:
    """Refuse a type that differs from another only in letter case, and types past the limit."""
    spellings = {name.casefold(): name for name in known}
    for record in records:
        named = {*record.types, *record.looked_for, *(trigger.type for trigger in record.rejected)}
        for name in sorted(named):
            other = spellings.setdefault(name.casefold(), name)
            if other != name and name not in known:
                raise ValueError(
                    f"{record.origin}: the type {name!r} differs from {other!r} only in letter "
                    "case. Spell them alike, or name them differently."
                )
        if len(spellings) > MAX_TYPES:
            raise ValueError(
                f"{record.origin}: there are over {MAX_TYPES:,} types. "
                'Check that "type" holds the event\'s type and not an identifier.'
            )
