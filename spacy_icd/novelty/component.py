"""The `novelty_detector` pipe."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.language import Language
from spacy.tokens import Doc, Span
from torch import Tensor
from torch.nn.functional import normalize

from ..components.bags.bag import Bag
from ..components.bags.reading import Words, map_sentences
from ..components.base import LEARNING, Component
from ..components.concealing import Concealer
from ..components.examples import pipes_of
from ..components.reader import Reader
from ..data.changes import Change
from ..encoder.component import Encoder
from ..storage.state import State
from ..text.results import SUGGESTIONS, Novelty, register_novelty, set_novelty
from . import saving
from .built_in import built_in_prior
from .constants import NOVEL_UP_TO, SAME_WORD_COSINE
from .eventness import pool
from .model import Fit, NoveltyModel, fit_model, newest_bags
from .recommended import Suggested
from .scorers import NO_TYPE, SURE_SCORE, WHOLE_TEXTS, Evidence, Scorer
from .verdicts import NO_WORD, Signs, text_verdicts, verdicts


class Reading(NamedTuple):
    """One sentence, word by word."""

    words: Words
    eventness: Tensor
    is_explained: Tensor
    signs: Signs


class NoveltyDetector(Component):
    """Writes `doc._.novelty`, and `span._.novelty` for each sentence."""

    model: NoveltyModel

    def __init__(
        self, nlp: Language, encoder: Encoder, name: str, *, method: Scorer, clustering: str
    ) -> None:
        super().__init__(nlp, encoder, name)
        self.method = method
        self.clustering = clustering
        self.model = NoveltyModel()
        register_novelty()

    @property
    def fitted(self) -> Fit:
        model = self.model
        if model.fit is None:
            prior, width = built_in_prior(self.encoder), self.encoder.network.width
            model.fit = Fit.of(self._bags(model), prior, self.method, width)
        return model.fit

    def predict(self, docs: Sequence[Doc]) -> list[list[tuple[Span, Novelty]]]:
        return self.judge(docs, lambda reading: reading.words.sentence)

    def set_annotations(self, docs: Sequence[Doc], results: Sequence[Any]) -> None:
        for doc, sentences in zip(docs, results, strict=True):
            set_novelty(doc, sentences)

    def judge(
        self, docs: Sequence[Doc], keep: Callable[[Reading], Any]
    ) -> list[list[tuple[Any, Novelty]]]:
        """For each sentence of each Doc, what `keep` takes from its reading, and its verdict."""
        fit, is_asked = self.fitted, all(SUGGESTIONS in doc.spans for doc in docs)
        covered = self._suggested_types() if is_asked else []
        suggested = {id(doc): Suggested(doc) for doc in docs}
        is_whole = WHOLE_TEXTS in fit.state
        text_sums = self._text_sums(docs) if is_whole else {}

        def kept(chunk: list[Words]) -> list[tuple[Any, Signs]]:
            readings = self._read_chunk(fit, chunk, suggested, covered, text_sums)
            return [(keep(reading), reading.signs) for reading in readings]

        results = []
        for own in map_sentences(self.encoder, docs, kept):
            decide = text_verdicts if is_whole else verdicts
            judged = decide([signs for _, signs in own], fit.eventness)
            results.append(list(zip((taken for taken, _ in own), judged, strict=True)))
        return results

    def fit(self, model: NoveltyModel, change: Change, reader: Reader) -> NoveltyModel:
        inherited = model.inherited if model.labels else self._borrowed()
        is_same = model.labels and not (change.texts or change.renaming or change.forgotten)
        return model if is_same else fit_model(inherited, change, reader)

    @property
    def inherited_labels(self) -> list[str]:
        return list(dict.fromkeys(name for bag in self.model.inherited for name in bag.types))

    def public_state(self, concealer: Concealer) -> State:
        model = self.model
        if not self.encoder.is_ready:
            return State(labels=[], method=None, bags=[], fit=None)
        if model.published is None:
            model.published = saving.publish(self._bags(model), self.fitted, concealer)
        return State(
            saving.to_state(*model.published), labels=model.labels, method=repr(self.method)
        )

    def load_public_state(self, state: State) -> None:
        bags, fit = saving.from_state(state)
        fit = fit if state["method"] == repr(self.method) else None
        is_published = fit and not any(bag.text for bag in bags)
        published = (bags, fit) if fit and is_published else None
        self.model = NoveltyModel(state["labels"], bags, (), fit, published)

    def private_state(self) -> State:
        return State(
            saving.to_state(self.model.inherited, self.fitted) if self.encoder.is_ready else {}
        )

    def load_private_state(self, state: State) -> None:
        if state:
            public, (inherited, fit) = self.model, saving.from_state(state)
            self.model = NoveltyModel(
                public.labels, inherited, None, public.fit and fit, public.published
            )

    def _bags(self, model: NoveltyModel) -> list[Bag]:
        if model.bags is None:
            with LEARNING:
                model.bags = newest_bags(self.fitted_on, Reader(self.nlp, self.encoder))
        bags = [*model.inherited, *model.bags]
        # Shipped triggers come without their texts, so other words have to stand in for those.
        if any(not bag.text for bag in model.inherited):
            bags.append(Bag.of_vectors(Concealer(self.encoder).public_words))
        return bags

    def _borrowed(self) -> list[Bag]:
        """The triggers that other components inherited, for a detector that is added later."""
        return [
            Bag.of_vectors(vector[None], label)
            for component in pipes_of(self.nlp, Component).values()
            for label, vectors in component.prototypes().items()
            for vector in vectors
        ]

    def _suggested_types(self) -> list[str]:
        metas = ((self.nlp.get_pipe_meta(name), pipe) for name, pipe in self.nlp.components)
        suggesters = (pipe for meta, pipe in metas if "doc._.suggestions" in meta.assigns)
        return [label for pipe in suggesters for label in getattr(pipe, "labels", ())]

    def _text_sums(self, docs: Sequence[Doc]) -> dict[int, Tensor]:
        """The sum of each Doc's word vectors, by its id."""
        sums = map_sentences(self.encoder, docs, lambda chunk: [w.vectors.sum(0) for w in chunk])
        return {
            id(doc): torch.stack(own).sum(0) for doc, own in zip(docs, sums, strict=True) if own
        }

    def _read_chunk(
        self,
        fit: Fit,
        chunk: Sequence[Words],
        suggested: Mapping[int, Suggested],
        covered: Sequence[str],
        text_sums: Mapping[int, Tensor],
    ) -> Iterator[Reading]:
        labels = list(dict.fromkeys([*fit.labels, *covered]))
        numbers = {label: number for number, label in enumerate(labels)}
        eventness = [fit.eventness(words.vectors, words.is_common) for words in chunk]
        triggers = [suggested[id(words.sentence.doc)].within(words) for words in chunk]
        rows = [
            (
                normalize(text_sums.get(id(words.sentence.doc), words.vectors.sum(0)), dim=0),
                pool(words.vectors, own),
                torch.tensor(best.score),
                torch.tensor(numbers.get(best.label, NO_TYPE)),
                torch.tensor(best.rival_score),
                torch.tensor(_highest(own, best.is_trigger, 0.0)),
                torch.tensor(_highest(own, ~(best.is_explained | best.is_trigger), 0.0)),
            )
            for words, own, best in zip(chunk, eventness, triggers, strict=True)
        ]
        columns = map(torch.stack, zip(*rows, strict=True))
        evidence = Evidence._make([*columns, torch.from_numpy(np.isin(labels, covered))])
        familiarities, types = (part.tolist() for part in self.method(fit.state, evidence))
        for words, own, best, familiarity, number in zip(
            chunk, eventness, triggers, familiarities, types, strict=True
        ):
            is_explained = torch.from_numpy(best.is_explained)
            if len(own) and not is_explained.any() and familiarity > NOVEL_UP_TO:
                # It is familiar for its most event-like word, and for those like it.
                is_explained = words.vectors @ words.vectors[own.argmax()] > SAME_WORD_COSINE
            rest = _highest(own, ~is_explained.numpy(), NO_WORD.unexplained)
            label = None if number == NO_TYPE else labels[number]
            is_weak = best.score < float(fit.state.get(SURE_SCORE, 0))
            signs = (
                Signs(familiarity, label, float(own.max()), rest, is_weak) if len(own) else NO_WORD
            )
            yield Reading(words, own, is_explained, signs)


def _highest(eventness: Tensor, words: np.ndarray, default: float) -> float:
    return max(eventness[torch.from_numpy(words)].tolist(), default=default)
