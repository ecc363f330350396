"""What is kept of one labelled text: its words' vectors in no order, and no text."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...data.labels import merged_names
from ...data.records import Record, Trigger
from ...encoder.vectors import quantize, unit_vectors
from ...storage.checksums import digest
from .reading import Words

Places = Mapping[str, frozenset[int]]


@dataclass(frozen=True)
class Marks:
    """One version of a text's labels. Words are named by their keys."""

    # For each type that the text has, its triggers' words; none if nobody marked them.
    types: Places
    rejected: Places
    checked: frozenset[str]
    # The types that the pipeline had wrong on this text when it was taught.
    corrects: frozenset[str] = frozenset()

    def says_the_same(self, other: Marks) -> bool:
        return self.types == other.types and self.rejected == other.rejected

    def over(self, older: Marks) -> Marks:
        """The older version speaks only for types and words that this one leaves alone."""
        taken = frozenset().union(*self.types.values())
        standing = {
            name: words
            for name, words in older.types.items()
            if name not in self.checked
            and not (words and words <= taken | self.rejected.get(name, frozenset()))
        }
        rejected = {
            name: (words | self.rejected.get(name, words)) - self.types.get(name, frozenset())
            for name, words in {**self.rejected, **older.rejected}.items()
        }
        checked = older.checked | self.checked
        return Marks({**standing, **self.types}, rejected, checked, older.corrects | self.corrects)

    def relabelled(self, sources: Mapping[str, Collection[str]]) -> Marks:
        """Under new names, each standing for some old ones."""

        def joined(places: Places) -> dict[str, frozenset[int]]:
            return {
                new: frozenset().union(*(places.get(old, ()) for old in olds))
                for new, olds in sources.items()
                if not places.keys().isdisjoint(olds)
            }

        types = joined(self.types)
        rejected = {name: own for name, own in joined(self.rejected).items() if name not in types}
        checked = merged_names(self.checked, self.types, sources)
        corrects = (new for new, olds in sources.items() if not self.corrects.isdisjoint(olds))
        return Marks(types, rejected, frozenset(checked), frozenset(corrects))


@dataclass(frozen=True, eq=False)
class Bag:
    text: int
    keys: np.ndarray
    codes: np.ndarray  # The words' vectors, as bytes.
    is_common: np.ndarray
    mean_code: np.ndarray
    versions: tuple[Marks, ...]

    @cached_property
    def marks(self) -> Marks:
        marks, *later = self.versions
        for version in later:
            marks = version.over(marks)
        return marks

    @property
    def vectors(self) -> Tensor:
        return unit_vectors(self.codes)

    def among(self, keys: Collection[int]) -> np.ndarray:
        return np.fromiter((key in keys for key in self.keys.tolist()), bool, len(self.keys))

    def keeping(self, wanted: np.ndarray) -> Bag:
        """With only these words and those that any version names."""
        places = (one for each in self.versions for one in (each.types, each.rejected))
        keep = wanted | self.among({key for one in places for own in one.values() for key in own})
        return replace(
            self, keys=self.keys[keep], codes=self.codes[keep], is_common=self.is_common[keep]
        )


def make_marks(record: Record, sentences: Sequence[Words]) -> Marks:
    def places(triggers: Sequence[Trigger]) -> dict[str, frozenset[int]]:
        found: dict[str, frozenset[int]] = {}
        for start, end, name in triggers:
            starts = np.concatenate([one.starts[one.within(start, end)] for one in sentences])
            found[name] = found.get(name, frozenset()).union(_keys(record, starts).tolist())
        return found

    types = dict.fromkeys(sorted(record.types), frozenset[int]()) | places(record.triggers)
    return Marks(types, places(record.rejected), record.looked_for)


def make_bag(record: Record, sentences: Sequence[Words]) -> Bag | None:
    """None if the text has no word."""
    if not any(one.texts for one in sentences):
        return None
    keys = _keys(record, np.concatenate([one.starts for one in sentences]))
    marks = make_marks(record, sentences)
    vectors = torch.cat([one.vectors for one in sentences])
    order = keys.argsort()
    is_common = np.concatenate([one.is_common for one in sentences])[order]
    mean = quantize(vectors.mean(0, keepdim=True))[0]
    bag = Bag(digest(record.text), keys[order], quantize(vectors)[order], is_common, mean, (marks,))
    # Numbers and addresses are the most private words, and the least use.
    is_plain = np.array([_is_plain(text) for one in sentences for text in one.texts])
    return bag.keeping(is_plain[order]) if is_plain.any() else bag


def _keys(record: Record, starts: np.ndarray) -> np.ndarray:
    # Keyed by the text itself and sorted by that, the words no longer spell it out.
    secret = digest("words", record.text)
    return np.array([digest(secret, start) for start in starts.tolist()], np.int64)


def _is_plain(word: str) -> bool:
    return not any(letter.isdigit() or letter in "@/" for letter in word)
