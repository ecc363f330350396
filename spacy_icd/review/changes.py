"""The log of changes, which the model follows. A position in it is the number of its last row."""

import json
from sqlite3 import Row
from typing import NamedTuple

from ..data.types import Renaming
from ..data.versions import Version
from .contributions import for_store, load
from .database import Database
from .types import Types

type Names = dict[str, str | None]

_RELABELS = "FROM changes WHERE text_id IS NULL AND relabel NOT NULL"


class Relabel(NamedTuple):
    """Old names with their new ones. One that others are merged into is listed with itself."""

    types: Names
    # By type.
    roles: dict[str, Names]

    @classmethod
    def of(cls, row: Row) -> Relabel:
        return cls(json.loads(row["relabel"]), json.loads(row["roles"]))

    @property
    def renaming(self) -> Renaming:
        return Renaming(self.types, self.roles)


class Backlog(NamedTuple):
    """What takes a model from one position to a later one."""

    position: int
    relabelled_at: int
    relabels: list[Relabel]
    # For each text that may have changed, its review now.
    reviews: dict[str, list[Version]]
    # All of them, under the newest names.
    definitions: dict[str, str]


class Changes:
    def __init__(self, database: Database) -> None:
        self.database = database

    @property
    def position(self) -> int:
        return self.database.value("SELECT coalesce(max(id), 0) FROM changes")

    @property
    def relabelled_at(self) -> int:
        return self.database.value(f"SELECT coalesce(max(id), 0) {_RELABELS}")

    @property
    def defined_at(self) -> int:
        """The last change to the types: a new one, a definition or a relabelling."""
        return self.database.value("SELECT coalesce(max(id), 0) FROM changes WHERE text_id IS NULL")

    def recent_relabels(self, limit: int) -> list[tuple[int, Relabel]]:
        """Oldest first, with undoing as a relabelling of its own."""
        rows = self.database.rows(f"SELECT * {_RELABELS} ORDER BY id DESC LIMIT ?", limit)
        return [(row["id"], Relabel.of(row)) for row in reversed(rows)]

    def relabels(self, after: int, until: int) -> list[Relabel]:
        """Those that stand: one that was undone never happened."""
        query = (
            f"SELECT * {_RELABELS} AND id > ? AND id <= ? AND undoes IS NULL "
            f"AND id NOT IN (SELECT undoes {_RELABELS} AND undoes NOT NULL) ORDER BY id"
        )
        return list(map(Relabel.of, self.database.rows(query, after, until)))

    def backlog(self, position: int, relabelled_at: int, limit: int) -> Backlog | None:
        """None if a relabelling that the model has made was undone, so that it must start over.

        Reviews have the newest names, so all relabellings come before any text.
        """
        database = self.database
        with database.transaction(writing=False):
            if database.value(f"SELECT 1 {_RELABELS} AND id > ?1 AND undoes <= ?1", relabelled_at):
                return None
            newest = self.relabelled_at
            query = "SELECT max(id) FROM (SELECT id FROM changes WHERE id > ? LIMIT ?)"
            last = database.value(query, position, limit) or position
            rows = database.rows(
                "SELECT text, contributions FROM current JOIN texts ON texts.id = text_id "
                "WHERE text_id IN (SELECT text_id FROM changes WHERE id > ? AND id <= ?) "
                "ORDER BY current.id",
                # A relabelling has rewritten the earlier reviews too.
                *(position if newest == relabelled_at else 0, last),
            )
            reviews = {text: for_store(load(text, stored)) for text, stored in rows}
            relabels = self.relabels(relabelled_at, newest)
            return Backlog(last, newest, relabels, reviews, Types(database).definitions)
