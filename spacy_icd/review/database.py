"""A workspace's SQLite file: a pool of connections, and transactions that are durable."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

FORMAT_VERSION = 1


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
        file = self.file
        try:
            version = self.value("PRAGMA user_version")
            if not version:
                schema = (files(__package__) / "schema.sql").read_text("utf-8")
                with self._connection() as connection:
                    connection.executescript(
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
