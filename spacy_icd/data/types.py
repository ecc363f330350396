"""The names of event types and roles: which are allowed, and what renaming does to them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from .records import Record, type_name
from .validation import role_name

MAX_TYPES, MAX_ROLES, MAX_DEFINITION = 5_000, 100, 10_000
_HIERARCHY = re.compile("[:./]|(?<=[\u4e00-\u9fff])-")
_WORD_BREAK = re.compile("[_ -]+|(?<=[a-z])(?=[A-Z])")
_SEPARATORS = re.compile(r"[\s_-]+")


class Renaming:
    """Types that get one name are merged, and those that get None are removed.

    So are the `roles` of each type, which goes by its old name there.
    """

    def __init__(
        self,
        changes: Mapping[str, str | None] | None = None,
        roles: Mapping[str, Mapping[str, str | None]] | None = None,
    ) -> None:
        checked = {
            old: new if new is None else type_name(new) for old, new in (changes or {}).items()
        }
        self.changes = {old: new for old, new in checked.items() if new != old}
        self.roles = {
            name: {old: new if new is None else role_name(new) for old, new in own.items()}
            for name, own in (roles or {}).items()
        }

    def __call__(self, name: str) -> str | None:
        return self.changes.get(name, name)

    def role(self, name: str, role: str) -> str | None:
        return self.roles.get(name, {}).get(role, role)

    def event(self, event: dict[str, Any]) -> dict[str, Any] | None:
        """Under the new names, unless its type is removed."""
        if (name := self(old := event["type"])) is None:
            return None
        if old in self.roles and "arguments" in event:
            arguments = {
                (role, argument["start"], argument["end"]): argument | {"role": role}
                for argument in event["arguments"]
                if (role := self.role(old, argument["role"]))
            }
            event = event | {"arguments": list(arguments.values())}
        return event | {"type": name}

    def __bool__(self) -> bool:
        return bool(self.changes or self.roles)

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
        if unknown := [name for name in (*self.changes, *self.roles) if name not in known]:
            raise ValueError(f"the pipeline doesn't know {unknown}. Its types are {list(known)}.")
        names = self.groups(known)
        check_names([("relabel", names)], [name for name in known if name in names])

    def check_roles(self, known: Mapping[str, Collection[str]]) -> None:
        """The same for roles. `known` has each type's."""
        for name, changes in self.roles.items():
            if unknown := [role for role in changes if role not in known.get(name, ())]:
                raise ValueError(
                    f"the type {name!r} has no roles {unknown}. "
                    f"Its roles are {list(known.get(name, ()))}."
                )
        renamed = (
            ("relabel", new, new_role)
            for name, roles in known.items()
            for role in roles
            if (new := self(name)) and (new_role := self.role(name, role))
        )
        _check_role_names(renamed, {})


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


def check_roles(records: Iterable[Record], known: Mapping[str, Collection[str]]) -> None:
    """Refuse a new role that is another in different spelling, and roles past the limit."""
    mentions = (
        (record.origin, event["type"], argument["role"])
        for record in records
        for event in record.get("events", ())
        for argument in event.get("arguments", ())
    )
    _check_role_names(mentions, known)


def _check_role_names(
    mentions: Iterable[tuple[str, str, str]], known: Mapping[str, Collection[str]]
) -> None:
    spellings = {name: {_spelling(role): role for role in own} for name, own in known.items()}
    for origin, name, role in mentions:
        own = spellings.setdefault(name, {})
        if (other := own.setdefault(_spelling(role), role)) != role:
            raise ValueError(
                f"{origin}: the role {role!r} of {name} differs from {other!r} only in letter case "
                "or spacing. Spell them alike, or name them differently."
            )
        if len(own) > MAX_ROLES:
            raise ValueError(
                f"{origin}: {name} has over {MAX_ROLES} roles. "
                'Check that "role" holds the argument\'s role and not its words.'
            )


def _spelling(name: str) -> str:
    return _SEPARATORS.sub("", name).casefold() or name
