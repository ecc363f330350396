"""The `event_classifier` pipe."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import torch
from cachetools import LRUCache
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Optimizer

from ..components.bags.bag import make_bag
from ..components.bags.component import BagComponent
from ..components.bags.reading import Words, map_sentences
from ..data.docs import from_doc
from ..data.records import Record, event_types
from ..encoder.component import Encoder
from ..text.results import Candidate, set_attention
from . import pretrained
from .model import ClassifierModel
from .prompts import none_word
from .scoring import Judgement, judge
from .settings import Settings
from .towers import Towers
from .training import Exercise, Trainer, make_exercises

# A type's explanation is its most attended words, down to this share of the first.
SHOWN_WORDS, SHOWN_SHARE = 5, 0.05


class Result(NamedTuple):
    cats: dict[str, float]
    attention: list[Candidate]


class EventClassifier(BagComponent):
    """Writes each type's best score over the sentences to `doc.cats`."""

    model: ClassifierModel

    def __init__(
        self,
        encoder: Encoder,
        name: str,
        settings: Settings,
        *,
        make_doc: Callable[[str], Doc],
        scorer: Callable[..., dict[str, Any]],
    ) -> None:
        super().__init__(encoder, name, make_doc)
        self.settings = settings
        self.scorer = scorer
        self.model = ClassifierModel()
        self.descriptions = dict(settings.descriptions)
        self.trainer: Trainer | None = None
        self._prepared: LRUCache[Any, list[Exercise]] = LRUCache(20_000)
        if settings.key_weight < 1:
            encoder.branch_below(settings.layers)

    def predict(self, docs: Sequence[Doc]) -> list[Result]:
        model = self.model  # Teaching swaps the model, and a batch should see only one.
        if not (labels := model.labels):
            return [Result({}, []) for _ in docs]

        def explained(chunk: list[Words]) -> list[tuple[torch.Tensor, list[Candidate]]]:
            return [(one.logits, _explanation(one, labels)) for one in self.judge(model, chunk)]

        results = []
        for own in map_sentences(self.encoder, docs, explained):
            scores = torch.stack([torch.zeros(len(labels)), *(one.sigmoid() for one, _ in own)])
            cats = dict(zip(labels, scores.amax(0).tolist(), strict=True))
            results.append(Result(cats, [word for _, words in own for word in words]))
        return results

    def set_annotations(self, docs: Sequence[Doc], results: Sequence[Result]) -> None:
        for doc, (cats, attention) in zip(docs, results, strict=True):
            doc.cats.update(cats)
            set_attention(doc, attention)

    def judge(self, model: ClassifierModel, chunk: Sequence[Words]) -> list[Judgement]:
        with torch.no_grad():
            return judge(self.encoder, model, self.settings, chunk)

    def with_records(
        self, records: Sequence[Record], descriptions: Mapping[str, str] | None = None
    ) -> ClassifierModel:
        """The model with its keys fitted to these records too. Nothing is changed."""
        model, described = self.model, self.descriptions | dict(descriptions or {})
        records = [one for one in records if one.speaks_of_types]
        seeds = {
            label: pretrained.make_seed(self.encoder, self._phrases(label, described))
            for label in event_types(records)
            if label not in model.seeds
        }
        bags, corrections = [], []
        for record, sentences in zip(records, self.read(records), strict=True):
            if bag := make_bag(record, sentences):
                # A text that adds a type leaves the known ones alone; any other may correct them.
                may_correct = model.keys and record.types <= model.keys.keys()
                if wrong := may_correct and self._mistakes(model, record, sentences):
                    bag = replace(bag, versions=(replace(bag.marks, corrects=frozenset(wrong)),))
                    corrections.append(record)
                bags.append(bag)
        model = model.with_bags(model.bags.with_bags(bags), seeds)
        # Towers that outvote a correction have no say in that type until they train again.
        for record, sentences in zip(corrections, self.read(corrections), strict=True):
            silenced = self._mistakes(model, record, sentences) & model.trained.keys()
            model = replace(model, trained={**model.trained, **dict.fromkeys(silenced, 0)})
        return model

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
    ) -> None:
        if self.settings.key_weight < 1 and not (self.model.head or self.model.towers):
            head = pretrained.load_head(self.encoder) if self.settings.prompt_weight else {}
            pretrained.check_layers(self.encoder)
            self.model = replace(self.model, head=head)
        super().initialize(get_examples)

    def begin_training(self, records: Sequence[Record], steps: int | None = None) -> None:
        """Give the towers a row for each type in the records, whose keys must be fitted."""
        model, encoder = self.model, self.encoder
        self.trainer = None
        self._prepared.clear()
        counts = Counter(name for record in records for name in record.types & model.keys.keys())
        if self.settings.key_weight == 1 or not counts:
            return
        added = [label for label in model.keys if label in counts and label not in model.trained]
        phrases = [self._phrases(label, self.descriptions) for label in added]
        if model.towers:
            trunk = model.towers.trunk
            rows = list(zip(model.towers.tokens.cpu(), model.towers.answers.cpu(), strict=True))
        else:
            self.initialize()
            trunk = pretrained.make_trunk(encoder, self.settings.template, self.model.head)
            rows = [pretrained.make_rows(encoder, [none_word(encoder.lang)])]
        rows += [pretrained.make_rows(encoder, one) for one in phrases]
        towers = Towers(trunk, *map(torch.stack, zip(*rows, strict=True)))
        trained = {
            name: model.trained.get(name, 0) + counts[name] for name in [*model.trained, *added]
        }
        self.model = replace(model, head={}, towers=towers.to(trunk.prompt.device), trained=trained)
        shared = not model.towers or encoder.train_every_round
        self.trainer = Trainer(self.model, self.settings, counts, shared, steps)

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
        records = self.checked([from_doc(one.reference) for one in examples], self.model.labels)
        if self.assumed_checked is None:
            self._make_ready(records)
        exercises = [one for record in records for one in self._exercises(record)]
        if self.trainer and exercises:
            losses[self.name] += self.trainer.backward(self.encoder, exercises, drop)
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        if self.trainer:
            self.trainer.step()

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        return self.scorer(examples, labels=self.labels)

    def _make_ready(self, records: Sequence[Record]) -> None:
        offered = self.catch_up(records)
        is_stale = not self.trainer or self.trainer.towers is not self.model.towers
        if is_stale or not self.model.trained.keys() >= set(event_types(offered)):
            self.begin_training(offered)

    def _exercises(self, record: Record) -> list[Exercise]:
        if not self.trainer or not record.is_labelled:
            return []
        key = (record.text, frozenset(record.types), record.looked_for)
        if (exercises := self._prepared.get(key)) is None:
            (sentences,) = self.read([record])
            exercises = make_exercises(self.encoder, self.model, self.settings, record, sentences)
            self._prepared[key] = exercises
        return exercises

    def _mistakes(self, model: ClassifierModel, record: Record, sentences: list[Words]) -> set[str]:
        logits = torch.stack([one.logits for one in self.judge(model, sentences)]).amax(0)
        found = {label for label, logit in zip(model.labels, logits, strict=True) if logit >= 0}
        return (found & record.looked_for) - record.types | (record.types - found)

    def _phrases(self, label: str, descriptions: Mapping[str, str]) -> list[str]:
        return pretrained.phrases_of(label, self.make_doc(descriptions.get(label, "")))

    def _write(self, folder: Path) -> Mapping[str, Any]:
        return {**super()._write(folder), "descriptions": self.descriptions}

    def _read(self, folder: Path, state: Mapping[str, Any]) -> None:
        super()._read(folder, state)
        self.descriptions = state["descriptions"] | dict(self.settings.descriptions)
        if self.model.towers:
            self.model.towers.to(self.encoder.device)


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
