"""Score a model on held-out texts, with the adapter that it has and with a new one."""

from collections.abc import Iterable
from typing import NamedTuple

from torch import Tensor

from ...data.examples import Example
from ...storage.checksums import digest
from ..adapter.lessons import DENIED, MARKED, Passage
from ..adapter.model import Adapter
from ..constants import HELD_OUT_EVERY, MAX_HELD_OUT
from ..decoding import Scores, accept, columns
from ..model import TriggerModel
from ..settings import Settings
from .blending import Pairs


def is_held_out(text: str) -> bool:
    """By the text alone, so that no round trains on what another is checked on."""
    return digest(text) % HELD_OUT_EVERY == 0


def held_out(examples: Iterable[Example]) -> list[Example]:
    found = (example for example in examples if is_held_out(example.text))
    return sorted(found, key=lambda example: digest(example.text))[:MAX_HELD_OUT]


class _Text(NamedTuple):
    passage: Passage
    detected: Scores
    truth: Tensor


class Check:
    """`taught` has seen none of the passages."""

    def __init__(
        self, taught: TriggerModel, passages: Iterable[Passage], settings: Settings
    ) -> None:
        self.taught, self.threshold = taught, settings.threshold
        self.texts, as_taught = [], []
        for passage in passages:
            states, spans = passage.states, passage.candidates.spans
            found = taught(states, spans, settings.alpha, settings.advice_weight, passage.tokens)
            self.texts.append(_Text(passage, found, passage.truth(taught.labels)))
            as_taught.append(taught.adapted(found, states, spans, passage.inputs))
        self.taught_f1 = self._f1(as_taught)

    def pairs(self, adapter: Adapter) -> list[Pairs]:
        own = columns(self.taught.labels, adapter.labels)
        return [
            Pairs(adapter.logits(passage.inputs), detected.scores[:, own], truth[:, own])
            for passage, detected, truth in self.texts
        ]

    def f1(self, adapter: Adapter, pairs: Iterable[Pairs]) -> float:
        return self._f1(
            adapter.revise(text.detected, self.taught.labels, own.logits)
            for text, own in zip(self.texts, pairs, strict=True)
        )

    def _f1(self, results: Iterable[Scores]) -> float:
        model, right, wrong, marked = self.taught, 0, 0, 0
        for text, (scores, salience) in zip(self.texts, results, strict=True):
            accepted = accept(
                text.passage.candidates.spans,
                scores.numpy(),
                salience.numpy(),
                model.rivals,
                model.groups,
                self.threshold,
            )
            verdicts = [int(text.truth[span, type]) for span, type, _ in accepted]
            right, wrong = right + verdicts.count(MARKED), wrong + verdicts.count(DENIED)
            marked += int((text.truth == MARKED).sum())
        return 200 * right / max(1, marked + right + wrong)
