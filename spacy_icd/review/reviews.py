"""The texts, types and reviews of a workspace. Every change is on disk before it returns."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from sqlite3 import Row
from typing import Any, NamedTuple

from spacy.util import minibatch

from ..data.examples import relabelled
from ..data.records import Record, event_types, type_name
from ..data.types import Renaming, check_names
from ..data.versions import Source, Version, interpret
from ..storage.checksums import digest
from .database import Database
from .versions import LABEL_KEYS, context_of, labels_of, version_of, with_own_events

PAGE = "page"


class Conflict(ValueError):
    """Someone else changed it first."""


class Backlog(NamedTuple):
    """What takes a model from one position in the changes to a later one."""

    position: int
    relabelled_at: int
    # Each has the old names of the types that it concerns, with their new ones.
    relabels: list[dict[str, str | None]]
    # For each text that may have changed, its reviews now.
    histories: dict[str, list[Version]]
    # All of them, under the newest names.
    definitions: dict[str, str]


class Reviews:
    def __init__(self, database: Database) -> None:
        self.database = database

    @property
    def position(self) -> int:
        return self.database.value("SELECT coalesce(max(id), 0) FROM changes")

    @property
    def types(self) -> list[str]:
        return [name for (name,) in self.database.rows("SELECT name FROM types ORDER BY rowid")]

    @property
    def definitions(self) -> dict[str, str]:
        query = "SELECT name, definition FROM types WHERE definition NOT NULL ORDER BY rowid"
        return dict(map(tuple, self.database.rows(query)))

    def define(self, definitions: Mapping[str, str]) -> None:
        """Add the types that are new. Saying the same again is no change."""
        with self.database.transaction():
            self.add_types(definitions)
            if not definitions.items() <= self.definitions.items():
                query = "UPDATE types SET definition = ? WHERE name = ?"
                self.database.run_many(query, [[text, name] for name, text in definitions.items()])
                self.database.run("INSERT INTO changes DEFAULT VALUES")

    def add_types(self, names: Iterable[str]) -> list[str]:
        names = list(map(type_name, names))
        with self.database.transaction():
            check_names([("types", names)], self.types)
            self.database.run_many(
                "INSERT OR IGNORE INTO types (name) VALUES (?)", [[name] for name in names]
            )
        return names

    def add_texts(self, records: Iterable[Record]) -> int:
        """Returns how many were new. Blank ones are left out."""
        with self.database.transaction():
            before = self.database.value("SELECT coalesce(max(id), 0) FROM texts")
            for batch in minibatch((new for new in records if new.text.strip()), 1_000):
                self.database.run_many(
                    "INSERT OR IGNORE INTO texts (digest, text, extra) VALUES (?, ?, ?)",
                    [(digest(new.text), new.text, _extra(new)) for new in batch],
                )
            query = "INSERT INTO queue (text_id, shuffle) SELECT id, digest FROM texts WHERE id > ?"
            return self.database.run(query, before)

    def put(
        self,
        source: str,
        record: Record,
        outcomes: Sequence[Any] = (),
        meaning: Version | None = None,
    ) -> None:
        """Replace what `source` said of the record's text. Saying the same again is no change.

        `meaning` is the record as it was interpreted along with others; by default it stands alone.
        """
        if not record.text.strip():
            return
        labels = {key: record[key] for key in LABEL_KEYS if key in record}
        with self.database.transaction():
            meanings = [meaning] if meaning else self.interpret([record], lambda text: False)
            rejected = (trigger.type for trigger in record.rejected)
            self.add_types([*event_types([record]), *rejected, *record.get("checked_types", ())])
            self.add_texts([record])
            text_id = self.database.value(
                "SELECT id FROM texts WHERE digest = ?", digest(record.text)
            )
            query = "SELECT source, labels FROM reviews WHERE text_id = ? ORDER BY id DESC LIMIT 1"
            newest = [(name, json.loads(own)) for name, own in self.database.rows(query, text_id)]
            if newest != [(source, labels)]:
                self.database.run(
                    "REPLACE INTO reviews (text_id, source, labels, outcomes, context) "
                    "VALUES (?, ?, ?, ?, ?)",
                    *(text_id, source, json.dumps(labels), json.dumps(outcomes)),
                    next(map(context_of, meanings), "{}"),
                )
                self._changed(text_id)

    def interpret(
        self, records: Sequence[Record], is_in_base: Callable[[str], bool]
    ) -> list[Version]:
        """As `teach` would, if it knew the workspace's types and reviews."""

        def was_taught(text: str) -> bool:
            query = "SELECT 1 FROM reviews JOIN texts ON texts.id = text_id WHERE digest = ?"
            return is_in_base(text) or bool(self.database.value(query, digest(text)))

        return interpret(records, self.types, was_taught, Source.REVIEW, self.position + 1)

    def renew(self, source: str) -> None:
        """Make the reviews whose source fits a GLOB pattern the latest of their texts."""
        with self.database.transaction():
            for name, text, labels in self.database.rows(
                "SELECT source, text, labels FROM reviews JOIN texts ON texts.id = text_id "
                "WHERE source GLOB ? ORDER BY reviews.id",
                source,
            ):
                self.put(name, Record(text=text, **json.loads(labels)))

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
            if gone := {*record.types, *(trigger.type for trigger in record.rejected)} - set(types):
                raise Conflict(f"The type {min(gone)} was renamed or removed. Choose again.")
            checked = [name for name in record.get("checked_types", types) if name in types]
            shown = Record(events=first).triggers
            outcomes = [(trigger.type, trigger in shown) for trigger in record.triggers]
            query = "SELECT outcomes FROM reviews WHERE text_id = ? AND source = ?"
            if earlier := self.database.value(query, text_id, PAGE):
                outcomes = json.loads(earlier)
            self.put(PAGE, record.changed(checked_types=checked), outcomes)

    def relabel(self, changes: Mapping[str, str | None]) -> None:
        """Rename, merge and remove types, in every review."""
        database, renaming = self.database, Renaming(changes)
        with database.transaction():
            if unknown := changes.keys() - set(types := self.types):
                raise Conflict(f"The type {min(unknown)} was renamed or removed.")
            renaming.check(types)
            definitions = renaming.definitions(self.definitions)
            database.run("DELETE FROM types")
            database.run_many(
                "INSERT INTO types VALUES (?, ?)",
                [[new, definitions.get(new)] for new in renaming.groups(types)],
            )
            for text, rows in self._rows_by_text("SELECT text_id FROM reviews").items():
                versions = ((row, version_of(text, row)) for row in rows)
                pairs = [
                    (row, with_own_events(version, row)) for row, version in versions if version
                ]
                renamed = relabelled([version for _, version in pairs], renaming, types)
                for (row, _), version in zip(pairs, renamed, strict=True):
                    outcomes = [
                        (renaming(old), right)
                        for old, right in json.loads(row["outcomes"])
                        if renaming(old)
                    ]
                    database.run(
                        "UPDATE reviews SET labels = ?, outcomes = ?, context = ? WHERE id = ?",
                        *(
                            json.dumps(labels_of(version, row)),
                            json.dumps(outcomes),
                            context_of(version),
                            row["id"],
                        ),
                    )
            database.run("UPDATE queue SET prediction = NULL, scored_at = -1 WHERE scored_at >= 0")
            done = {old: renaming(old) for old in types if old in renaming.concerned}
            database.run("INSERT INTO changes (relabel) VALUES (?)", json.dumps(done))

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
            query = "SELECT max(id) FROM (SELECT id FROM changes WHERE id > ? LIMIT ?)"
            last = database.value(query, position, limit) or position
            # A change of types has rewritten the earlier reviews too.
            changed = "SELECT text_id FROM changes WHERE id > ? AND id <= ?"
            by_text = self._rows_by_text(changed, 0 if relabels else position, last)
            definitions = self.definitions
        return Backlog(
            last,
            relabels[-1]["id"] if relabels else relabelled_at,
            [json.loads(row["relabel"]) for row in relabels],
            {
                text: [*filter(None, (version_of(text, row) for row in rows))]
                for text, rows in by_text.items()
            },
            definitions,
        )

    def relabels(self, until: int) -> list[dict[str, str | None]]:
        query = "SELECT relabel FROM changes WHERE id <= ? AND relabel NOT NULL"
        return [json.loads(changes) for (changes,) in self.database.rows(query, until)]

    def _rows_by_text(self, text_ids: str, *values: Any) -> dict[str, list[Row]]:
        """The reviews of each text that a query gives, oldest first."""
        by_text: dict[str, list[Row]] = {}
        for row in self.database.rows(
            "SELECT text, reviews.* FROM texts LEFT JOIN reviews ON texts.id = text_id "
            f"WHERE texts.id IN ({text_ids}) ORDER BY reviews.id",
            *values,
        ):
            by_text.setdefault(row["text"], []).extend([row] if row["id"] else [])
        return by_text

    def _changed(self, text_id: int) -> None:
        self.database.run("INSERT INTO changes (text_id) VALUES (?)", text_id)


def _extra(record: Record) -> str:
    ours = ("text", "suggestions", "cats", "novelty")
    return json.dumps({key: value for key, value in record.unlabelled().items() if key not in ours})
