"""The `event_classifier` pipe."""

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import torch
from cachetools import LRUCache
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Optimizer

from ..components.bags.bag import bags_of
from ..components.bags.reading import Words, map_sentences
from ..components.base import Assessment, Component
from ..components.concealing import Concealer
from ..components.reader import Reader
from ..components.rounds import Distillation, Round
from ..data.changes import Change
from ..data.records import Record, event_types
from ..data.store import Store
from ..encoder.component import Encoder
from ..storage.state import State
from ..text.results import Candidate, get_suggestions, set_attention
from . import pretrained, replay
from .fitting import fit_classifiers
from .model import ClassifierModel
from .prompts import none_word
from .scoring import Judgement, judge
from .settings import Settings
from .towers import Towers
from .training import Instance, Teacher, Trainer, make_instances

# A type's explanation is its most attended words, down to this share of the first.
SHOWN_WORDS, SHOWN_SHARE = 5, 0.05
_CONFUSION_SAMPLE = 10


class Result(NamedTuple):
    cats: dict[str, float]
    attention: list[Candidate]


class EventClassifier(Component):
    """Writes each type's best score over the sentences to `doc.cats`."""

    model: ClassifierModel

    def __init__(
        self,
        nlp: Language,
        encoder: Encoder,
        name: str,
        settings: Settings,
        *,
        scorer: Callable[..., dict[str, Any]],
    ) -> None:
        super().__init__(nlp, encoder, name)
        self.settings = settings
        self.scorer = scorer
        self.model = self._before_round = ClassifierModel()
        self.trainer: Trainer | None = None
        self._instances: LRUCache[Any, list[Instance]] = LRUCache(20_000)
        if settings.linear_weight < 1:
            encoder.branch_below(settings.layers)

    def predict(self, docs: Sequence[Doc]) -> list[Result]:
        # Teaching swaps the model, and a batch should see only one.
        return self._predict(self.model, docs)

    def set_annotations(self, docs: Sequence[Doc], results: Sequence[Result]) -> None:
        labels = self.labels
        for doc, (cats, attention) in zip(docs, results, strict=True):
            # A type with no examples yet gets the best score that the recommender gave it.
            if unlearned := {label: 0.0 for label in labels if label not in cats}:
                for _, label, score in chain.from_iterable(get_suggestions(doc)):
                    if label in unlearned:
                        unlearned[label] = max(unlearned[label], score)
            doc.cats.update(unlearned)
            doc.cats.update(cats)
            set_attention(doc, attention)

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        return self.scorer(examples, labels=self.labels)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
    ) -> None:
        if self.settings.linear_weight < 1 and not (self.model.head or self.model.towers):
            head = pretrained.load_head(self.encoder) if self.settings.prompt_weight else {}
            pretrained.check_layers(self.encoder)
            self.model = replace(self.model, head=head)
        super().initialize(get_examples)

    def drop_towers(self) -> None:
        """Leave the linear classifiers to score alone, from now on and once saved."""
        unweighted: dict[str, Any] = {"prompt_weight": 0.0, "reading_weight": 0.0}
        self.settings = replace(self.settings, **unweighted)
        self.nlp.get_pipe_config(self.name).update(unweighted)
        self.model, self.trainer = ClassifierModel(self.model.linear), None
        self.encoder.branch_below(None)

    def fit(self, model: ClassifierModel, change: Change, reader: Reader) -> ClassifierModel:
        def seed_of(label: str) -> torch.Tensor:
            return pretrained.make_seed(self.encoder, self._phrases(label, change.after, reader))

        model = model.with_linear(
            fit_classifiers(model.linear, change, reader, seed_of), change.renaming
        )
        # Towers that outvote a correction stop counting for that type until they train again.
        is_taught = bool(
            model.trained and change.before.next_batch < change.after.next_batch and not self.round
        )
        corrections = [new for new in change.examples if is_taught and new.is_correction]
        results = self._predict(model, [reader.make_doc(example.text) for example in corrections])
        wrong = {
            label
            for example, (cats, _) in zip(corrections, results, strict=True)
            for label in model.trained.keys() & (example.types | example.looked_for)
            if (cats[label] >= 0.5) != (label in example.types)
        }
        return (
            replace(model, trained={**model.trained, **dict.fromkeys(wrong, 0)}) if wrong else model
        )

    def unfitted(self, keep_trained: bool) -> ClassifierModel:
        return (
            replace(self.model, linear={})
            if keep_trained
            else ClassifierModel(head=self.model.head)
        )

    @property
    def inherited_labels(self) -> list[str]:
        return [label for label, own in self.model.linear.items() if own.inherited is not None]

    def assess(self, labels: Sequence[str], reader: Reader) -> dict[str, Assessment]:
        by_type, model = self.fitted_on.by_type, self.model
        samples = {
            label: by_type.get(label, [])[-_CONFUSION_SAMPLE:]
            for label in labels
            if label in model.linear
        }
        return {
            label: Assessment(model.confusions(bags_of(own, reader)))
            for label, own in samples.items()
        }

    def public_state(self, concealer: Concealer) -> State:
        return self.model.public_state()

    def load_public_state(self, state: State) -> None:
        self.model = ClassifierModel.from_public_state(state)
        if self.model.towers:
            self.model.towers.to(self.encoder.device)

    def private_state(self) -> State:
        return self.model.private_state()

    def load_private_state(self, state: State) -> None:
        self.model = self.model.with_private_state(state)

    @property
    def replays_sentences(self) -> bool:
        return self.settings.linear_weight < 1

    def choose_replay(
        self, earlier: Store, chosen: Sequence[Record], reader: Reader
    ) -> list[Record]:
        own = replay.choose(self.model, earlier, self.settings.memory_size, chosen, reader)
        return [*chosen, *own]

    def steps_needed(self, round: Round) -> int:
        return round.usual_steps if self.replays_sentences else 0

    def start_round(self, round: Round, before: ClassifierModel) -> None:
        self._before_round = before
        self._begin_training(round.records, round.steps)

    def distil(self, distillation: Distillation) -> None:
        trainer, earlier = self.trainer, self._before_round.towers
        # Rows that don't move need no holding.
        if trainer and earlier and trainer.moving[: len(earlier.tokens)].any():
            towers = copy.deepcopy(earlier) if trainer.moving[0] else earlier
            trainer.teacher = Teacher(towers, distillation.predictions, distillation.temperature)

    def backpropagate(
        self, examples: Sequence[Example], records: Sequence[Record], drop: float
    ) -> float:
        is_stale = not self.trainer or self.trainer.towers is not self.model.towers
        if not self.round and (
            is_stale or not self.model.trained.keys() >= set(event_types(records))
        ):
            self._begin_training([*self.pending, *records])
        if not self.trainer:
            return 0.0
        pairs = zip(records, examples, strict=True)
        instances = [
            own
            for record, example in pairs
            for own in self._instances_of(record, example.predicted)
        ]
        return self.trainer.backward(self.encoder, instances, drop) if instances else 0.0

    def finish_update(self, sgd: Optimizer) -> None:
        if self.trainer:
            self.trainer.step()

    def _predict(self, model: ClassifierModel, docs: Sequence[Doc]) -> list[Result]:
        if not (labels := model.labels):
            return [Result({}, []) for _ in docs]

        def explained(chunk: list[Words]) -> list[tuple[torch.Tensor, list[Candidate]]]:
            judgements = judge(self.encoder, model, self.settings, chunk)
            return [(own.logits.sigmoid(), _explanation(own, labels)) for own in judgements]

        results = []
        for sentences in map_sentences(self.encoder, docs, explained):
            scores = torch.stack([torch.zeros(len(labels)), *(own for own, _ in sentences)])
            cats = dict(zip(labels, scores.amax(0).tolist(), strict=True))
            results.append(Result(cats, [word for _, words in sentences for word in words]))
        return results

    def _begin_training(self, records: Sequence[Record], steps: int | None = None) -> None:
        """Give the towers a row for each type in the records that has a linear classifier."""
        model, encoder, reader = self.model, self.encoder, Reader(self.nlp, self.encoder)
        self.trainer = None
        self._instances.clear()
        counts = Counter(name for record in records for name in record.types & model.linear.keys())
        if self.settings.linear_weight == 1 or not counts:
            return
        added = [label for label in model.linear if label in counts and label not in model.trained]
        if model.towers:
            trunk = model.towers.trunk
            rows = list(zip(model.towers.tokens.cpu(), model.towers.answers.cpu(), strict=True))
        else:
            self.initialize()
            trunk = pretrained.make_trunk(encoder, self.settings.template, self.model.head)
            rows = [pretrained.make_rows(encoder, [none_word(encoder.lang)])]
        rows += [
            pretrained.make_rows(encoder, self._phrases(label, self.fitted_on, reader))
            for label in added
        ]
        towers = Towers(trunk, *map(torch.stack, zip(*rows, strict=True)))
        trained = {
            name: model.trained.get(name, 0) + counts[name] for name in [*model.trained, *added]
        }
        self.model = replace(model, head={}, towers=towers.to(trunk.prompt.device), trained=trained)
        shared = not model.towers or encoder.train_every_round
        self.trainer = Trainer(self.model, self.settings, counts, shared, steps)

    def _instances_of(self, record: Record, doc: Doc) -> list[Instance]:
        key = (record.text, frozenset(record.types), record.looked_for)
        if record.is_labelled and key not in self._instances:
            (sentences,) = map_sentences(self.encoder, [doc], list[Words])
            self._instances[key] = make_instances(
                self.encoder, self.model, self.settings, record, sentences
            )
        return self._instances.get(key, [])

    def _phrases(self, label: str, store: Store, reader: Reader) -> list[str]:
        definition = store.definitions.get(label) or self.settings.descriptions.get(label, "")
        return pretrained.phrases_of(label, reader.make_doc(definition))


def _explanation(judgement: Judgement, labels: Sequence[str]) -> list[Candidate]:
    shown = []
    for column, attention in judgement.attention.items():
        weights, words = attention.topk(min(SHOWN_WORDS, len(attention)))
        shown += [
            Candidate(judgement.words.span(word, labels[column]), labels[column], weight)
            for weight, word in zip(weights.tolist(), words.tolist(), strict=True)
            if weight >= SHOWN_SHARE * weights[0]
        ]
    return shown
