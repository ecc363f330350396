"""What the detector reads in a recommender's suggestions on a Doc."""

from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..components.bags.reading import Words
from ..text.results import get_suggestions

# A word is a known trigger, and so no sign of a new event, if it is suggested this strongly.
EXPLAINED_FROM = 0.3


class Best(NamedTuple):
    """A sentence's best suggestion, and which of its words are known triggers."""

    score: float
    label: str
    is_explained: np.ndarray


class Suggested:
    """The first candidates of a Doc's suggestions."""

    def __init__(self, doc: Doc) -> None:
        self.leaders = [group[0] for group in get_suggestions(doc)]
        self.starts = np.array([one.span.start for one in self.leaders])

    def within(self, words: Words) -> Best:
        first, stop = self.starts.searchsorted([words.sentence.start, words.sentence.end])
        leaders = self.leaders[first:stop]
        is_explained = np.zeros(len(words.texts), bool)
        for span, _, score in leaders:
            if score >= EXPLAINED_FROM:
                is_explained |= words.within(span.start_char, span.end_char)
        score, label = max(((one.score, one.label) for one in leaders), default=(0.0, ""))
        return Best(score, label, is_explained)
