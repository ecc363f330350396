"""The names of event types: which are allowed, and what renaming does to them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from .records import Record, type_name

MAX_TYPES, MAX_DEFINITION = 5_000, 10_000
_HIERARCHY = re.compile("[:./]|(?<=[\u4e00-\u9fff])-")
_WORD_BREAK = re.compile("[_ -]+|(?<=[a-z])(?=[A-Z])")
_SEPARATORS = re.compile(r"[\s_-]+")


class Renaming:
    """Types that get one name are merged, and those that get None are removed."""

    def __init__(self, changes: Mapping[str, str | None] | None = None) -> None:
        checked = {
            old: new if new is None else type_name(new) for old, new in (changes or {}).items()
        }
        self.changes = {old: new for old, new in checked.items() if new != old}

    def __call__(self, name: str) -> str | None:
        return self.changes.get(name, name)

    def __bool__(self) -> bool:
        return bool(self.changes)

    @cached_property
    def concerned(self) -> frozenset[str]:
        """The old names and the new ones, which may be types that others are merged into."""
        return frozenset(self.changes).union(filter(None, self.changes.values()))

    def groups(self, names: Iterable[str]) -> dict[str, list[str]]:
        """Each new name, with those of `names` that it stands for."""
        groups: dict[str, list[str]] = {}
        for old in dict.fromkeys(names):
            if (new := self(old)) is not None:
                groups.setdefault(new, []).append(old)
        return groups

    def definitions(self, old: Mapping[str, str]) -> dict[str, str]:
        """Under the new names. Those of merged types are joined."""
        groups = self.groups(old).items()
        return {new: " ".join(filter(None, map(old.get, olds))) for new, olds in groups}

    def check(self, known: Sequence[str]) -> None:
        """Refuse unknown types, and new names that would be mistaken for others."""
        if unknown := [name for name in self.changes if name not in known]:
            raise ValueError(f"the pipeline doesn't know {unknown}. Its types are {list(known)}.")
        names = self.groups(known)
        check_names([("relabel", names)], [name for name in known if name in names])


def name_words(label: str) -> str:
    """The words in a type's name: "Personnel:End-Position" gives "end position"."""
    last = [part for part in _HIERARCHY.split(label) if part.strip()] or [label]
    return " ".join(_WORD_BREAK.split(last[-1])).strip().lower() or label


def parse_definitions(pairs: Iterable[tuple[Any, Any]], origin: str) -> dict[str, str]:
    """Each definition on one line, by its type's name. None is the name alone, as "" is."""
    found = {}
    for name, definition in pairs:
        try:
            label = type_name(name)
        except ValueError as error:
            raise ValueError(f"{origin}: {error}") from None
        text = "" if definition is None else definition
        if not isinstance(text, str) or len(text) > MAX_DEFINITION:
            raise ValueError(
                f"{origin}: the definition of {label!r} must be a text of at most "
                f"{MAX_DEFINITION:,} characters, not {definition!r:.60}. One line works best."
            )
        found[label] = " ".join(text.encode(errors="replace").decode().split())
    return found


def check_types(records: Iterable[Record], known: Collection[str]) -> None:
    """Apply `check_names` to every type that the records mention."""
    mentions = (
        (record.origin, {*record.types, *record.looked_for, *(no.type for no in record.rejected)})
        for record in records
    )
    check_names(mentions, known)


def check_names(mentions: Iterable[tuple[str, Iterable[str]]], known: Collection[str]) -> None:
    """Refuse a new name that is another's in different spelling, and types past the limit.

    Each mention is a place, with the names that are used there.
    """
    accepted, spellings = set(known), {_spelling(name): name for name in known}
    for origin, names in mentions:
        for name in sorted(set(names) - accepted):
            if (other := spellings.setdefault(_spelling(name), name)) != name:
                raise ValueError(
                    f"{origin}: the type {name!r} differs from {other!r} only in letter case or "
                    "spacing. Spell them alike, or name them differently."
                )
            accepted.add(name)
        if len(accepted) > MAX_TYPES:
            raise ValueError(
                f"{origin}: there are over {MAX_TYPES:,} types. "
                'Check that "type" holds the event\'s type and not an identifier.'
            )


def _spelling(name: str) -> str:
    return _SEPARATORS.sub("", name).casefold() or name
