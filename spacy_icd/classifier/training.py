"""Train the towers, a batch at a time. The linear classifiers show where to look."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from transformers import get_scheduler

from ..components.bags.reading import Words
from ..data.records import Record
from ..encoder.component import Encoder
from ..encoder.windows import Window, batch_windows
from .constants import (
    MAX_EMPTY_SENTENCES,
    RIVAL_NOISE,
    RIVALS,
    UNCHECKED_WEIGHT,
    UNLIKELY_LOGIT,
    WARMUP_SHARE,
)
from .losses import distillation_loss, ranking_loss, reading_loss
from .model import ClassifierModel
from .scoring import linear_logits, tower_gate
from .settings import Settings
from .towers import Attention, Towers


class Instance(NamedTuple):
    """One window, with a value for each of the towers' types."""

    window: Window
    present: Tensor
    against: Tensor
    linear: Tensor


class Teacher(NamedTuple):
    towers: Towers
    weight: float
    temperature: float


def make_instances(
    encoder: Encoder,
    model: ClassifierModel,
    settings: Settings,
    record: Record,
    sentences: Sequence[Words],
) -> list[Instance]:
    """Each of the text's types goes to the sentence of its trigger, or else of its best word."""
    if not (sentences := [words for words in sentences if words.texts]):
        return []
    linear = torch.stack([linear_logits(model, words).amax(0) for words in sentences])
    linear = linear[:, model.tower_columns]
    rows = {label: row for row, label in enumerate(model.trained)}
    present = torch.zeros_like(linear)
    against = UNCHECKED_WEIGHT * (linear < UNLIKELY_LOGIT)
    against[:, [rows[name] for name in rows.keys() & (record.looked_for - record.types)]] = 1
    for name in rows.keys() & record.types:
        spans = [mark[:2] for mark in record.triggers if mark.type == name]
        has = [any(words.within(*span).any() for span in spans) for words in sentences]
        present[has if any(has) else linear[:, rows[name]].argmax(), rows[name]] = 1
    against *= 1 - present

    hardness = (tower_gate(linear, settings) * against).amax(1) * ~present.any(1)
    hardest = hardness.argsort(descending=True, stable=True)[:MAX_EMPTY_SENTENCES]
    used = [*present.any(1).nonzero()[:, 0].tolist(), *hardest[hardness[hardest] > 0].tolist()]
    if not used:
        return []
    windows = encoder.cut([sentences[i].sentence for i in used])
    owners = (used[owner] for owner in windows.owners)
    return [
        Instance(window, present[i], against[i], linear[i])
        for window, i in zip(windows.ids, owners, strict=True)
    ]


class Trainer:
    """Moves the rows of some types and, if `shared`, all that the types have in common."""

    def __init__(
        self,
        model: ClassifierModel,
        settings: Settings,
        labels: Collection[str],
        shared: bool,
        steps: int | None = None,
    ) -> None:
        assert model.towers
        self.towers = towers = model.towers
        self.settings = settings
        self.teacher: Teacher | None = None
        self.moving = torch.tensor([shared, *(shared or name in labels for name in model.trained)])
        trunk = towers.trunk.requires_grad_(shared)
        groups = [
            ([towers.tokens, towers.answers], settings.learn_rate),
            ([trunk.prompt, *trunk.verdict.parameters()], settings.learn_rate),
            ([*trunk.blocks.parameters(), *trunk.head.parameters()], settings.layer_rate),
        ]
        # Several times faster than thinc's Adam, which would take longer than the gradients.
        self.optimizer = torch.optim.AdamW(
            [{"params": weights, "lr": rate} for weights, rate in groups],
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self.schedule = get_scheduler(
            "linear" if steps else "constant",
            self.optimizer,
            int(WARMUP_SHARE * (steps or 0)),
            steps,
        )

    def backward(self, encoder: Encoder, instances: Sequence[Instance], drop: float) -> float:
        """Add the gradients of the mean loss, and return it."""
        by_window = {instance.window: instance for instance in instances}
        states = dict(zip(by_window, encoder.network.branch_states(list(by_window)), strict=True))
        # Within one context, autocast converts each weight once for all the batches.
        with encoder.network.precision(training=True):
            losses = [
                self._loss([states[w] for w in windows], [by_window[w] for w in windows], drop)
                for windows in batch_windows(list(by_window), evenness=0.5)
            ]
        loss = torch.stack(losses).sum() / len(by_window)
        loss.backward()
        return loss.item()

    def step(self) -> None:
        if self.towers.tokens.grad is None and self.towers.answers.grad is None:
            return
        for rows in (self.towers.tokens, self.towers.answers):
            if rows.grad is not None:
                rows.grad[~self.moving] = 0
        torch.nn.utils.clip_grad_norm_(self.towers.parameters(), 1)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.schedule.step()

    def _loss(self, states: Sequence[Tensor], instances: Sequence[Instance], drop: float) -> Tensor:
        settings = self.settings
        present, against, linear = map(torch.stack, list(zip(*instances, strict=True))[1:])
        readers = self._readers(present, against, linear)
        verdicts = self.towers(states, readers, settings.attention, drop)
        loss = torch.zeros(())
        if settings.prompt_weight:
            loss = loss + ranking_loss(verdicts.prompt, present, against)
        if settings.reading_weight:
            is_empty = (~present.any(1, keepdim=True)).float()
            nones = (is_empty * against.amin(1, keepdim=True), 1 - is_empty)
            targets = (torch.cat(pair, 1) for pair in zip(nones, (present, against), strict=True))
            loss = loss + reading_loss(verdicts.reading, *(t.gather(1, readers) for t in targets))
        if self.teacher:
            towers, weight, temperature = self.teacher
            n_old = len(towers.tokens) - 1
            with torch.no_grad():
                earlier = towers(states, readers.clamp(max=n_old), settings.attention)
            # Where the labels speak, they are better than the teacher.
            silent = torch.nn.functional.pad(
                (present + against)[:, :n_old] < 1, (1, len(linear[0]))
            )
            pairs = (
                (verdicts.prompt[:, :n_old], earlier.prompt, silent[:, 1 : n_old + 1]),
                (verdicts.reading, earlier.reading, silent.gather(1, readers)),
            )
            loss = loss + weight * sum(distillation_loss(*pair, temperature) for pair in pairs)
        return loss

    def _readers(self, present: Tensor, against: Tensor, linear: Tensor) -> Tensor:
        """Nothing attends to a type's token, so a few can stand for them all."""
        if self.settings.attention == Attention.FULL:
            return torch.arange(len(self.moving)).expand(len(linear), -1)
        if not self.settings.reading_weight:
            return torch.zeros(len(linear), 0, dtype=torch.long)
        noise = -RIVAL_NOISE * torch.empty_like(linear).exponential_().log()
        priority = linear + noise + 100 * present + 50 * (against > 0) + 200 * self.moving[1:]
        size = min(int(self.moving[1:].sum()), int(present.sum(1).max()) + RIVALS)
        return torch.nn.functional.pad(1 + priority.topk(size).indices, (1, 0))
