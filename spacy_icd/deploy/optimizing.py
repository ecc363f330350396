"""Find the fastest encoder that keeps a pipeline's quality on the user's data."""

import copy
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import mean, median
from typing import NamedTuple, get_args

from spacy.language import Language

from ..components.names import CLASSIFIER, ENCODER, RECOMMENDER
from ..data.batching import batch_by_length
from ..data.labels import check_types, infer_checked, require_labels, with_checked
from ..data.records import Record, event_types, trigger_types
from ..encoder.precision import Precision, is_fast
from ..evaluation.metrics import evaluate
from ..pipelines import find_pipe, known_types, needs_triggers, our_components, predict
from ..storage.checksums import digest
from ..training.teaching import teach

PRECISIONS: tuple[Precision, ...] = get_args(Precision)
FOLDS, MAX_HELD_OUT = 3, 600
# Each variant is timed on about this many characters, so many times.
TIMED_CHARACTERS, TURNS = 2_000, 3


class Variant(NamedTuple):
    precision: Precision
    depth: int
    # Whether the components learn afresh from the data, or keep all that they know.
    is_refitted: bool


class Trial(NamedTuple):
    variant: Variant
    f1: float
    # The mean over types. Fewer layers hurt the types with few examples first, which `f1` hides.
    type_f1: float
    texts_a_second: float

    def loss_against(self, first: Trial) -> float:
        return max(first.f1 - self.f1, first.type_f1 - self.type_f1)


