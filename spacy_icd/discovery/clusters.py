"""Clusters of novel passages, described so that a person can name them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from ..data.records import Record, Trigger, event_of
from ..data.records import type_name as valid_name
from ..encoder.vectors import unit_vectors
from . import naming
from .constants import EVENTNESS_WEIGHT
from .passages import Passage

N_TRIGGERS, N_TYPICAL = 5, 5


class Member(NamedTuple):
    """A text, with the sentence of its likely trigger and the offsets in that sentence."""

    text: str
    sentence: str
    start: int
    end: int
    likeness: float

    @property
    def trigger(self) -> str:
        return self.sentence[self.start : self.end]


@dataclass(frozen=True)
class Cluster:
    # From the most typical down.
    members: list[Member]
    keywords: list[str]

    @property
    def texts(self) -> list[str]:
        return list(dict.fromkeys(member.text for member in self.members))

    @property
    def size(self) -> int:
        return len(self.members)

    @property
    def cohesion(self) -> float:
        """The members' mean cosine to their centre."""
        return float(np.mean([member.likeness for member in self.members]))

    @property
    def triggers(self) -> list[str]:
        counts = Counter(member.trigger.lower() for member in self.members)
        return [word for word, _ in counts.most_common(N_TRIGGERS)]

    @property
    def typical(self) -> list[Member]:
        return self.members[:N_TYPICAL]

    def records(self, type_name: str) -> list[Record]:
        """The members' sentences as examples of a type, the most typical first."""
        name = valid_name(type_name)
        events = {
            member.sentence: event_of(member.sentence, Trigger(member.start, member.end, name))
            for member in reversed(self.members)
        }
        return [
            Record(text=sentence, events=[events[sentence]], checked_types=[name])
            for sentence in dict.fromkeys(member.sentence for member in self.members)
        ]

    def to_dict(self, n_typical: int = N_TYPICAL) -> dict[str, Any]:
        facts = ("size", "cohesion", "keywords", "triggers")
        typical = [
            {
                "text": member.sentence,
                "start": member.start,
                "end": member.end,
                "trigger": member.trigger,
            }
            for member in self.members[:n_typical]
        ]
        return {**{name: getattr(self, name) for name in facts}, "typical": typical}

    def __repr__(self) -> str:
        return f"<Cluster of {self.size}: {', '.join(self.triggers)}>"


def describe(
    texts: Sequence[str], passages: Sequence[Passage], vectors: np.ndarray, groups: np.ndarray
) -> list[Cluster]:
    """In the order of the groups' numbers. `texts` has the text of each passage."""
    everywhere = Counter(word for passage in passages for word in set(passage.words))
    clusters = []
    for group in range(groups.max() + 1):
        (own,) = np.nonzero(groups == group)
        centre = normalize(vectors[own].mean(0, keepdims=True))[0]
        likeness = vectors[own] @ centre
        members = [
            _member(texts[i], passages[i], centre, value)
            for i, value in zip(own.tolist(), likeness.tolist(), strict=True)
        ]
        order = _varied(members)
        keywords = naming.keywords([passages[own[i]].words for i in order], everywhere)
        clusters.append(Cluster([members[i] for i in order], keywords))
    return clusters


def _member(text: str, passage: Passage, centre: np.ndarray, likeness: float) -> Member:
    fits = unit_vectors(passage.guess_codes).numpy() @ centre
    fits += EVENTNESS_WEIGHT * np.array([guess.eventness for guess in passage.guesses])
    sentence, start, end, _ = passage.guesses[fits.argmax()]
    return Member(text, sentence, start, end, likeness)


def _varied(members: Sequence[Member]) -> list[int]:
    """By likeness, but with each trigger word taking turns in proportion to how common it is."""
    words = [member.trigger.lower() for member in members]
    counts, seen, turns = Counter(words), Counter[str](), {}
    for i in sorted(range(len(members)), key=lambda i: -members[i].likeness):
        seen[words[i]] += 1
        turns[i] = (seen[words[i]] - 0.5) / counts[words[i]]
    return sorted(turns, key=turns.__getitem__)
