"""A review's row as a version in the store of examples, so that both follow the same rules."""

import json
from dataclasses import replace
from sqlite3 import Row
from typing import Any

from ..data.records import Record
from ..data.versions import Source, Version, interpret

LABEL_KEYS = ("events", "rejected", "checked_types")


def context_of(version: Version) -> str:
    return json.dumps(
        {
            "batch": version.place[0],
            "ruled_out": sorted(version.ruled_out),
            "is_correction": version.is_correction,
            "had_other_event": version.had_other_event,
        }
    )


def version_of(text: str, row: Row) -> Version | None:
    """None if the review says nothing, as when no type existed yet."""
    record, context = Record(text=text, **json.loads(row["labels"])), json.loads(row["context"])
    record.origin = f"{text[:40]!r}"
    for version in interpret([record], (), lambda text: False, Source.REVIEW, 0):
        return replace(
            version,
            ruled_out=frozenset(context.get("ruled_out", ())),
            is_correction=context["is_correction"],
            had_other_event=context.get("had_other_event", False),
            place=(context["batch"], row["id"]),
        )
    return None


def with_own_events(version: Version, row: Row) -> Version:
    """With the keys that a review's events pass through, which the store has no use for."""
    return replace(version, events=tuple(json.loads(row["labels"]).get("events", ())))


def labels_of(version: Version, row: Row) -> dict[str, Any]:
    """With the keys that the row had."""
    return {key: version.record.get(key, []) for key in json.loads(row["labels"])}