class Search:
    """The pipeline stays as it is. Its variants are copies, made one at a time."""

    def __init__(self, nlp: Language, given: Sequence[Record], source: object) -> None:
        components, known = our_components(nlp), known_types(nlp)
        require_labels(given, source, needs_triggers(components))
        check_types(given, known)
        if RECOMMENDER not in components and CLASSIFIER not in components:
            raise ValueError("the pipeline has no recommender or classifier to measure it by.")
        missing = set(known) - set(event_types(given))
        if recommender := components.get(RECOMMENDER):
            missing |= set(recommender.labels) - set(trigger_types(given))
        if missing:
            raise ValueError(
                f"{source} has no example of {', '.join(sorted(missing))}, which refitting would "
                "lose. Give examples of every type."
            )
        if extra := sorted(set(event_types(given)) - set(known)):
            raise ValueError(
                f"{source} has the unknown types {', '.join(extra)}. Teach them first."
            )
        # A copy has no cache on disk, which would flatter its speed.
        self.nlp = copy.deepcopy(nlp)
        self.records = [
            one for one in with_checked(given, infer_checked(given, ())) if one.is_labelled
        ]
        encoder = find_pipe(nlp, ENCODER)
        self.original = Variant(encoder.network.arithmetic, encoder.network.read[-1], False)
        taught = _taught_texts(nlp)
        self.unseen = [one for one in self.records if digest(one.text) not in taught]
        # The data is either new to the pipeline, or what it learned from.
        self.is_new = 2 * len(self.unseen) >= len(self.records)
        left_out = len(taught - {digest(one.text) for one in self.records})
        if not self.is_new and left_out > len(taught) / 10:
            raise ValueError(
                f"{source} is a part of what the pipeline learned from, and lacks {left_out} of "
                "its examples. Give all of them, or labelled texts that it has never seen."
            )

    def trials(self, max_drop: float) -> Iterator[Trial]:
        """The first is the pipeline as it is."""
        tried = []
        for precision in dict.fromkeys([self.original.precision, *filter(is_fast, PRECISIONS)]):
            tried.append(self._try(self.original._replace(precision=precision)))
            yield tried[-1]
        precision, depth, _ = best_of(tried, max_drop).variant
        shallower = {round(depth * share) for share in (1 / 4, 1 / 2, 3 / 4)} - {0, depth}
        for fewer in sorted(shallower, reverse=True):
            yield (trial := self._try(Variant(precision, fewer, True)))
            # Quality falls with depth, so a still shallower one could pass only by luck.
            if trial.loss_against(tried[0]) > max_drop:
                break

    def build(self, variant: Variant) -> Language:
        nlp = self._copy(variant)
        if variant.is_refitted:
            _refit(nlp, self.records)
        return nlp

    def _copy(self, variant: Variant) -> Language:
        nlp = copy.deepcopy(self.nlp)
        encoder = find_pipe(nlp, ENCODER)
        if variant != self.original:
            # The towers start from a layer that a shallower encoder no longer reaches.
            if variant.is_refitted and (classifier := our_components(nlp).get(CLASSIFIER)):
                unweighted = {"prompt_weight": 0.0, "reading_weight": 0.0}
                classifier.settings = replace(classifier.settings, **unweighted)
                nlp.get_pipe_config(classifier.name).update(unweighted)
                encoder.branch_below(None)
            encoder.lighten(variant.precision, variant.depth)
        return nlp

    def _try(self, variant: Variant) -> Trial:
        nlp = self._copy(variant)
        f1s: list[tuple[float, float]] = []
        if self.is_new and not variant.is_refitted:
            f1s = [pair for held in self._folds() for pair in _f1s(nlp, held)]
        else:
            for held in self._folds():
                gone = {one.text for one in held}
                _refit(nlp, [one for one in self.records if one.text not in gone])
                f1s += _f1s(nlp, held)
            if not variant.is_refitted:
                nlp = self._copy(variant)
        f1, type_f1 = map(mean, zip(*f1s, strict=True))
        return Trial(variant, f1, type_f1, self._speed * self._speed_up(nlp, variant))

    @cached_property
    def _timed(self) -> list[Record]:
        return next(batch_by_length(self.records, TIMED_CHARACTERS, lambda one: len(one.text)))

    @cached_property
    def _speed(self) -> float:
        return len(self._timed) / min(_seconds(self.nlp, self._timed) for _ in range(TURNS))

    def _speed_up(self, nlp: Language, variant: Variant) -> float:
        """In turns with the original, since a machine's speed drifts by more than they differ."""
        if variant == self.original:
            return 1
        texts = self._timed
        return median(_seconds(self.nlp, texts) / _seconds(nlp, texts) for _ in range(TURNS))

    def _folds(self) -> list[list[Record]]:
        """Each type is spread over them. Large data needs only one."""
        records = self.unseen if self.is_new else self.records
        ordered = sorted(records, key=lambda one: (sorted(one.types), digest(one.text)))
        step = max(FOLDS, len(ordered) // MAX_HELD_OUT)
        folds = (ordered[start::step] for start in range(1 if step > FOLDS else FOLDS))
        return [fold for fold in folds if fold]


def best_of(trials: Sequence[Trial], max_drop: float) -> Trial:
    allowed = (one for one in trials if one.loss_against(trials[0]) <= max_drop)
    return max(allowed, key=lambda one: one.texts_a_second)


def _refit(nlp: Language, records: Sequence[Record]) -> None:
    """What was trained by gradient has seen the held-out texts, or another encoder, and goes."""
    for component in our_components(nlp).values():
        component.model, component.memory = type(component.model)(), []
    teach(nlp, records)


def _taught_texts(nlp: Language) -> set[int]:
    return {
        text
        for factory, one in our_components(nlp).items()
        for text in (one.model.exemplars if factory == RECOMMENDER else one.model.bags).texts
    }


def _f1s(nlp: Language, records: Sequence[Record]) -> Iterator[tuple[float, float]]:
    """Over all events and by type, for each component that is scored."""
    scores, present = evaluate(nlp, records), event_types(records)
    for part in (scores, scores.get("sentences", {})):
        if "all" in part:
            by_type = [one["f1"] for name, one in part["types"].items() if name in present]
            yield part["all"]["f1"], mean(by_type or [0])


def _seconds(nlp: Language, records: Sequence[Record]) -> float:
    find_pipe(nlp, ENCODER).cache.clear()
    start = time.perf_counter()
    list(predict(nlp, records))
    return time.perf_counter() - start
