"""Rename, merge and remove types and roles, and undo that.

All versions of all reviews are rewritten, so that any of them can be restored under today's names.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from sqlite3 import Row
from typing import Any

from ..data.types import Renaming, check_names
from ..data.versions import Event, place_of
from .changes import Changes, Names, Relabel
from .contributions import Contribution, dump, labels_of, load, renamed
from .database import Conflict, Database
from .reviews import state_of
from .types import Types

type Table = Mapping[str, str | None]


class Relabelling:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.types = Types(database)

    def change_types(self, changes: Names, is_merge: bool | None = None) -> None:
        """`is_merge` says whether the new names are meant to be those of other types."""
        renaming = Renaming(changes)
        with self.database.transaction():
            _check(changes, renaming, types := self.types.names, is_merge)
            if renaming:
                concerned = (old for old in types if old in renaming.concerned)
                self._apply(Relabel({old: renaming(old) for old in concerned}, {}))

    def change_roles(self, changes: Mapping[str, Names], known: Mapping[str, list[str]]) -> None:
        """Both go by type."""
        renaming = Renaming(roles=changes)
        with self.database.transaction():
            renaming.check(self.types.names)
            renaming.check_roles(known)
            roles: dict[str, Names] = {
                name: {role: role for role in known.get(name, ()) if role in own.values()} | own
                for name, own in renaming.roles.items()
            }
            if any(old != new for own in roles.values() for old, new in own.items()):
                self._apply(Relabel({}, roles))

    def undoable(self) -> list[dict[str, Any]]:
        """Newest first, which is the order in which they can be undone."""
        query = "SELECT * FROM types_before JOIN changes ON id = change_id ORDER BY id DESC"
        return [{"id": row["id"], **Relabel.of(row)._asdict()} for row in self.database.rows(query)]

    def undo(self, change_id: int) -> None:
        """The reviews that were saved since are kept, under the earlier names."""
        database = self.database
        with database.transaction():
            last = next(iter(self.undoable()), None)
            if not last or last["id"] != change_id:
                raise Conflict(
                    "The types were changed meanwhile. Only the last change can be undone."
                )
            query = (
                "DELETE FROM types_before WHERE change_id = ? RETURNING definitions, last_review"
            )
            ((stored, last_review),) = database.rows(query, change_id)
            before, now = json.loads(stored), self.types.table
            renaming = Renaming(last["types"], last["roles"])
            back = _inverse(renaming, before)
            self.types.table = _restored_table(before, now, renaming, back)
            for row in database.rows(
                "SELECT id, state, old.contributions, old.outcomes, "
                "(SELECT text FROM texts WHERE id = text_id) AS text "
                "FROM reviews_before AS old JOIN reviews ON id = review_id WHERE change_id = ?",
                change_id,
            ):
                old = load(row["text"], row["contributions"])
                self._rewrite(row, old, json.loads(row["outcomes"]))
            database.run("DELETE FROM reviews_before WHERE change_id = ?", change_id)
            for row, later in self._versions(after=last_review):
                earlier = self._as_of(row, last_review)
                restored = _parted(later, earlier, renaming, back)
                if row["state"] != "open":
                    restored = [*_of_removed_types(earlier, renaming, before), *restored]
                self._rewrite(row, restored, _renamed_outcomes(row, back))
            self._log(Relabel(back.changes, back.roles), undoes=change_id)

    def _apply(self, relabel: Relabel) -> None:
        before, renaming, change_id = self.types.table, relabel.renaming, self._log(relabel)
        self.database.run(
            "INSERT INTO types_before SELECT ?, ?, coalesce(max(id), 0) FROM reviews",
            *(change_id, json.dumps(before)),
        )
        self.types.table = _renamed_table(before, renaming)
        for row, old in self._versions(after=0):
            if dump(new := renamed(old, renaming, before)) != row["contributions"]:
                self.database.run(
                    "INSERT INTO reviews_before VALUES (?, ?, ?, ?)",
                    *(change_id, row["id"], row["contributions"], row["outcomes"]),
                )
                self._rewrite(row, new, _renamed_outcomes(row, renaming))

    def _log(self, relabel: Relabel, undoes: int | None = None) -> int:
        query = "INSERT INTO changes (relabel, roles, undoes) VALUES (?, ?, ?)"
        self.database.run(query, *map(json.dumps, relabel), undoes)
        self.database.run("UPDATE queue SET prediction = NULL, scored_at = -1 WHERE scored_at >= 0")
        return Changes(self.database).position

    def _versions(self, after: int) -> Iterator[tuple[Row, list[Contribution]]]:
        query = "SELECT text, reviews.* FROM reviews JOIN texts ON texts.id = text_id "
        for row in self.database.rows(f"{query} WHERE reviews.id > ?", after):
            yield row, load(row["text"], row["contributions"])

    def _as_of(self, row: Row, last_review: int) -> list[Contribution]:
        query = (
            "SELECT contributions FROM reviews WHERE text_id = ? AND id <= ? ORDER BY version DESC"
        )
        return load(row["text"], self.database.value(query, row["text_id"], last_review) or "[]")

    def _rewrite(self, row: Row, new: Sequence[Contribution], outcomes: Sequence[Any]) -> None:
        labels = labels_of(new)
        self.database.run(
            "UPDATE reviews SET (state, contributions, labels, outcomes) = (?, ?, ?, ?) "
            "WHERE id = ?",
            *(state_of(new, row["state"]), dump(new), labels and json.dumps(labels)),
            *(json.dumps(outcomes), row["id"]),
        )


def _check(changes: Names, renaming: Renaming, types: list[str], is_merge: bool | None) -> None:
    if unknown := changes.keys() - set(types):
        raise Conflict(f"The type {min(unknown)} was renamed or removed.")
    for name in filter(None, renaming.changes.values()):
        if is_merge and name not in types:
            raise Conflict(f"There is no type {name} to merge into.")
        if is_merge is False and name in types:
            raise Conflict(f"There is a type {name} already. To join the two, merge them.")
    renaming.check(types)


def _inverse(renaming: Renaming, types: Table) -> Renaming:
    """What was said of a merged name since goes to the one that the others had joined."""

    def back(forth: Renaming, names: Iterable[str]) -> Names:
        return {new: new if new in olds else olds[0] for new, olds in forth.groups(names).items()}

    roles = {name: back(Renaming(own), own) for name, own in renaming.roles.items()}
    return Renaming(back(renaming, types), roles)


def _renamed_table(table: Table, renaming: Renaming) -> dict[str, str | None]:
    definitions = renaming.definitions({name: d for name, d in table.items() if d is not None})
    return {new: definitions.get(new) for new in renaming.groups(table)}


def _restored_table(before: Table, now: Table, renaming: Renaming, back: Renaming) -> Table:
    """With the types that were added since, and the definitions that were written since."""
    then, table = _renamed_table(before, renaming), dict(before)
    check_names([("undo", now.keys() - then.keys())], before)
    for name, definition in now.items():
        if definition != then.get(name) or back(name) not in table:
            table[back(name) or name] = definition
    return table


def _renamed_outcomes(row: Row, renaming: Renaming) -> list[Any]:
    return [(new, right) for old, right in json.loads(row["outcomes"]) if (new := renaming(old))]


def _parted(
    later: Sequence[Contribution],
    earlier: Sequence[Contribution],
    renaming: Renaming,
    back: Renaming,
) -> list[Contribution]:
    """Under the old names. An event from before gets its own type and roles again."""
    events = (labels_of(earlier) or {}).get("events", ())
    pairs = [(old, new) for old in events if (new := renaming.event(old))]

    def as_before(event: Event) -> Event | None:
        same = [(old, new) for old, new in pairs if place_of(new) == place_of(event)]
        for old, new in same:
            if _fillers(new) == _fillers(event):
                return event | {key: old[key] for key in ("type", "arguments") if key in old}
        return back.event(event | {"type": same[0][0]["type"]} if same else event)

    names = {name for _, version in later for name in version.types | version.looked_for}
    return [
        new.changed(events=tuple(map(as_before, old.version.events)))
        for old, new in zip(later, renamed(later, back, names), strict=True)
    ]


def _fillers(event: Event) -> set[tuple[str, int, int]]:
    return {(own["role"], own["start"], own["end"]) for own in event.get("arguments", ())}


def _of_removed_types(
    earlier: Sequence[Contribution], renaming: Renaming, types: Table
) -> list[Contribution]:
    others = Renaming({name: None for name in types if renaming(name)})
    return [own for own in renamed(earlier, others, types) if not own.version.says_nothing]
