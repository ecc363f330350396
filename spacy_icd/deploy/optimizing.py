"""Find the fastest encoder that keeps a pipeline's quality on the user's data."""

import copy
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from statistics import mean, median
from typing import NamedTuple, get_args

from spacy.language import Language

from ..components.base import learn, refit
from ..components.examples import Examples
from ..components.names import CLASSIFIER, ENCODER, RECOMMENDER
from ..data.batching import batch_by_length
from ..data.labels import infer_checked, require_labels, with_checked
from ..data.records import Record, event_types
from ..data.types import check_types
from ..encoder.precision import Precision, is_fast
from ..evaluation.metrics import evaluate
from ..pipelines import find_pipe, known_types, needs_triggers, our_components, predict
from ..storage.checksums import digest

PRECISIONS: tuple[Precision, ...] = get_args(Precision)
FOLDS, MAX_HELD_OUT = 3, 600
# Each variant is timed on about this many characters, so many times.
TIMED_CHARACTERS, TURNS = 2_000, 3


class Variant(NamedTuple):
    precision: Precision
    depth: int
    # Whether the components are fitted afresh from the store, or stay as they are.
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
        if extra := sorted(set(event_types(given)) - set(known)):
            raise ValueError(
                f"{source} has the unknown types {', '.join(extra)}. Teach them first."
            )
        # A copy has no cache on disk, which would flatter its speed.
        self.nlp = copy.deepcopy(nlp)
        labelled = [record for record in given if record.is_labelled]
        self.records = with_checked(labelled, infer_checked(given, ()))
        encoder = find_pipe(nlp, ENCODER)
        self.original = Variant(encoder.network.arithmetic, encoder.network.read[-1], False)
        taught = Examples.of(encoder).store.examples
        self.unseen = [record for record in self.records if record.text not in taught]
        # The data is either new to the pipeline, or what it learned from.
        self.is_new = 2 * len(self.unseen) >= len(self.records)
        # With fewer layers the vectors change, and only the store's examples can be fitted again.
        self.can_refit = not any(component.inherited_labels for component in components.values())
        # On the data that it was trained on, nothing would show what a refit loses.
        is_loss_hidden = not self.is_new and any(c.owes_gain_to_rounds for c in components.values())
        self.can_shorten = self.can_refit and not is_loss_hidden

    def trials(self, max_drop: float) -> Iterator[Trial]:
        """The first is the pipeline as it is."""
        tried = []
        for precision in dict.fromkeys([self.original.precision, *filter(is_fast, PRECISIONS)]):
            tried.append(self._try(self.original._replace(precision=precision)))
            yield tried[-1]
        precision, depth, _ = best_of(tried, max_drop).variant
        shallower = {round(depth * share) for share in (1 / 4, 1 / 2, 3 / 4)} - {0, depth}
        for fewer in sorted(shallower, reverse=True) if self.can_shorten else ():
            yield (trial := self._try(Variant(precision, fewer, True)))
            # Quality falls with depth, so a still shallower one could pass only by luck.
            if trial.loss_against(tried[0]) > max_drop:
                break

    def build(self, variant: Variant) -> Language:
        nlp = copy.deepcopy(self.nlp)
        encoder = find_pipe(nlp, ENCODER)
        if variant != self.original:
            # The towers start from a layer that a shallower encoder no longer reaches.
            if variant.is_refitted and (classifier := our_components(nlp).get(CLASSIFIER)):
                classifier.drop_towers()
            encoder.lighten(variant.precision, variant.depth)
        if variant.is_refitted:
            refit(nlp, keep_trained=False)
        return nlp

    def _try(self, variant: Variant) -> Trial:
        nlp = self.build(variant)
        speed = self._speed * self._speed_up(nlp, variant)
        if not self.is_new and not variant.is_refitted and self.can_refit:
            # What rounds trained has seen the texts that are about to be held out.
            refit(nlp, keep_trained=False)
        store, f1s = Examples.of(find_pipe(nlp, ENCODER)).store, list[tuple[float, float]]()
        for held in self._folds():
            if not self.is_new:
                learn(nlp, store.without(Record(text=record.text) for record in held))
            f1s += _f1s(nlp, held)
        f1, type_f1 = map(mean, zip(*f1s, strict=True))
        return Trial(variant, f1, type_f1, speed)

    @cached_property
    def _timed(self) -> list[Record]:
        return next(
            batch_by_length(self.records, TIMED_CHARACTERS, lambda record: len(record.text))
        )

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
        ordered = sorted(records, key=lambda record: (sorted(record.types), digest(record.text)))
        step = max(FOLDS, len(ordered) // MAX_HELD_OUT)
        folds = (ordered[start::step] for start in range(1 if step > FOLDS else FOLDS))
        return [fold for fold in folds if fold]


def best_of(trials: Sequence[Trial], max_drop: float) -> Trial:
    allowed = (trial for trial in trials if trial.loss_against(trials[0]) <= max_drop)
    return max(allowed, key=lambda trial: trial.texts_a_second)


def _f1s(nlp: Language, records: Sequence[Record]) -> Iterator[tuple[float, float]]:
    """Over all events and by type, for each component that is scored."""
    scores, present = evaluate(nlp, records), event_types(records)
    for part in (scores, scores.get("arguments", {}), scores.get("sentences", {})):
        if "all" in part:
            by_type = [own["f1"] for name, own in part["types"].items() if name in present]
            yield part["all"]["f1"], mean(by_type or [0])


def _seconds(nlp: Language, records: Sequence[Record]) -> float:
    find_pipe(nlp, ENCODER).cache.clear()
    start = time.perf_counter()
    list(predict(nlp, records))
    return time.perf_counter() - start
