"""Which text a reviewer gets next, and which ones the model should look at meanwhile."""

import json
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from .changes import Changes
from .database import Database
from .texts import fold

Order = Literal["informative", "random"]

# The model can't be unsure of what it has never seen, so every so-manieth text is a random one.
RANDOM_EVERY = 4
# A text that one tab was given isn't given to another, until it has been silent for this long.
LEASE_SECONDS = 300
# A text's priority comes from this many of its suggestions.
_COUNTED = 3
_ORDERS = {"informative": "priority DESC, shuffle", "random": "shuffle"}


def priority(suggestions: Sequence[Sequence[Mapping[str, Any]]], examples: Counter[str]) -> float:
    """High where the model is unsure, of types that have few examples."""
    doubts: dict[str, float] = {}
    for best, *_ in suggestions:
        doubt = 4 * best["score"] * (1 - best["score"]) / (1 + examples[best["type"]]) ** 0.5
        doubts[best["trigger"].lower()] = doubt
    return sum(sorted(doubts.values())[-_COUNTED:])


class Queue:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._leases: dict[str, tuple[int, float]] = {}

    def counts(self) -> dict[str, int]:
        # Counting the open ones would take as long as there are many.
        total = self.database.value("SELECT coalesce(max(id), 0) FROM texts")
        query = "SELECT count(*) FROM queue WHERE state = ?"
        done = {state: self.database.value(query, state) for state in ("reviewed", "skipped")}
        return {"open": total - sum(done.values()), **done}

    def next(self, tab: str, order: Order, search: str, type: str) -> int | None:
        now = time.monotonic()
        self._leases = {
            name: lease for name, lease in self._leases.copy().items() if lease[1] > now
        }
        taken = [text_id for name, (text_id, _) in self._leases.copy().items() if name != tab]
        if self.counts()["reviewed"] % RANDOM_EVERY == RANDOM_EVERY - 1:
            order = "random"
        query = (
            "SELECT text_id FROM queue WHERE state = 'open' "
            "AND text_id NOT IN (SELECT value FROM json_each(?1)) "
            "AND (?2 = '' OR instr((SELECT folded FROM texts WHERE id = text_id), ?2)) "
            "AND (?3 = '' OR EXISTS (SELECT 1 FROM json_each(prediction, '$.suggestions') "
            "WHERE json_extract(value, '$[0].type') = ?3)) "
            f"ORDER BY {_ORDERS[order]} LIMIT 1"
        )
        # Rather a text that another tab may have left than none.
        choices = (
            self.database.value(query, json.dumps(ids), fold(search), type) for ids in (taken, [])
        )
        if text_id := next(filter(None, choices), None):
            self.hold(tab, text_id)
        return text_id

    def hold(self, tab: str, text_id: int) -> None:
        self._leases[tab] = text_id, time.monotonic() + LEASE_SECONDS

    def prediction(self, text_id: int) -> tuple[dict[str, Any], int]:
        """The last one, and the position of the model that made it, or -1 if none has."""
        query = "SELECT prediction, scored_at FROM queue WHERE text_id = ?"
        ((prediction, scored_at),) = self.database.rows(query, text_id)
        return json.loads(prediction or '{"events": [], "suggestions": []}'), scored_at

    def stale_heads(self, position: int, size: int) -> list[tuple[int, str]]:
        """Of the texts that come next in either order, those that an older model scored."""
        query = (
            "SELECT id, text FROM (SELECT * FROM queue WHERE state = 'open' ORDER BY {} LIMIT ?) "
            "JOIN texts ON id = text_id WHERE scored_at < ?"
        )
        rows = (
            self.database.rows(query.format(order), size, position) for order in _ORDERS.values()
        )
        return list(dict.fromkeys(tuple(row) for own in rows for row in own))

    def stalest(self, position: int, size: int, state: str = "open") -> list[tuple[int, str]]:
        """The texts that were never scored, then those scored longest ago."""
        return self.database.rows(  # type: ignore[return-value]
            "SELECT id, text FROM queue JOIN texts ON id = text_id "
            "WHERE state = ? AND scored_at < ? ORDER BY scored_at, shuffle LIMIT ?",
            *(state, position, size),
        )

    def store(
        self, scored: Mapping[int, Mapping[str, Any]], position: int, examples: Counter[str]
    ) -> None:
        rows = [
            (priority(result["suggestions"], examples), position, json.dumps(result), text_id)
            for text_id, result in scored.items()
        ]
        with self.database.transaction():
            # Types may have been renamed while these were made.
            if position < Changes(self.database).relabelled_at:
                return
            self.database.run_many(
                "UPDATE queue SET priority = ?, scored_at = ?, prediction = ? WHERE text_id = ?",
                rows,
            )
