"""The `trigger_recommender` pipe."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import torch
from cachetools import LRUCache
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from thinc.api import Optimizer
from torch import Tensor

from ..components.base import Component
from ..data.batching import batch_by_length
from ..data.docs import from_doc
from ..data.records import Record, trigger_types
from ..encoder.component import Encoder
from ..encoder.gradients import apply_gradients
from ..text.results import Candidate, register_suggestions, set_results
from ..text.sentences import CHUNK_TOKENS, by_sentence
from ..text.words import WordSource
from .candidates import Candidates, join
from .decoding import Choice, accept, suggest
from .heads import Heads, Output
from .losses import TriggerLoss
from .model import Scores, TriggerModel
from .soft_labels import Targets, make_targets, tag_pattern

Results = tuple[list[Candidate], list[list[Candidate]]]


class Exercise(NamedTuple):
    record: Record
    candidates: Candidates
    targets: Targets


class Teacher(Protocol):
    """The last round's model, as distillation attaches it."""

    def complete(self, record: Record) -> Record: ...

    def loss(self, record: Record, output: Output, labels: Sequence[str]) -> Tensor: ...


@dataclass(frozen=True)
class Settings:
    k: int
    max_length: int
    threshold: float
    alpha: float
    width: int
    advice_weight: float
    exemplars_in_rounds: bool
    memory_size: int

    def __post_init__(self) -> None:
        for name, least in (("k", 1), ("max_length", 1), ("width", 2), ("memory_size", 0)):
            if getattr(self, name) < least:
                raise ValueError(f"{name} is {getattr(self, name)}, and must be at least {least}.")
        for name in ("threshold", "alpha"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} is {getattr(self, name)}, and must be from 0 to 1.")


