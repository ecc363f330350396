"""All the bags that a component has been taught."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from .bag import Bag, Marks

FILE = "bags.safetensors"
_WORD_ARRAYS = ("keys", "codes", "is_common")


@dataclass(frozen=True, eq=False)
class Bags:
    """Immutable: every change returns a new store."""

    # By the text's hash, in the order of teaching.
    texts: Mapping[int, Bag] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Bag]:
        return iter(self.texts.values())

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def by_type(self) -> dict[str, list[Bag]]:
        found: dict[str, list[Bag]] = {}
        for bag in self:
            for name in bag.marks.types:
                found.setdefault(name, []).append(bag)
        return found

    @property
    def mentioned(self) -> list[str]:
        """Every type that any version names or was checked for."""
        versions = [one for bag in self for one in bag.versions]
        return sorted({name for one in versions for name in (*one.types, *one.checked)})

    @property
    def n_examples(self) -> int:
        return sum(len(bag.versions) for bag in self)

    @property
    def n_bytes(self) -> int:
        return sum(bag.codes.nbytes + bag.mean_code.nbytes for bag in self)

    def with_bags(self, bags: Iterable[Bag]) -> Bags:
        """The same marks count once, as the newest version, checked for all they ever were."""
        texts = dict(self.texts)
        for bag in bags:
            (marks,) = bag.versions
            versions = texts[bag.text].versions if bag.text in texts else ()
            if twin := next(filter(marks.says_the_same, versions), None):
                if twin is versions[-1] and twin.checked >= marks.checked:
                    continue
                marks = replace(
                    marks,
                    checked=twin.checked | marks.checked,
                    corrects=twin.corrects | marks.corrects,
                )
            others = (one for one in versions if one is not twin)
            texts[bag.text] = replace(bag, versions=(*others, marks))
        return Bags(texts)

    def without(self, text: int, marks: Marks | None) -> Bags:
        """Without the text's versions that say the same, or without all of them for None."""
        versions = self.texts[text].versions if text in self.texts else ()
        kept = tuple(one for one in versions if marks and not marks.says_the_same(one))
        if len(kept) == len(versions):
            return self
        texts = {**self.texts, text: replace(self.texts[text], versions=kept)}
        if not kept:
            del texts[text]
        return Bags(texts)

    def relabelled(self, sources: Mapping[str, Collection[str]]) -> Bags:
        """A text that has lost its types is dropped, since its event is still there."""
        texts = {}
        for text, bag in self.texts.items():
            new = replace(bag, versions=tuple(one.relabelled(sources) for one in bag.versions))
            if new.marks.types or not bag.marks.types:
                texts[text] = new
        return Bags(texts)

    def changed_since(self, before: Bags) -> set[str]:
        """The types that a changed text has, had or corrects."""
        names: set[str] = set()
        for text in self.texts.keys() | before.texts.keys():
            new, old = self.texts.get(text), before.texts.get(text)
            if new is old:
                continue
            now, then = (bag.marks if bag else Marks({}, {}, frozenset()) for bag in (new, old))
            names |= now.corrects ^ then.corrects
            for one, other in ((now.types, then.types), (now.rejected, then.rejected)):
                names |= {name for name in {*one, *other} if one.get(name) != other.get(name)}
        return names

    def pruned(self, max_bytes: int, wanted: Callable[[Bag], np.ndarray]) -> Bags:
        """Cut the oldest bags down to their wanted words, until the store fits."""
        texts, excess = dict(self.texts), self.n_bytes - max_bytes
        for text, bag in self.texts.items():
            if excess <= 0:
                break
            texts[text] = bag.keeping(wanted(bag))
            excess -= bag.codes.nbytes - texts[text].codes.nbytes
        return Bags(texts)

    def write(self, folder: Path) -> dict[str, Any]:
        if self.texts:
            arrays = {n: np.concatenate([getattr(bag, n) for bag in self]) for n in _WORD_ARRAYS}
            arrays["mean_codes"] = np.stack([bag.mean_code for bag in self])
            save_file(arrays, folder / FILE)
        # Most versions share their checked types with many others.
        sets = list(dict.fromkeys(one.checked for bag in self for one in bag.versions))
        numbers = {one: number for number, one in enumerate(sets)}

        def plain(marks: Marks) -> list[Any]:
            places = (marks.types, marks.rejected)
            lists = [{name: sorted(keys) for name, keys in one.items()} for one in places]
            return [*lists, numbers[marks.checked], sorted(marks.corrects)]

        texts = [[bag.text, len(bag.keys), list(map(plain, bag.versions))] for bag in self]
        return {"type_sets": list(map(sorted, sets)), "texts": texts}

    @classmethod
    def read(cls, folder: Path, state: Mapping[str, Any]) -> Bags:
        if not state["texts"]:
            return cls()
        arrays, sets = load_file(folder / FILE), list(map(frozenset, state["type_sets"]))
        cuts = np.cumsum([size for _, size, _ in state["texts"]])[:-1]
        words = zip(*(np.split(arrays[name], cuts) for name in _WORD_ARRAYS), strict=True)

        def marks(types: dict, rejected: dict, checked: int, corrects: list[str]) -> Marks:
            places = [{n: frozenset(keys) for n, keys in one.items()} for one in (types, rejected)]
            return Marks(places[0], places[1], sets[checked], frozenset(corrects))

        return cls(
            {
                text: Bag(text, keys, codes, common, mean, tuple(marks(*one) for one in versions))
                for (text, _, versions), (keys, codes, common), mean in zip(
                    state["texts"], words, arrays["mean_codes"], strict=True
                )
            }
        )
