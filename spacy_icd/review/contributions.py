"""What one source said of a text. A review is their sum, by the rules of the store of examples."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..data.examples import relabelled
from ..data.records import EVENT_KEYS, Record
from ..data.store import Store
from ..data.types import Renaming
from ..data.versions import DETAILS, Source, Version


class Contribution(NamedTuple):
    # "page", "api", "file", "cluster", or "label-studio:PROJECT:TASK:ANNOTATION".
    source: str
    # Its events keep the keys that pass through.
    version: Version

    @classmethod
    def of(cls, source: str, record: Record, batch: int) -> Contribution:
        """A record that means just what it says, with nothing inferred."""
        version = Version(
            record.text,
            tuple(record.get("events", ())),
            tuple(record.rejected),
            record.looked_for,
            ruled_out=frozenset(),
            is_correction=True,
            source=Source.REVIEW,
            origin=record.origin,
            place=(batch, 0),
        )
        return cls(source, version)

    def changed(self, **values: Any) -> Contribution:
        return Contribution(self.source, replace(self.version, **values))


def dump(contributions: Iterable[Contribution]) -> str:
    left_out = dict.fromkeys(("text", "origin"))
    return json.dumps([(source, version.to_json() | left_out) for source, version in contributions])


def load(text: str, stored: str) -> list[Contribution]:
    left_out = {"text": text, "origin": repr(text[:40])}
    return [
        Contribution(source, Version.from_json(values | left_out))
        for source, values in json.loads(stored)
    ]


def labels_of(contributions: Sequence[Contribution]) -> dict[str, Any] | None:
    """Their sum, as a record without its text."""
    for example in Store().with_versions(version for _, version in contributions):
        labels = {key: value for key, value in example.record.items() if key != "text"}
        return labels | {"events": sorted(labels["events"], key=lambda e: e.get("start", -1))}
    return None


def for_store(contributions: Iterable[Contribution]) -> list[Version]:
    """Without the keys that pass through, which the pipeline has no use for."""
    keys = (*EVENT_KEYS, *DETAILS)
    return [
        replace(version, events=tuple({k: e[k] for k in keys if k in e} for e in version.events))
        for _, version in contributions
        if not version.says_nothing
    ]


def renamed(
    contributions: Sequence[Contribution], renaming: Renaming, types: Collection[str]
) -> list[Contribution]:
    """One that spoke only of removed types goes with them."""
    versions = relabelled([version for _, version in contributions], renaming, types)
    return [
        Contribution(source, new)
        for (source, old), new in zip(contributions, versions, strict=True)
        if old.says_nothing or not new.says_nothing
    ]