class TriggerRecommender(Component):
    """Writes accepted events to `doc.spans["events"]` and suggestions to `doc._.suggestions`."""

    def __init__(
        self,
        encoder: Encoder,
        name: str,
        settings: Settings,
        *,
        words: WordSource,
        loss: TriggerLoss,
        scorer: Callable[..., dict[str, Any]],
    ) -> None:
        super().__init__(encoder, name)
        self.settings = settings
        self.words = words
        self.loss = loss
        self.scorer = scorer
        self.model = TriggerModel()
        # Attached by a round's callbacks.
        self.teacher: Teacher | None = None
        # A small round, and every replayed sentence, comes up again and again.
        self._prepared: LRUCache[Any, Exercise] = LRUCache(500)
        register_suggestions()

    @property
    def labels(self) -> tuple[str, ...]:
        untrained = () if self.model.is_trained else self.model.says
        return tuple(dict.fromkeys([*self.model.labels, *untrained]))

    def predict(self, docs: Sequence[Doc]) -> list[Results]:
        model = self.model  # Teaching swaps the model, and a batch should see only one.
        if not model.labels:
            return [([], []) for _ in docs]

        def decode(sentences: Sequence[Span]) -> Iterator[Results]:
            return (self._decode(*one, model) for one in self.score_passages(sentences, model))

        return [
            ([e for events, _ in own for e in events], [g for _, groups in own for g in groups])
            for own in by_sentence(docs, decode, self.encoder.normalises)
        ]

    def set_annotations(self, docs: Sequence[Doc], results: Sequence[Results]) -> None:
        for doc, (events, suggestions) in zip(docs, results, strict=True):
            set_results(doc, events, suggestions)

    def candidates(self, passage: Span) -> Candidates:
        max_length = self.settings.max_length
        return Candidates.find(passage, self.words, max_length, self.encoder.normaliser)

    def encode(self, passages: Iterable[Span]) -> Iterator[tuple[list[Candidates], Tensor]]:
        """Chunks of passages: their candidates, and the vectors of all their tokens."""
        for chunk in batch_by_length(passages, CHUNK_TOKENS):
            with torch.no_grad():
                states = self.encoder.encode(chunk)
            yield [self.candidates(passage) for passage in chunk], states

    def encode_each(self, passages: Iterable[Span]) -> Iterator[tuple[Candidates, Tensor]]:
        for chunk, states in self.encode(passages):
            yield from zip(chunk, states.split([len(one.passage) for one in chunk]), strict=True)

    def score_passages(
        self, passages: Iterable[Span], model: TriggerModel
    ) -> Iterator[tuple[Candidates, Scores]]:
        for chunk, states in self.encode(passages):
            scores = model(states, join(chunk), self.settings.alpha, self.settings.advice_weight)
            parts = (part.split(list(map(len, chunk))) for part in scores)
            yield from zip(chunk, map(Scores, *parts, strict=False), strict=True)

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        examples = list(get_examples())
        records = [from_doc(example.reference) for example in examples]
        self.prepare_heads(records, [example.predicted for example in examples])

    def prepare_heads(self, records: Sequence[Record], docs: Sequence[Doc]) -> None:
        """Give the heads an output for each type in the records, and note parts of speech."""
        if not (labels := trigger_types(records)):
            return
        settings = self.settings
        heads = self.model.heads or Heads(
            self.encoder.network.width, settings.width, settings.max_length
        )
        patterns = set(self.model.patterns)
        for record, doc in zip(records, docs, strict=True):
            if triggers := record.triggers:
                candidates = self.candidates(doc[:])
                found = (tag_pattern(candidates, start, end) for start, end, _ in triggers)
                patterns.update(pattern for pattern in found if pattern is not None)
        model = self.model.with_head_types(labels, heads)
        self.model = replace(model, patterns=frozenset(patterns))

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        exercises = self._exercises(list(examples))
        if not exercises or self.model.heads is None:
            return losses
        chunk = [one.candidates for one in exercises]
        states = self.encoder.encode([one.passage for one in chunk])
        output = self.model.heads(states, join(chunk), drop)
        outputs = map(Output, *(part.split(list(map(len, chunk))) for part in output), strict=False)
        loss = torch.stack(list(map(self._loss, exercises, outputs, strict=False))).mean()
        loss.backward()
        losses[self.name] += loss.item()
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        heads = self.model.heads
        if heads and heads.edges.weight.grad is not None:
            apply_gradients(heads, sgd)
            self.model = replace(self.model, is_trained=True)
        if self.encoder.network.is_training:
            # The stored vectors are another encoder's now; the round refits them before saving.
            self.model = self.model.without_exemplars()

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        return self.scorer(examples, labels=self.labels, k=self.settings.k)

    def _exercises(self, examples: Sequence[Example]) -> list[Exercise]:
        """The examples that say something about triggers, each with its targets."""
        records = [from_doc(example.reference) for example in examples]
        if not self.model.says.keys() >= set(trigger_types(records)):
            self.prepare_heads(records, [example.predicted for example in examples])
        return [
            self._exercise(record, example.predicted)
            for record, example in zip(
                self.checked(records, self.model.labels), examples, strict=True
            )
            if record.is_informative and len(example.predicted)
        ]

    def _exercise(self, record: Record, doc: Doc) -> Exercise:
        record = self.teacher.complete(record) if self.teacher else record
        labels, patterns = tuple(self.model.says), self.model.patterns
        key = (record.text, *map(tuple, (record.triggers, record.rejected)), record.checked)
        if (exercise := self._prepared.get((key, labels, patterns))) is None:
            candidates = self.candidates(doc[:])
            targets = make_targets(record, candidates, labels, patterns)
            exercise = self._prepared[key, labels, patterns] = Exercise(record, candidates, targets)
        return exercise

    def _loss(self, exercise: Exercise, output: Output) -> Tensor:
        loss = self.loss(output, exercise.targets, self.settings.alpha)
        if self.teacher:
            loss = loss + self.teacher.loss(exercise.record, output, list(self.model.says))
        return loss

    def _decode(self, candidates: Candidates, scored: Scores, model: TriggerModel) -> Results:
        spans, passage, labels = candidates.spans, candidates.passage, model.labels
        scores, salience = scored.scores.numpy(), scored.salience.numpy()

        def candidate(choice: Choice) -> Candidate:
            start, end = (passage.start + int(edges[choice.span]) for edges in spans[:2])
            label = labels[choice.type]
            return Candidate(Span(passage.doc, start, end, label), label, choice.score)

        groups = suggest(spans, scores, salience, self.settings.k)
        events = accept(spans, scores, salience, model.rivals, self.settings.threshold)
        return list(map(candidate, events)), [list(map(candidate, group)) for group in groups]
