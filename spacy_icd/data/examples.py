"""An example: what the versions of one text say together. A later one overrules an earlier one."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from .records import Record, Trigger, triggers_of
from .types import Renaming
from .versions import (
    DETAILS,
    Event,
    Source,
    Version,
    distinct,
    has_arguments,
    make_record,
    place_of,
    shared,
)


class Filler(NamedTuple):
    """A span in a role."""

    start: int
    end: int
    role: str


class Arguments(NamedTuple):
    """A trigger's fillers, and the batch that last gave them."""

    fillers: tuple[Filler, ...]
    batch: int


@dataclass(frozen=True, eq=False)
class Example:
    """Components read only this, and never its versions."""

    versions: tuple[Version, ...]
    events: tuple[Event, ...]
    rejected: tuple[Trigger, ...]
    looked_for: frozenset[str]
    checked: frozenset[str]
    # For each marked span that someone chose a type for: the types that they chose among.
    ruled_out: Mapping[tuple[int, int], frozenset[str]]

    @classmethod
    def of(cls, versions: Sequence[Version]) -> Example:
        example = cls((), (), (), frozenset(), frozenset(), {})
        for version in versions:
            example = example._overruled_by(version)
        return example

    @property
    def text(self) -> str:
        return self.versions[-1].text

    @property
    def place(self) -> tuple[int, int]:
        return self.versions[-1].place

    @property
    def batch(self) -> int:
        return self.place[0]

    @property
    def is_correction(self) -> bool:
        return self.versions[-1].is_correction

    @property
    def is_from_rounds(self) -> bool:
        return all(version.source == Source.ROUND for version in self.versions)

    @property
    def had_other_event(self) -> bool:
        return any(version.had_other_event for version in self.versions)

    @cached_property
    def triggers(self) -> list[Trigger]:
        return triggers_of(self.events)

    @cached_property
    def types(self) -> frozenset[str]:
        return frozenset(event["type"] for event in self.events)

    @cached_property
    def arguments(self) -> dict[Trigger, Arguments]:
        """For the triggers whose arguments were looked for. Events that share one are joined."""
        found: dict[Trigger, set[Filler]] = {}
        for event in filter(has_arguments, self.events):
            fillers = (Filler(a["start"], a["end"], a["role"]) for a in event["arguments"])
            found.setdefault(Trigger(*place_of(event)), set()).update(fillers)
        batches = {
            place_of(event): version.place[0]
            for version in self.versions
            for event in filter(has_arguments, version.events)
        }
        return {mark: Arguments(tuple(sorted(own)), batches[mark]) for mark, own in found.items()}

    @cached_property
    def named(self) -> frozenset[str]:
        """The types that it marks or rejects."""
        return self.types.union(trigger.type for trigger in self.rejected)

    @cached_property
    def concerned(self) -> frozenset[str]:
        """The types of which it says anything."""
        return shared(self.looked_for.union(self.named, *self.ruled_out.values()))

    @property
    def record(self) -> Record:
        origin = self.versions[-1].origin
        return make_record(self.text, self.events, self.rejected, self.looked_for, origin)

    def about(self, name: str) -> Hashable:
        """Two examples of one text for which this is equal teach the type the same."""
        return (
            self._outline,
            name in self.looked_for,
            name in self.checked,
            repr([event for event in self.events if event["type"] == name]),
            tuple(trigger for trigger in self.rejected if trigger.type == name),
            frozenset(span for span, names in self.ruled_out.items() if name in names),
        )

    def denies(self, trigger: Trigger) -> bool:
        """Whether it says that this span is no trigger of this type."""
        return trigger not in self.triggers and (
            trigger.type in self.checked
            or trigger in self.rejected
            or trigger.type in self.ruled_out.get(trigger[:2], ())
        )

    def with_version(self, new: Version, last_role: int = 0) -> Example:
        """The same labels count once, as the newest version, checked for all they ever were.

        `last_role` is the batch that last added a role to its types. Repeating older arguments
        says that they lack that role.
        """
        twin = next((old for old in self.versions if _is_repeat(new, old)), None)
        if twin is None:
            return self._overruled_by(new)
        is_promoted = twin.source == Source.ROUND != new.source or twin.place[0] < last_role
        if twin is self.versions[-1] and twin.looked_for >= new.looked_for and not is_promoted:
            return self
        merged = replace(new, looked_for=shared(twin.looked_for | new.looked_for))
        return Example.of([*(old for old in self.versions if old is not twin), merged])

    @cached_property
    def _outline(self) -> Hashable:
        spans = frozenset(trigger[:2] for trigger in (*self.triggers, *self.rejected))
        return self.place, spans, self.is_from_rounds, self.had_other_event

    def _overruled_by(self, new: Version) -> Example:
        standing = [event for event in self.events if _stands(event, new)]
        located = {event["type"] for event in standing if "start" in event}
        added = (
            completed
            for event in new.events
            if "start" in event or event["type"] not in located
            for completed in _with_earlier_details(event, self.events)
        )
        events = distinct([*standing, *added])
        triggers = triggers_of(events)
        unlocated = {event["type"] for event in events if "start" not in event}
        chosen = {trigger[:2]: new.ruled_out for trigger in new.triggers if new.ruled_out}
        marked = {trigger[:2] for trigger in triggers}
        return Example(
            (*self.versions, new),
            events,
            tuple(sorted({*self.rejected, *new.rejected}.difference(triggers))),
            shared(self.looked_for | new.looked_for),
            shared((self.checked | new.checked) - unlocated),
            {span: names for span, names in {**self.ruled_out, **chosen}.items() if span in marked},
        )


