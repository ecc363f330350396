"""What the detector takes from a recommender in the same pipeline."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..components.bags.bag import Bag, Marks
from ..components.bags.reading import Words
from ..encoder.vectors import quantize
from ..text.results import get_suggestions
from ..triggers.candidates import Shape
from ..triggers.exemplars.lessons import Role, select, vectors_of
from ..triggers.exemplars.store import Exemplars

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


def borrowed_bags(exemplars: Exemplars | None, own: Collection[int]) -> Iterator[Bag]:
    """The recommender's examples that the detector never saw, having been added after them."""
    for text, (*_, lesson) in exemplars.texts.items() if exemplars else ():
        if text in own or not len(lesson.rows):
            continue
        types = {name: frozenset(lesson.spans(name, Role.MARKED)) for name in lesson.roles}
        types = {name: spans for name, spans in types.items() if spans}
        marked = [span for spans in types.values() for span in spans]
        near = [span for name in types for span in lesson.spans(name, Role.NEAR)]
        is_word = (lesson.rows["shape"] == Shape.WORD) & ~np.isin(lesson.rows["span"], near)
        rows = select(lesson.rows, is_word | np.isin(lesson.rows["span"], marked))
        if len(rows) and (types or lesson.checked):
            mean = quantize(vectors_of(rows).mean(0, keepdim=True))[0]
            marks = Marks(types, {}, lesson.checked)
            yield Bag(text, rows["span"], rows["vector"], np.zeros(len(rows), bool), mean, (marks,))
