"""A workspace's SQLite file: a connection for each thread, and transactions that are durable."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1


class Database:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._local = threading.local()
        try:
            version = self.value("PRAGMA user_version")
            if not version:
                schema = (files(__package__) / "schema.sql").read_text("utf-8")
                self._connection.executescript(
                    f"PRAGMA journal_mode = WAL; BEGIN; {schema} "
                    "INSERT INTO meta VALUES ('id', lower(hex(randomblob(4)))); "
                    f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
                )
            elif version <= FORMAT_VERSION:
                self.value("SELECT count(*) FROM reviews")
        except sqlite3.DatabaseError as error:
            raise ValueError(f"{file} is damaged ({error}). Restore it from a copy.") from error
        if version > FORMAT_VERSION:
            raise ValueError(
                f"{file} has format version {version}, and this spacy_icd reads up to "
                f"{FORMAT_VERSION}. Upgrade spacy_icd."
            )

    def run(self, query: str, *values: Any) -> sqlite3.Cursor:
        return self._connection.execute(query, values)

    def run_many(self, query: str, rows: Sequence[Sequence[Any]]) -> None:
        self._connection.executemany(query, rows)

    def rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        return self.run(query, *values).fetchall()

    def value(self, query: str, *values: Any) -> Any:
        return next((row[0] for row in self.rows(query, *values)), None)

    @contextmanager
    def transaction(self, writing: bool = True) -> Iterator[None]:
        """One inside another is a part of it."""
        if self._connection.in_transaction:
            yield
            return
        try:
            with self._connection:
                self.run("BEGIN IMMEDIATE" if writing else "BEGIN")
                yield
        except sqlite3.OperationalError as error:
            raise OSError(f"{self.file}: nothing was saved ({error}).") from error

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            connection = sqlite3.connect(self.file, timeout=30, isolation_level=None)
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA synchronous = FULL")
            self._local.connection = connection
        return self._local.connection
