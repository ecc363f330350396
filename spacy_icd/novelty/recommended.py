"""What the detector reads in a recommender's suggestions on a Doc."""

from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..components.bags.reading import Words
from ..text.results import get_suggestions
from .constants import EXPLAINED_FROM


class Best(NamedTuple):
    """A sentence's best suggestion, and which of its words are known triggers."""

    score: float
    label: str
    rival_score: float  # Of another type, for the same words.
    is_trigger: np.ndarray
    is_explained: np.ndarray


class Suggested:
    """A Doc's suggestions, to look up by sentence."""

    def __init__(self, doc: Doc) -> None:
        self.groups = get_suggestions(doc)
        self.starts = np.array([group[0].span.start for group in self.groups])

    def within(self, words: Words) -> Best:
        first, stop = self.starts.searchsorted([words.sentence.start, words.sentence.end])
        is_explained = np.zeros(len(words.texts), bool)
        if not (groups := self.groups[first:stop]):
            return Best(0.0, "", 0.0, is_explained, is_explained)
        for (span, _, score), *_ in groups:
            if score >= EXPLAINED_FROM:
                is_explained |= words.within(span.start_char, span.end_char)
        (span, label, score), *others = max(groups, key=lambda group: group[0].score)
        rival = max((other.score for other in others if other.label != label), default=0.0)
        return Best(score, label, rival, words.within(span.start_char, span.end_char), is_explained)
