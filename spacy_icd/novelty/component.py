"""The `novelty_detector` pipe."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc, Span
from spacy.training import Example
from thinc.api import Optimizer
from torch import Tensor
from torch.nn.functional import normalize

from ..components.bags.bag import make_bag
from ..components.bags.component import BagComponent
from ..components.bags.reading import Words, map_sentences
from ..data.docs import from_doc
from ..data.records import Record
from ..encoder.component import Encoder
from ..text.results import SUGGESTIONS, Novelty, register_novelty, set_novelty
from .eventness import pool
from .model import Fit, NoveltyModel
from .recommended import Suggested, borrowed_bags
from .scorers import NOVEL_UP_TO, Evidence, Scorer
from .verdicts import Signs, verdicts

_LIKE = 0.6
NO_WORD = Signs(-10.0, None, -10.0, -10.0)


class Reading(NamedTuple):
    """One sentence, word by word."""

    words: Words
    eventness: Tensor
    is_explained: Tensor
    signs: Signs


class NoveltyDetector(BagComponent):
    """Writes `doc._.novelty`, and `span._.novelty` for each sentence."""

    model: NoveltyModel

    def __init__(
        self,
        encoder: Encoder,
        name: str,
        *,
        method: Scorer,
        clustering: str,
        make_doc: Callable[[str], Doc],
        find_recommender: Callable[[], Any],
    ) -> None:
        super().__init__(encoder, name, make_doc)
        self.method = method
        self.clustering = clustering
        self.find_recommender = find_recommender
        self.model = NoveltyModel()
        # With the examples that it was made from.
        self._fit: tuple[tuple[Any, Any], Fit] | None = None
        register_novelty()

    @property
    def fit(self) -> Fit:
        """Made when first needed, so that teaching many times in a row pays for it once."""
        sources, kept = self._sources(), self._fit
        if kept is None or kept[0] != sources:
            own, exemplars = sources
            bags = [*borrowed_bags(exemplars, own.texts.keys()), *own]
            kept = self._fit = sources, Fit.of(bags, self.method, self.encoder.network.width)
        return kept[1]

    def predict(self, docs: Sequence[Doc]) -> list[list[tuple[Span, Novelty]]]:
        return self.judge(docs, lambda reading: reading.words.sentence)

    def set_annotations(self, docs: Sequence[Doc], results: Sequence[Any]) -> None:
        for doc, sentences in zip(docs, results, strict=True):
            set_novelty(doc, sentences)

    def judge(
        self, docs: Sequence[Doc], keep: Callable[[Reading], Any]
    ) -> list[list[tuple[Any, Novelty]]]:
        """For each sentence of each Doc, what `keep` takes from its reading, and its verdict."""
        fit, recommender = self.fit, self.find_recommender()
        is_asked = recommender and all(SUGGESTIONS in doc.spans for doc in docs)
        covered = recommender.model.labels if is_asked else []
        suggested = {id(doc): Suggested(doc) for doc in docs}

        def kept(chunk: list[Words]) -> list[tuple[Any, Signs]]:
            readings = self._read_chunk(fit, chunk, suggested, covered)
            return [(keep(one), one.signs) for one in readings]

        results = []
        for own in map_sentences(self.encoder, docs, kept):
            judged = verdicts([signs for _, signs in own], fit.probe)
            results.append([(one, novelty) for (one, _), novelty in zip(own, judged, strict=True)])
        return results

    def with_records(self, records: Sequence[Record]) -> NoveltyModel:
        records = [one for one in records if one.types or one.looked_for]
        bags = filter(None, map(make_bag, records, self.read(records), strict=False))
        return self.model.with_bags(self.model.bags.with_bags(bags))

    def update(
        self, examples: Iterable[Example], *, losses: dict[str, float] | None = None, **options: Any
    ) -> dict[str, float]:
        """It has no gradients. A round gives it all its examples at the start."""
        if self.assumed_checked is None:
            records = [from_doc(one.reference) for one in examples]
            self.catch_up(self.checked(records, self.model.labels))
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        pass

    def _read_chunk(
        self,
        fit: Fit,
        chunk: Sequence[Words],
        suggested: Mapping[int, Suggested],
        covered: Sequence[str],
    ) -> Iterator[Reading]:
        labels = list(dict.fromkeys([*fit.labels, *covered]))
        numbers = {label: number for number, label in enumerate(labels)}
        eventness = [fit.probe(one.vectors, one.is_common) for one in chunk]
        triggers = [suggested[id(one.sentence.doc)].within(one) for one in chunk]
        evidence = Evidence(
            torch.stack([normalize(one.vectors.sum(0), dim=0) for one in chunk]),
            torch.stack(
                [pool(one.vectors, own) for one, own in zip(chunk, eventness, strict=True)]
            ),
            torch.tensor([one.score for one in triggers]),
            torch.tensor([numbers.get(one.label, -1) for one in triggers]),
            torch.from_numpy(np.isin(labels, covered)),
        )
        familiarities, types = (one.tolist() for one in self.method(fit.state, evidence))
        for words, own, trigger, familiarity, number in zip(
            chunk, eventness, triggers, familiarities, types, strict=True
        ):
            is_explained = torch.from_numpy(trigger.is_explained)
            if len(own) and not is_explained.any() and familiarity > NOVEL_UP_TO:
                # It is familiar for its most event-like word, and for those like it.
                is_explained = words.vectors @ words.vectors[own.argmax()] > _LIKE
            rest = max(own[~is_explained].tolist(), default=NO_WORD.unexplained)
            label = labels[number] if number >= 0 else None
            signs = Signs(familiarity, label, float(own.max()), rest) if len(own) else NO_WORD
            yield Reading(words, own, is_explained, signs)

    def _sources(self) -> tuple[Any, Any]:
        recommender = self.find_recommender()
        return self.model.bags, recommender and recommender.model.exemplars

    def _write(self, folder: Path) -> Mapping[str, Any]:
        fitted = None
        if self.encoder.is_ready:
            fitted = {"labels": self.fit.write(folder), "method": repr(self.method)}
        return {**super()._write(folder), "fit": fitted}

    def _read(self, folder: Path, state: Mapping[str, Any]) -> None:
        super()._read(folder, state)
        fitted = state["fit"]
        if fitted and fitted["method"] == repr(self.method):
            self._fit = self._sources(), Fit.read(folder, fitted["labels"])
