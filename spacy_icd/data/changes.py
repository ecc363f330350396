"""The difference between two stores, so that a component refits only what it touches."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from .examples import Example
from .store import Store
from .types import Renaming


@dataclass(frozen=True)
class Change:
    """Types go by their names after the renaming."""

    before: Store
    after: Store
    renaming: Renaming = field(default_factory=Renaming)
    # Texts to be rid of, also where they are only in what a model inherited.
    forgotten: Collection[str] = ()

    @cached_property
    def texts(self) -> list[str]:
        """Those that were added, labelled anew or taken back."""
        old, new = self.before.examples, self.after.examples
        return [text for text in {**old, **new} if old.get(text) is not new.get(text)]

    @cached_property
    def examples(self) -> list[Example]:
        """Of the changed texts, those that are in the store now."""
        return list(filter(None, map(self.after.examples.get, self.texts)))

    @cached_property
    def redefined(self) -> frozenset[str]:
        """The types with a new name, a new part or a new definition."""
        old, new = self.before.definitions, self.after.definitions
        names = {name for name in {*old, *new} if old.get(name) != new.get(name)}
        return frozenset(names.union(filter(None, self.renaming.changes.values())))

    @cached_property
    def affected(self) -> frozenset[str]:
        """The types for which anything changed, if only a negative."""
        return self._differing("concerned")

    @cached_property
    def marked(self) -> frozenset[str]:
        """The types whose own examples or rejections changed."""
        return self._differing("named")

    def _differing(self, aspect: str) -> frozenset[str]:
        found = set(self.redefined)
        for text in self.texts:
            old, new = self.before.examples.get(text), self.after.examples.get(text)
            names = {name for side in filter(None, (old, new)) for name in getattr(side, aspect)}
            names -= found
            found |= {n for n in names if not old or not new or old.about(n) != new.about(n)}
        return frozenset(found)
