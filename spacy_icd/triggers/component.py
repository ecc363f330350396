"""The `trigger_recommender` pipe."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from thinc.api import Optimizer
from torch import Tensor

from ..components.base import Assessment, Component
from ..components.concealing import Concealer
from ..components.reader import Reader
from ..components.rounds import Distillation, Round
from ..data.batching import batch_by_length
from ..data.changes import Change
from ..data.docs import from_doc
from ..data.records import Record, Trigger, trigger_types
from ..data.store import Store
from ..encoder.component import Encoder
from ..encoder.gradients import apply_gradients
from ..storage.state import State
from ..text.results import Candidate, register_extensions, set_results
from ..text.sentences import CHUNK_TOKENS, by_sentence
from ..text.words import WordSource
from . import replay, saving
from .adapter.lessons import Passages
from .adapter.network import Inputs, views_of
from .adapting.round import AdapterRound, adapted_types, count_steps
from .candidates import Candidates, Spans, join
from .concealing import concealed, tokens_of, trained_on
from .constants import ENOUGH_HELD_OUT_F1, MAX_OWN_TEXTS
from .decoding import Choice, Scores, accept, suggest
from .distillation import Teacher, ask_teacher
from .exemplars.publishing import is_open
from .exemplars.rows import Role, select, vectors_of
from .learning import fit_model
from .losses import TriggerLoss
from .model import HeadUse, TriggerModel
from .rescoring.mentions import Tokens
from .settings import Settings
from .training import HeadTrainer

type Results = tuple[list[Candidate], list[list[Candidate]]]


class TriggerRecommender(Component):
    """Writes accepted events to `doc.spans["events"]` and suggestions to `doc._.suggestions`."""

    model: TriggerModel

    def __init__(
        self,
        nlp: Language,
        encoder: Encoder,
        name: str,
        settings: Settings,
        *,
        words: WordSource,
        loss: TriggerLoss,
        scorer: Callable[..., dict[str, Any]],
    ) -> None:
        super().__init__(nlp, encoder, name)
        self.settings = settings
        self.words = words
        self.scorer = scorer
        self.model = self._before_round = TriggerModel()
        self.trainer = HeadTrainer(encoder, loss, self.candidates)
        self.adapter_round: AdapterRound | None = None
        # The strategies by which the next round chooses the sentences to replay.
        self.remember: Sequence[str] = ()
        register_extensions()

    def predict(self, docs: Sequence[Doc]) -> list[Results]:
        model = self.model  # Teaching swaps the model, and a batch should see only one.
        if not model.labels:
            return [([], []) for _ in docs]

        def decode(sentences: Sequence[Span]) -> Iterator[Results]:
            for chunk, states in self._encode(sentences):
                tokens, settings = None, self.settings
                if model.rescorer and (model.rescorer.profiles or model.adapter):
                    passages = [candidates.passage for candidates in chunk]
                    tokens = Tokens.read(self.encoder, model.rescorer.weights, passages, states)
                spans = join(chunk)
                scores = model(states, spans, settings.alpha, settings.advice_weight, tokens)
                if model.adapter:
                    sizes = [len(candidates.passage) for candidates in chunk]
                    inputs = Inputs.of(views_of(states, tokens), sizes, spans)
                    scores = model.adapted(scores, states, spans, inputs)
                parts = (part.split(list(map(len, chunk))) for part in scores)
                for candidates, own in zip(chunk, map(Scores, *parts, strict=True), strict=True):
                    yield self._decode(candidates, own, model)

        return [
            ([e for events, _ in own for e in events], [g for _, groups in own for g in groups])
            for own in by_sentence(docs, decode, self.encoder.normalises)
        ]

    def set_annotations(self, docs: Sequence[Doc], results: Sequence[Results]) -> None:
        for doc, (events, suggestions) in zip(docs, results, strict=True):
            set_results(doc, events, suggestions)

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        return self.scorer(examples, labels=self.labels, k=self.settings.k)

    def candidates(self, passage: Span) -> Candidates:
        max_length = self.settings.max_length
        return Candidates.find(passage, self.words, max_length, self.encoder.normaliser)

    def fit(self, model: TriggerModel, change: Change, reader: Reader) -> TriggerModel:
        return fit_model(model, change, reader, self.candidates, self.settings.exemplars_in_rounds)

    def unfitted(self, keep_trained: bool) -> TriggerModel:
        if not keep_trained and not self.settings.exemplars_in_rounds:
            self.settings = replace(self.settings, exemplars_in_rounds=True)
            self.nlp.get_pipe_config(self.name)["exemplars_in_rounds"] = True
        return self.model.with_heads_alone() if keep_trained else TriggerModel()

    @property
    def inherited_labels(self) -> list[str]:
        model, counts = self.model, self.fitted_on.trigger_counts
        detected = [label for label, own in model.detectors.by_type.items() if own.inherited]
        return [
            *detected,
            *(label for label in model.head_types(HeadUse.SCORE) if not counts[label]),
        ]

    @property
    def owes_gain_to_rounds(self) -> bool:
        return self.model.adapter is not None

    def prototypes(self) -> Mapping[str, Tensor]:
        detectors = self.model.detectors.by_type.items()
        return {label: vectors_of(own.triggers) for label, own in detectors if own.inherited}

    def assess(self, labels: Sequence[str], reader: Reader) -> dict[str, Assessment]:
        detectors = self.model.detectors
        assessments = {}
        for label, confused in detectors.confusions(
            [n for n in labels if n in detectors.by_type]
        ).items():
            detector = detectors.by_type[label]
            is_partial = len(detector.own_texts) == MAX_OWN_TEXTS
            n_triggers = (
                self.fitted_on.trigger_counts[label] if is_partial else len(detector.triggers)
            )
            is_measured = len(detector.own_texts) > 1 and not detector.inherited
            is_weak = is_measured and detector.held_out.f1 < ENOUGH_HELD_OUT_F1
            assessments[label] = Assessment(confused, n_triggers, is_weak)
        return assessments

    def audit(self, records: Sequence[Record], reader: Reader) -> list[str]:
        notes = []
        for record in records:
            if triggers := [*record.triggers, *record.rejected]:
                candidates = self.candidates(reader.make_doc(record.text)[:])
                notes += [
                    f"{record.origin}: the trigger {record.text[at.start : at.end]!r}: {problem}"
                    for at in triggers
                    if (problem := candidates.place(at).problem)
                ]
        return notes

    def overruled(self, change: Change, reader: Reader) -> list[str]:
        known = set(self.model.labels)
        examples = [new for new in change.examples if not known.isdisjoint(new.concerned)]
        notes = []
        for chunk in batch_by_length(examples, 8 * CHUNK_TOKENS, lambda new: len(new.text)):
            docs = [reader.make_doc(example.text) for example in chunk]
            for example, (events, _) in zip(chunk, self.predict(docs), strict=True):
                notes += [
                    f"{example.versions[-1].origin}: {span.text!r} is not {label}"
                    for span, label, _ in events
                    if example.denies(Trigger(span.start_char, span.end_char, label))
                ]
        return notes

    def public_state(self, concealer: Concealer) -> State:
        model = self.model
        if model.heads and model.is_trained:
            words, triggers = tokens_of(trained_on(self.fitted_on), Reader(self.nlp, self.encoder))
            for detector in model.detectors.by_type.values():
                rows = detector.inherited.rows if detector.inherited else detector.triggers[:0]
                words.append(vectors_of(select(rows, ~is_open(rows))))
                triggers.append(vectors_of(select(rows, rows["role"] == Role.MARKED)))
            model = replace(model, heads=concealed(model.heads, words, triggers, concealer))
        state = saving.public_state(model, self.fitted_on, concealer)
        return State(state, remember=self.remember)

    def load_public_state(self, state: State) -> None:
        self.model, self.remember = saving.from_public_state(state), state["remember"]
        if self.model.rescorer and self.encoder.is_ready:
            self.encoder.network.sense_layer = int(self.model.rescorer.weights.layer)

    def private_state(self) -> State:
        return saving.private_state(self.model)

    def load_private_state(self, state: State) -> None:
        self.model = saving.with_private_state(self.model, state)

    @property
    def replays_sentences(self) -> bool:
        """By the ICD paper's method, a round trains the heads in place of the adapter."""
        return not self.settings.exemplars_in_rounds or bool(self.encoder.trainable_layers)

    def choose_replay(
        self, earlier: Store, chosen: Sequence[Record], reader: Reader
    ) -> list[Record]:
        model, settings = self.model, self.settings

        def score(states: Tensor, spans: Spans) -> Tensor:
            return model(states, spans, settings.alpha, settings.advice_weight).scores

        order = replay.strategies(self.remember)
        own = replay.choose(earlier, settings.memory_size, order, reader, self.candidates, score)
        return [*own, *(excerpt.record for excerpt in earlier.excerpts if excerpt.triggers)]

    def steps_needed(self, round: Round) -> int:
        if self.replays_sentences:
            return round.usual_steps
        is_adapted = adapted_types(self.fitted_on, round.records, self.settings)
        return count_steps(round.batches) if is_adapted else 0

    def start_round(self, round: Round, before: TriggerModel) -> None:
        if self.replays_sentences:
            self._start_heads(round, before)
        elif adapted_types(self.fitted_on, round.records, self.settings):
            reader, model = Reader(self.nlp, self.encoder), self.model
            self.adapter_round = AdapterRound(
                model,
                self.fitted_on,
                round.records,
                self.settings,
                Passages(reader, model.rescorer, self.candidates),
                lambda model, change: self.fit(model, change, reader),
                round.steps or count_steps(round.batches),
            )
            self.adapter_round.resume(self.nlp.config.to_str())
        else:
            round.notes[self.name] = (
                "The examples were taught, and no adapter was trained: that takes "
                f"{self.settings.adapt_from} triggers in a round."
            )

    def replay(self, batch_size: int) -> None:
        if self.adapter_round:
            self.adapter_round.trainer.replay(batch_size)
        else:
            super().replay(batch_size)

    def _start_heads(self, round: Round, before: TriggerModel) -> None:
        """Heads that this round has no example for will drift, and so stop rescaling."""
        self._before_round = replace(before, heads=copy.deepcopy(before.heads))
        idle = {
            name: use if use == HeadUse.SCORE else HeadUse.NONE for name, use in before.uses.items()
        }
        records = self._training_records(round)
        docs = [example.predicted for example in (*self.replayed, *round.examples)]
        self.model = self.trainer.prepare(
            replace(self.model, uses=idle), self.settings, records, docs
        )

    def distil(self, distillation: Distillation) -> None:
        if self.adapter_round:
            self.adapter_round.distil(distillation.predictions)
        before, self.trainer.teacher = self._before_round, None
        labels = [label for label in before.labels if label in self.model.uses]
        if not (self.round and labels and (distillation.features or distillation.predictions)):
            return
        records = self._training_records(self.round)
        by_text = {record.text: record for record in records if record.is_informative}
        predictions = {
            text: ask_teacher(
                before, self.settings, labels, by_text[text], self.candidates(doc[:]), states
            )
            for text, doc, states in Reader(self.nlp, self.encoder).encode(list(by_text))
        }
        self.trainer.teacher = Teacher(labels, predictions, distillation)

    def backpropagate(
        self, examples: Sequence[Example], records: Sequence[Record], drop: float
    ) -> float:
        if self.round and not self.replays_sentences:
            texts = [record.text for record in records]
            return self.adapter_round.trainer.backward(texts) if self.adapter_round else 0.0
        docs = [example.predicted for example in examples]
        if not self.model.uses.keys() >= set(trigger_types(records)):
            self.model = self.trainer.prepare(self.model, self.settings, records, docs)
        return self.trainer.backpropagate(self.model, self.settings.alpha, records, docs, drop)

    def finish_update(self, sgd: Optimizer) -> None:
        if self.adapter_round and self.round:
            step = self.adapter_round.trainer.step
            self.adapter_round.trainer.finish_step()
            if step and not step % self.round.check_every:
                self._take_best_model()
        heads = self.model.heads
        if heads and heads.edges.weight.grad is not None:
            apply_gradients(heads, sgd)
            self.model = replace(self.model, is_trained=True)
        if self.encoder.network.is_training:
            # The detectors' vectors are another encoder's now; the round refits them before saving.
            self.model = self.model.with_heads_alone()

    def finish_round(self, remember: Sequence[str]) -> None:
        self.remember, model = remember, self.model
        self._take_best_model()
        if self.encoder.network.is_training and self.settings.exemplars_in_rounds:
            rescaled = dict.fromkeys(model.uses.keys() & model.detectors.labels, HeadUse.RESCALE)
            self.model = replace(model, uses={**model.uses, **rescaled})

    def _take_best_model(self) -> None:
        if self.adapter_round and self.round:
            self.model, self.round.notes[self.name] = self.adapter_round.outcome()

    def _training_records(self, round: Round) -> list[Record]:
        return [*(from_doc(example.reference) for example in self.replayed), *round.records]

    def _encode(self, passages: Iterable[Span]) -> Iterator[tuple[list[Candidates], Tensor]]:
        """Chunks of passages: their candidates, and the vectors of all their tokens."""
        for chunk in batch_by_length(passages, CHUNK_TOKENS):
            with torch.no_grad():
                states = self.encoder.encode(chunk)
            yield [self.candidates(passage) for passage in chunk], states

    def _decode(self, candidates: Candidates, scored: Scores, model: TriggerModel) -> Results:
        spans, passage, labels = candidates.spans, candidates.passage, model.labels
        scores, salience = scored.scores.numpy(), scored.salience.numpy()

        def candidate(choice: Choice) -> Candidate:
            start, end = (passage.start + int(edges[choice.span]) for edges in spans[:2])
            label = labels[choice.type]
            return Candidate(Span(passage.doc, start, end, label), label, choice.score)

        groups = suggest(spans, scores, salience, self.settings.k)
        events = accept(
            spans, scores, salience, model.rivals, model.groups, self.settings.threshold
        )
        return list(map(candidate, events)), [list(map(candidate, group)) for group in groups]