def relabelled(
    versions: Sequence[Version], renaming: Renaming, known: Collection[str]
) -> list[Version]:
    """One text's versions under the new names. `known` has all types under their old ones."""
    groups = {new: set(olds) for new, olds in renaming.groups(known).items()}
    merged = {new: olds for new, olds in groups.items() if len(olds) > 1}
    in_any_version = {name for version in versions for name in version.types}

    def renamed(names: frozenset[str], marked: frozenset[str]) -> frozenset[str]:
        """A merged type was looked for if all its parts were.

        A part that the version marks is enough, or two types that were taught apart would be left
        with no negatives; unless that would overrule another version's event of another part.
        """
        result = {new for old in names if (new := renaming(old)) is not None}
        for new in result & merged.keys():
            unchecked = merged[new] - names
            if unchecked and (
                not merged[new] & names & marked or unchecked & in_any_version - marked
            ):
                result.remove(new)
        return shared(frozenset(result))

    def rejections(version: Version) -> Iterator[Trigger]:
        """Rejected as one part of a merged type, a span may still be another."""
        for trigger in version.rejected:
            if (new := renaming(trigger.type)) is not None and all(
                old in version.looked_for or trigger._replace(type=old) in version.rejected
                for old in merged.get(new, ())
            ):
                yield trigger._replace(type=new)

    result = []
    for version in versions:
        events = distinct(filter(None, map(renaming.event, version.events)))
        changed = replace(
            version,
            events=events,
            rejected=tuple(sorted(set(rejections(version)).difference(triggers_of(events)))),
            looked_for=renamed(version.looked_for, version.types),
            ruled_out=renamed(version.ruled_out, version.types),
            had_other_event=version.had_other_event or not all(map(renaming, version.types)),
        )
        result.append(changed)
    return result


def _is_repeat(new: Version, old: Version) -> bool:
    return old.has_marks(new.events, new.rejected) and all(
        event in others
        for own, others in ((new.events, old.events), (old.events, new.events))
        for event in own
    )


def _stands(event: Event, new: Version) -> bool:
    """Whether an earlier event outlives a new version, which speaks only of what it looked at."""
    start, end, name = place_of(event)
    if start is None:
        return name not in new.looked_for and name not in new.types
    is_only_typed = name in new.types and name not in {trigger.type for trigger in new.triggers}
    if (name in new.looked_for and not is_only_typed) or (start, end, name) in new.rejected:
        return False
    return not any(
        trigger.start < end and start < trigger.end
        if trigger.type == name
        else trigger[:2] == (start, end) and name in new.ruled_out
        for trigger in new.triggers
    )


def _with_earlier_details(event: Event, earlier: Sequence[Event]) -> list[Event]:
    """Marking a trigger again, and saying nothing of its arguments, doesn't take them back."""
    same = [old for old in earlier if place_of(old) == place_of(event)]
    if not same or (len(same) > 1 and "arguments" in event):
        return [event]
    return [{key: old[key] for key in DETAILS if key in old} | event for old in same]
