"""Past decisions, for people to read."""

import json
from sqlite3 import Row
from typing import Any

from .database import Database
from .texts import fold

PAGE_SIZE = 50
_FIELDS = "version, state, source, reviewer, saved_at, labels"


class History:
    def __init__(self, database: Database) -> None:
        self.database = database

    def latest(
        self, before: int | None, type: str, reviewer: str | None, search: str
    ) -> list[dict[str, Any]]:
        """Each text once, from the last one changed back. `before` is the last page's `place`.

        `reviewer` finds the texts of which they saved any version.
        """
        rows = self.database.rows(
            f"SELECT current.id AS place, text_id AS id, text, {_FIELDS} "
            "FROM current JOIN texts ON texts.id = text_id WHERE current.id < ?1 "
            "AND (?2 = '' OR EXISTS (SELECT 1 FROM json_each(labels, '$.events') "
            "WHERE json_extract(value, '$.type') = ?2)) "
            "AND (?3 IS NULL OR text_id IN (SELECT text_id FROM reviews WHERE reviewer = ?3)) "
            "AND instr(folded, ?4) ORDER BY current.id DESC LIMIT ?5",
            *(before or 2**62, type, reviewer, fold(search), PAGE_SIZE),
        )
        return list(map(_version, rows))

    def versions(self, text_id: int, limit: int = -1) -> list[dict[str, Any]]:
        """Newest first."""
        query = f"SELECT {_FIELDS} FROM reviews WHERE text_id = ? ORDER BY version DESC LIMIT ?"
        return list(map(_version, self.database.rows(query, text_id, limit)))

    def reviewers(self) -> list[str]:
        query = "SELECT DISTINCT reviewer FROM reviews WHERE reviewer > '' ORDER BY reviewer"
        return [name for (name,) in self.database.rows(query)]


def _version(row: Row) -> dict[str, Any]:
    source = row["source"].partition(":")[0]
    return dict(row, source=source, labels=json.loads(row["labels"] or "null"))
