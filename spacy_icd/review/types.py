"""A workspace's event types and their definitions."""

from collections.abc import Iterable, Mapping

from ..data.records import type_name
from ..data.types import check_names
from .database import Database


class Types:
    def __init__(self, database: Database) -> None:
        self.database = database

    @property
    def table(self) -> dict[str, str | None]:
        """Each type's definition, or None if it has only examples to go by."""
        query = "SELECT name, definition FROM types ORDER BY rowid"
        return dict(map(tuple, self.database.rows(query)))

    @table.setter
    def table(self, table: Mapping[str, str | None]) -> None:
        self.database.run("DELETE FROM types")
        self.database.run_many("INSERT INTO types VALUES (?, ?)", list(table.items()))

    @property
    def names(self) -> list[str]:
        return list(self.table)

    @property
    def definitions(self) -> dict[str, str]:
        return {name: text for name, text in self.table.items() if text is not None}

    def add(self, names: Iterable[str]) -> list[str]:
        """Returns the names as they are stored."""
        names = list(map(type_name, names))
        with self.database.transaction():
            if not set(names) <= set(known := self.names):
                check_names([("types", names)], known)
                query = "INSERT OR IGNORE INTO types (name) VALUES (?)"
                self.database.run_many(query, [[name] for name in names])
                self.database.run("INSERT INTO changes DEFAULT VALUES")
        return names

    def define(self, definitions: Mapping[str, str]) -> None:
        """Add the types that are new. Saying the same again is no change."""
        with self.database.transaction():
            self.add(definitions)
            if not definitions.items() <= self.definitions.items():
                query = "UPDATE types SET definition = ? WHERE name = ?"
                self.database.run_many(query, [[text, name] for name, text in definitions.items()])
                self.database.run("INSERT INTO changes DEFAULT VALUES")
