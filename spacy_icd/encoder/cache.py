"""What frozen layers gave for each window: in memory, and on disk if given a file."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any

from cachetools import LRUCache
from safetensors.torch import load, save
from torch import Tensor

DISK_BYTES = 8 * 2**30


class StateCache:
    def __init__(self, megabytes: int) -> None:
        self.megabytes = megabytes
        self.file: Path | None = None
        self._memory: LRUCache[int, Tensor] = LRUCache(
            megabytes * 2**20, lambda states: states.nbytes
        )
        self._lock = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.megabytes,)

    def get(self, keys: Sequence[int]) -> dict[int, Tensor]:
        with self._lock:
            found = {key: self._memory[key] for key in keys if key in self._memory}
        if self.file and (missing := [key for key in keys if key not in found]):
            with self._database(self.file) as database:
                query = "SELECT key, states FROM windows WHERE key = ?"
                rows = [row for key in missing for row in database.execute(query, [key])]
            stored = {key: load(blob)["states"] for key, blob in rows}
            self._remember(stored)
            found |= stored
        return found

    def put(self, entries: Mapping[int, Tensor]) -> None:
        self._remember(entries)
        if self.file and entries:
            with self._database(self.file) as database:
                if self.file.stat().st_size < DISK_BYTES:
                    rows = [(key, save({"states": states})) for key, states in entries.items()]
                    database.executemany("INSERT OR IGNORE INTO windows VALUES (?, ?)", rows)

    def clear(self) -> None:
        """Forget what is in memory."""
        with self._lock:
            self._memory.clear()

    def _remember(self, entries: Mapping[int, Tensor]) -> None:
        with self._lock:
            self._memory.update(
                (key, states)
                for key, states in entries.items()
                if states.nbytes <= self._memory.maxsize
            )

    @staticmethod
    @contextmanager
    def _database(file: Path) -> Iterator[sqlite3.Connection]:
        file.parent.mkdir(parents=True, exist_ok=True)
        if not file.exists():
            file.touch(0o600)  # The states can be turned back into the words.
        try:
            with closing(sqlite3.connect(file, timeout=60)) as database, database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS windows (key INTEGER PRIMARY KEY, states BLOB)"
                )
                yield database
        except sqlite3.DatabaseError as error:
            raise OSError(
                f"{file}: can't use the cache ({error}). It is safe to delete."
            ) from error


def delete_cache(file: Path) -> None:
    """Whatever else has taken its place is left alone."""
    if file.is_file():
        with suppress(sqlite3.DatabaseError):
            with closing(
                sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)
            ) as database:
                tables = database.execute("SELECT name FROM sqlite_schema").fetchall()
            if tables == [("windows",)]:
                file.unlink()
