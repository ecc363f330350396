"""A workspace's SQLite file: a pool of connections, and transactions that are durable."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from ..storage.saving import FORMAT_VERSION, check_version


class Conflict(ValueError):
    """Someone else changed it first."""


class Database:
    def __init__(self, file: Path, upgrade: Callable[[Database], None]) -> None:
        """`upgrade` fills the tables from those of an older format, which are named `old_*`."""
        self.file = file
        self._idle: SimpleQueue[sqlite3.Connection] = SimpleQueue()
        self._local = threading.local()
        try:
            self._open(upgrade)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    def _open(self, upgrade: Callable[[Database], None]) -> None:
        try:
            version = self.value("PRAGMA user_version")
            check_version(version, self.file)
            if version < FORMAT_VERSION:
                self.run("PRAGMA journal_mode = WAL")
                self._create(upgrade if version else None)
            self.value("SELECT count(*) FROM reviews")
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def _explained(self, error: sqlite3.DatabaseError) -> Exception:
        # SQLite writes beside the file even to read it.
        if error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return OSError(f"{self.file}: the disk is full, or fails ({error}). Free some space.")
        if error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
            return OSError(
                f"{self.file} can't be written ({error}). Check its folder's permissions."
            )
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            return OSError(f"{self.file} is held by another program. Close that, or wait.")
        return ValueError(f"{self.file} is damaged ({error}). Restore it from a copy.")

    def _create(self, upgrade: Callable[[Database], None] | None) -> None:
        """In one transaction, so that a kill leaves the old file whole."""
        query = "SELECT name FROM sqlite_schema WHERE type = ? AND name NOT LIKE 'sqlite%'"
        tables, indexes = ([name for (name,) in self.rows(query, t)] for t in ("table", "index"))
        statements = [
            "BEGIN IMMEDIATE;",
            *(f"DROP INDEX {name};" for name in indexes),
            *(f"ALTER TABLE {name} RENAME TO old_{name};" for name in tables),
            (files(__package__) / "schema.sql").read_text("utf-8"),
            "INSERT INTO meta VALUES ('id', lower(hex(randomblob(4))));",
            f"PRAGMA user_version = {FORMAT_VERSION};",
        ]
        with self._connection() as connection, connection:
            connection.executescript("".join(statements))
            if upgrade:
                upgrade(self)
            for name in tables:
                connection.execute(f"DROP TABLE old_{name}")

    def run(self, query: str, *values: Any) -> int:
        """Returns the number of rows that changed."""
        with self._connection() as connection:
            return connection.execute(query, values).rowcount

    def run_many(self, query: str, rows: Sequence[Sequence[Any]]) -> None:
        with self._connection() as connection:
            connection.executemany(query, rows)

    def rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        with self._connection() as connection:
            return connection.execute(query, values).fetchall()

    def value(self, query: str, *values: Any) -> Any:
        return next((row[0] for row in self.rows(query, *values)), None)

    @contextmanager
    def transaction(self, writing: bool = True) -> Iterator[None]:
        """One inside another is a part of it."""
        with self._connection() as connection:
            if connection.in_transaction:
                yield
                return
            try:
                with connection:
                    connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                    yield
            except sqlite3.OperationalError as error:
                raise OSError(f"{self.file}: nothing was saved ({error}).") from error

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """The one that this thread has borrowed for a transaction, or else an idle one."""
        if borrowed := getattr(self._local, "connection", None):
            yield borrowed
            return
        try:
            connection = self._idle.get_nowait()
        except Empty:
            connection = sqlite3.connect(
                self.file, timeout=30, isolation_level=None, check_same_thread=False
            )
            connection.row_factory = sqlite3.Row
        self._local.connection = connection
        try:
            connection.execute("PRAGMA synchronous = FULL")
            yield connection
        finally:
            self._local.connection = None
            self._idle.put(connection)
