"""A workspace's SQLite file: a pool of connections, and transactions that are durable."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from ..storage.migration import WORKSPACE_UPGRADES
from ..storage.saving import FORMAT_VERSION, check_version


class Database:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._idle: SimpleQueue[sqlite3.Connection] = SimpleQueue()
        self._local = threading.local()
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    def _open(self) -> None:
        try:
            version = self.value("PRAGMA user_version")
            check_version(version, self.file)
            if not version:
                schema = (files(__package__) / "schema.sql").read_text("utf-8")
                self.run("PRAGMA journal_mode = WAL")
                self._upgrade(
                    f"{schema} INSERT INTO meta VALUES ('id', lower(hex(randomblob(4))));"
                )
            elif version < FORMAT_VERSION:
                self._upgrade(
                    "".join(WORKSPACE_UPGRADES[old] for old in range(version, FORMAT_VERSION))
                )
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

    def _upgrade(self, statements: str) -> None:
        with self._connection() as connection:
            connection.executescript(
                f"BEGIN; {statements} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
            )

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
