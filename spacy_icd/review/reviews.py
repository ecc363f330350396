"""Each text's one current review, and its history. A change is on disk before it returns.

Whichever way a change comes, it ends in `revise`, which adds a version and deletes none.
"""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from ..data.records import Record, Trigger, event_types
from ..data.versions import Source, interpret
from .changes import Changes
from .contributions import Contribution, dump, labels_of, load
from .database import Conflict, Database
from .texts import Texts
from .types import Types

type State = Literal["open", "reviewed", "skipped"]

PAGE, RESTORED = "page", "restored"


class Review(NamedTuple):
    """One version. Version 0 is the text before anyone looked at it."""

    version: int = 0
    state: State = "open"
    contributions: Sequence[Contribution] = ()
    # For each event, its type and whether the first suggestion had it.
    outcomes: Sequence[tuple[str, bool]] = ()


class Reviews:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.texts, self.types, self.changes = Texts(database), Types(database), Changes(database)

    def get(self, text_id: int, version: int | None = None) -> Review:
        """By default, the current one."""
        text = self.texts[text_id]
        for row in self.database.rows(
            "SELECT * FROM reviews WHERE text_id = ? AND version = coalesce(?, version) "
            "ORDER BY version DESC LIMIT 1",
            *(text_id, version),
        ):
            contributions = load(text, row["contributions"])
            return Review(row["version"], row["state"], contributions, json.loads(row["outcomes"]))
        if version:
            raise LookupError(f"text {text_id} has no version {version}.")
        return Review()

    def revise(self, text_id: int, review: Review, source: str, reviewer: str) -> int:
        """Make `review` the text's current one. Returns its new version."""
        with self.database.transaction():
            before, labels = self.get(text_id), labels_of(review.contributions)
            self.database.run(
                "INSERT INTO reviews VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(text_id, before.version + 1, state_of(review.contributions, review.state)),
                *(source, reviewer, datetime.now(UTC).isoformat(timespec="seconds")),
                *(dump(review.contributions), labels and json.dumps(labels)),
                json.dumps(review.outcomes if labels else []),
            )
            if before.contributions or review.contributions:
                self.database.run("INSERT INTO changes (text_id) VALUES (?)", text_id)
        return before.version + 1

    def save(
        self, text_id: int, version: int, record: Record, first: Collection[Trigger], reviewer: str
    ) -> int:
        """The page shows all of a review, so it replaces all. `first` were suggested first."""
        with self.database.transaction():
            current, types = self._unchanged(text_id, version), self.types.names
            if gone := {*record.types, *(trigger.type for trigger in record.rejected)} - set(types):
                raise Conflict(f"The type {min(gone)} was renamed or removed. Choose another.")
            checked = [name for name in record.get("checked_types", types) if name in types]
            record = record.changed(checked_types=checked)
            said = Contribution.of(PAGE, record, self.changes.position + 1)
            outcomes = current.outcomes or [(own.type, own in first) for own in record.triggers]
            review = Review(contributions=[said], outcomes=outcomes)
            return self.revise(text_id, review, PAGE, reviewer)

    def set_aside(self, text_id: int, version: int, state: State, reviewer: str) -> int:
        """Skip a text, or put it back in the queue."""
        with self.database.transaction():
            if self._unchanged(text_id, version).state == "reviewed" and state == "skipped":
                raise Conflict("This text is reviewed, so it can't be skipped.")
            return self.revise(text_id, Review(state=state), PAGE, reviewer)

    def restore(self, text_id: int, version: int, earlier: int, reviewer: str) -> int:
        with self.database.transaction():
            self._unchanged(text_id, version)
            return self.revise(text_id, self.get(text_id, earlier), RESTORED, reviewer)

    def teach(
        self,
        records: Sequence[Record],
        source: str,
        reviewer: str,
        is_in_base: Callable[[str], bool],
    ) -> int:
        """Add to the texts' reviews, as `spacy_icd.teach` would. Returns how many changed."""
        with self.database.transaction():
            labelled = (r for r in records if r.text.strip() and (r.is_labelled or r.rejected))
            taken = list(map(self.texts.take_in, labelled))
            current = {record.text: self.get(text_id) for text_id, record in taken}
            versions = interpret(
                given := [record for _, record in taken],
                self.types.names,
                lambda text: is_in_base(text) or bool(current[text].contributions),
                Source.REVIEW,
                self.changes.position + 1,
            )
            self.add_types_of(given)
            added: dict[int, list[Contribution]] = {}
            for version in versions:
                text_id, record = taken[version.place[1]]
                said = Contribution(source, version).changed(events=tuple(record.get("events", ())))
                added.setdefault(text_id, []).append(said)
            count = 0
            for text_id, new in added.items():
                old = current[new[0].version.text]
                if labels_of(both := [*old.contributions, *new]) != labels_of(old.contributions):
                    self.revise(text_id, old._replace(contributions=both), source, reviewer)
                    count += 1
        return count

    def add_types_of(self, records: Sequence[Record]) -> None:
        rejected = (trigger.type for record in records for trigger in record.rejected)
        checked = (name for record in records for name in record.get("checked_types", ()))
        self.types.add(dict.fromkeys([*event_types(records), *rejected, *checked]))

    def records(self) -> Iterator[Record]:
        """Every current review, oldest first."""
        for text, extra, labels, reviewer in self.database.rows(
            "SELECT text, extra, labels, reviewer FROM current JOIN texts ON texts.id = text_id "
            "WHERE labels NOT NULL ORDER BY current.id"
        ):
            name: dict[str, Any] = {"reviewer": reviewer} if reviewer else {}
            yield Record({"text": text, **json.loads(extra), **json.loads(labels), **name})

    def _unchanged(self, text_id: int, version: int) -> Review:
        if (current := self.get(text_id)).version != version:
            raise Conflict("This text was changed meanwhile, in another tab or by a program.")
        return current


def state_of(contributions: Sequence[Contribution], given: State) -> State:
    """A text is reviewed for just as long as something is said of it."""
    return "reviewed" if contributions else "skipped" if given == "skipped" else "open"
