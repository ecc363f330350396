"""The texts, types and reviews of a workspace. Every change is on disk before it returns."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from spacy.util import minibatch

from ..data.labels import check_types, merged_names, new_names, sources_of
from ..data.records import Record, event_types, type_name
from ..storage.checksums import digest
from .database import Database

PAGE = "page"


class Conflict(ValueError):
    """Someone else changed it first."""


class Backlog(NamedTuple):
    """What takes a model from one position in the changes to a later one."""

    position: int
    relabelled_at: int
    relabels: list[dict[str, str | None]]
    # For each changed text: whether the model has a version of it, and its reviews now.
    texts: list[tuple[str, bool, list[Record]]]


class Reviews:
    def __init__(self, database: Database) -> None:
        self.database = database

    @property
    def position(self) -> int:
        return self.database.value("SELECT coalesce(max(id), 0) FROM changes")

    @property
    def types(self) -> list[str]:
        return [name for (name,) in self.database.rows("SELECT name FROM types ORDER BY rowid")]

    def add_types(self, names: Iterable[str]) -> list[str]:
        names = list(map(type_name, names))
        with self.database.transaction():
            check_types(
                [Record.parse({"text": "", "events": [], "checked_types": names}, "types")],
                self.types,
            )
            self.database.run_many(
                "INSERT OR IGNORE INTO types VALUES (?)", [[one] for one in names]
            )
        return names

    def add_texts(self, records: Iterable[Record]) -> int:
        """Returns how many were new. Blank ones are left out."""
        with self.database.transaction():
            before = self.database.value("SELECT coalesce(max(id), 0) FROM texts")
            for batch in minibatch((one for one in records if one.text.strip()), 1_000):
                self.database.run_many(
                    "INSERT OR IGNORE INTO texts (digest, text, extra) VALUES (?, ?, ?)",
                    [(digest(one.text), one.text, _extra(one)) for one in batch],
                )
            query = "INSERT INTO queue (text_id, shuffle) SELECT id, digest FROM texts WHERE id > ?"
            return self.database.run(query, before)

    def put(self, source: str, record: Record, outcomes: Sequence[Any] = ()) -> None:
        """Replace what `source` said of the record's text. Saying the same again is no change."""
        if not record.text.strip():
            return
        labels = {
            key: record[key] for key in ("events", "rejected", "checked_types") if key in record
        }
        with self.database.transaction():
            rejected = (one.type for one in record.rejected)
            self.add_types([*event_types([record]), *rejected, *record.get("checked_types", ())])
            self.add_texts([record])
            text_id = self.database.value(
                "SELECT id FROM texts WHERE digest = ?", digest(record.text)
            )
            query = "SELECT source, labels FROM reviews WHERE text_id = ? ORDER BY id DESC LIMIT 1"
            newest = [(name, json.loads(own)) for name, own in self.database.rows(query, text_id)]
            if newest != [(source, labels)]:
                self.database.run(
                    "REPLACE INTO reviews (text_id, source, labels, outcomes) VALUES (?, ?, ?, ?)",
                    *(text_id, source, json.dumps(labels), json.dumps(outcomes)),
                )
                self._changed(text_id)

    def withdraw(self, source: str, text_id: int | None = None, but: str | None = None) -> None:
        """Delete the reviews whose source fits a GLOB pattern, of one text or of any `but` one."""
        with self.database.transaction():
            for (changed,) in self.database.rows(
                "DELETE FROM reviews WHERE source GLOB ? AND text_id = coalesce(?, text_id) "
                "AND text_id NOT IN (SELECT id FROM texts WHERE digest = ?) RETURNING text_id",
                *(source, text_id, digest(but)),
            ):
                self._changed(changed)

    def decide(
        self,
        text_id: int,
        version: int,
        state: str,
        labels: Mapping[str, Any],
        first: Sequence[Any],
    ) -> None:
        """The page's decision on a text. `first` has the suggestions that it showed first."""
        with self.database.transaction():
            query = (
                "UPDATE queue SET state = ?, version = version + 1 "
                "WHERE text_id = ? AND version = ?"
            )
            if not self.database.run(query, state, text_id, version):
                raise Conflict("This text was changed in another tab. Here is how it stands now.")
            if state != "reviewed":
                return self.withdraw(PAGE, text_id)
            text = self.database.value("SELECT text FROM texts WHERE id = ?", text_id)
            record, types = Record.parse({"text": text, **labels}, "the review"), self.types
            if gone := {*record.types, *(one.type for one in record.rejected)} - set(types):
                raise Conflict(f"The type {min(gone)} was renamed or removed. Choose again.")
            checked = [name for name in record.get("checked_types", types) if name in types]
            shown = Record(events=first).triggers
            outcomes = [(one.type, one in shown) for one in record.triggers]
            query = "SELECT outcomes FROM reviews WHERE text_id = ? AND source = ?"
            if earlier := self.database.value(query, text_id, PAGE):
                outcomes = json.loads(earlier)
            self.put(PAGE, record.changed(checked_types=checked), outcomes)

    def relabel(self, changes: Mapping[str, str | None]) -> None:
        """Rename, merge and remove types, in every review."""
        with self.database.transaction():
            if unknown := changes.keys() - set(types := self.types):
                raise Conflict(f"The type {min(unknown)} was renamed or removed.")
            sources = sources_of(types, changes)
            names = new_names(sources)
            self.database.run("DELETE FROM types")
            self.add_types(sources)
            for number, labels, outcomes in self.database.rows(
                "SELECT id, labels, outcomes FROM reviews"
            ):
                kept = [(names[old], right) for old, right in json.loads(outcomes) if old in names]
                self.database.run(
                    "UPDATE reviews SET labels = ?, outcomes = ? WHERE id = ?",
                    *(json.dumps(_renamed(json.loads(labels), sources)), json.dumps(kept), number),
                )
            self.database.run(
                "UPDATE queue SET prediction = NULL, scored_at = -1 WHERE scored_at >= 0"
            )
            done = {old: names.get(old) for old in types if names.get(old) != old}
            self.database.run("INSERT INTO changes (relabel) VALUES (?)", json.dumps(done))

    def records(self) -> Iterator[Record]:
        """Every review, oldest first."""
        query = (
            "SELECT text, extra, labels FROM reviews JOIN texts ON texts.id = text_id "
            "ORDER BY reviews.id"
        )
        for text, extra, labels in self.database.rows(query):
            yield Record({"text": text, **json.loads(extra), **json.loads(labels)})

    def backlog(self, position: int, relabelled_at: int, limit: int) -> Backlog:
        """Reviews have the newest names, so all changes of types come before any text."""
        database = self.database
        with database.transaction(writing=False):
            relabels = database.rows(
                "SELECT id, relabel FROM changes WHERE id > ? AND relabel NOT NULL", relabelled_at
            )
            changes = database.rows("SELECT * FROM changes WHERE id > ? LIMIT ?", position, limit)
            texts = []
            for text_id in dict.fromkeys(one["text_id"] for one in changes if one["text_id"]):
                text = database.value("SELECT text FROM texts WHERE id = ?", text_id)
                first = database.value("SELECT min(id) FROM changes WHERE text_id = ?", text_id)
                own = database.rows(
                    "SELECT labels FROM reviews WHERE text_id = ? ORDER BY id", text_id
                )
                records = [Record(text=text, **json.loads(labels)) for (labels,) in own]
                texts.append((text, first <= position, records))
        return Backlog(
            changes[-1]["id"] if changes else position,
            relabels[-1]["id"] if relabels else relabelled_at,
            [json.loads(one["relabel"]) for one in relabels],
            texts,
        )

    def _changed(self, text_id: int) -> None:
        self.database.run("INSERT INTO changes (text_id) VALUES (?)", text_id)


def _extra(record: Record) -> str:
    ours = ("text", "suggestions", "cats", "novelty")
    return json.dumps({key: value for key, value in record.unlabelled().items() if key not in ours})


def _renamed(labels: dict[str, Any], sources: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    names = new_names(sources)

    def renamed(key: str) -> dict[tuple[Any, ...], dict[str, Any]]:
        events = (
            one | {"type": names[one["type"]]}
            for one in labels.get(key, ())
            if one["type"] in names
        )
        return {(one["type"], one.get("start"), one.get("end")): one for one in events}

    events, marked = renamed("events"), Record(labels).types
    changed = {
        "events": list(events.values()),
        "rejected": [one for key, one in renamed("rejected").items() if key not in events],
        "checked_types": merged_names(labels.get("checked_types", ()), marked, sources),
    }
    return {key: changed[key] for key in labels}
