"""The store of examples: all that a pipeline was taught. Everything else is fitted from it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from uuid import uuid4

from .examples import Example, relabelled
from .records import Record
from .types import Renaming
from .versions import Source, Version, has_arguments, interpret


@dataclass(frozen=True, eq=False)
class Store:
    """Immutable: every change gives a new store, so a failed one leaves nothing behind."""

    # By text, in the order in which they were last labelled.
    examples: Mapping[str, Example] = field(default_factory=dict)
    # The types that were declared, with examples or without. A definition may be empty.
    definitions: Mapping[str, str] = field(default_factory=dict)
    # Sentences that stand for examples which the pipeline no longer has. Rounds replay them.
    excerpts: tuple[Version, ...] = ()

    def __iter__(self) -> Iterator[Example]:
        return iter(self.examples.values())

    @cached_property
    def revision(self) -> str:
        """Tells this store from any other. It is random, since a hash would confirm a guess."""
        return uuid4().hex

    @cached_property
    def by_type(self) -> dict[str, list[Example]]:
        """The examples that have each type."""
        found: dict[str, list[Example]] = {}
        for example in self:
            for name in dict.fromkeys(event["type"] for event in example.events):
                found.setdefault(name, []).append(example)
        return found

    @cached_property
    def trigger_counts(self) -> Counter[str]:
        return Counter(trigger.type for example in self for trigger in example.triggers)

    @cached_property
    def roles(self) -> dict[str, dict[str, int]]:
        """Each type's roles that have a filler, with the batch that first named each.

        Arguments that were given before that batch say nothing of the role: nobody looked for it.
        """
        filled = {
            (trigger.type, filler.role)
            for example in self
            for trigger, arguments in example.arguments.items()
            for filler in arguments.fillers
        }
        roles: dict[str, dict[str, int]] = {}
        for (name, role), batch in _first_batches(self._versions).items():
            if (name, role) in filled:
                roles.setdefault(name, {})[role] = batch
        return roles

    @property
    def types(self) -> list[str]:
        return list(dict.fromkeys([*self.by_type, *self.definitions]))

    @property
    def n_versions(self) -> int:
        return len(self._versions)

    @property
    def _versions(self) -> list[Version]:
        return [version for example in self for version in example.versions]

    @property
    def next_batch(self) -> int:
        return 1 + max((example.batch for example in self), default=0)

    def versions_of(self, text: str) -> tuple[Version, ...]:
        return self.examples[text].versions if text in self.examples else ()

    def with_records(
        self, records: Sequence[Record], known: Collection[str], source: Source
    ) -> Store:
        """With the records as their texts' newest versions. `known` has the pipeline's types."""
        was_taught = self.examples.__contains__
        return self.with_versions(interpret(records, known, was_taught, source, self.next_batch))

    def with_versions(self, versions: Iterable[Version]) -> Store:
        changed: dict[str, Example] = {}
        versions = list(versions)
        first_batches = _first_batches([*self._versions, *versions])
        last_roles = {name: batch for (name, _), batch in first_batches.items()}
        for version in versions:
            earlier = changed.get(version.text) or self.examples.get(version.text) or Example.of(())
            types = (event["type"] for event in filter(has_arguments, version.events))
            last_role = max((last_roles.get(name, 0) for name in types), default=0)
            changed[version.text] = earlier.with_version(version, last_role)
        return self._with_examples(changed)

    def with_histories(self, histories: Mapping[str, Iterable[Version]]) -> Store:
        """With just these versions of these texts."""
        without = self._with_examples(dict.fromkeys(histories))
        return without.with_versions(version for own in histories.values() for version in own)

    def with_definitions(self, definitions: Mapping[str, str]) -> Store:
        return replace(self, definitions={**self.definitions, **definitions})

    def without(self, records: Iterable[Record]) -> Store:
        """Without the versions that have a record's marks, or all of a text that has no labels."""
        kept: dict[str, Sequence[Version]] = {}
        for record in records:
            versions = kept.get(record.text, self.versions_of(record.text))
            kept[record.text] = [old for old in versions if not is_forgotten(old, record)]
        return self._with_examples(
            {
                text: Example.of(versions) if versions else None
                for text, versions in kept.items()
                if len(versions) < len(self.versions_of(text)) or not versions
            }
        )

    def relabelled(self, renaming: Renaming, known: Iterable[str]) -> Store:
        """Under the new names. `known` has the pipeline's types under their old ones."""
        known, concerned = list(known), renaming.concerned.union(renaming.roles)

        def renamed(versions: Sequence[Version]) -> list[Version]:
            return [new for new in relabelled(versions, renaming, known) if not new.says_nothing]

        histories = {
            example.text: renamed(example.versions)
            for example in self
            if any(_mentions(version, concerned) for version in example.versions)
        }
        definitions = renaming.definitions(self.definitions)
        excerpts = tuple(new for old in self.excerpts for new in renamed([old]) if new.events)
        store = replace(self, excerpts=()).with_histories(histories)
        return replace(store, definitions=definitions, excerpts=excerpts)

    def to_json(self) -> dict[str, Any]:
        # Most versions share their sets of types with many others.
        numbers: dict[frozenset[str], int] = {}

        def written(versions: Iterable[Version]) -> list[dict[str, Any]]:
            return [
                version.to_json(lambda names: numbers.setdefault(names, len(numbers)))
                for version in versions
            ]

        return {
            "revision": self.revision,
            "definitions": dict(self.definitions),
            "examples": [written(example.versions) for example in self],
            "excerpts": written(self.excerpts),
            "type_sets": list(map(sorted, numbers)),
        }

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Store:
        sets = list(map(frozenset, values["type_sets"]))

        def read(versions: Iterable[Mapping[str, Any]]) -> tuple[Version, ...]:
            return tuple(Version.from_json(version, sets.__getitem__) for version in versions)

        examples = (Example.of(read(versions)) for versions in values["examples"])
        by_text = {example.text: example for example in examples}
        store = cls(by_text, values["definitions"], read(values["excerpts"]))
        vars(store)["revision"] = values["revision"]
        return store

    def _with_examples(self, changed: Mapping[str, Example | None]) -> Store:
        """An excerpt goes when its text is labelled anew or forgotten."""
        examples = sorted(
            filter(None, {**self.examples, **changed}.values()), key=lambda example: example.place
        )
        excerpts = (old for old in self.excerpts if not any(old.text in text for text in changed))
        return replace(
            self, examples={example.text: example for example in examples}, excerpts=tuple(excerpts)
        )


def is_forgotten(version: Version, record: Record) -> bool:
    """Whether forgetting the record takes this version of its text back."""
    has_labels = record.is_labelled or record.rejected
    return not has_labels or version.has_marks(record.get("events", ()), record.rejected)


def _first_batches(versions: Iterable[Version]) -> dict[tuple[str, str], int]:
    """By type and role, the earliest first."""
    first: dict[tuple[str, str], int] = {}
    for version in sorted(versions, key=lambda version: version.place):
        for event in filter(has_arguments, version.events):
            for argument in event["arguments"]:
                first.setdefault((event["type"], argument["role"]), version.place[0])
    return first


def _mentions(version: Version, names: Collection[str]) -> bool:
    own = (
        version.types,
        version.looked_for,
        version.ruled_out,
        {no.type for no in version.rejected},
    )
    return not all(part.isdisjoint(names) for part in own)
