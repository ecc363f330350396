"""Train the network a step at a time, with replay and distillation, and resume after a kill."""

import copy
import random
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils import clip_grad_norm_, parameters_to_vector

from ...encoder.cache import StateCache
from ...storage.checksums import digest
from ..adapter.lessons import MARKED, UNKNOWN, Lesson
from ..adapter.network import Inputs, Network
from ..constants import ADAPTER_DECAY, ADAPTER_RATE, UNCHECKED_WEIGHT, WARM_UP_SHARE

_CHECKPOINT_STEPS = 500


class Trainer:
    """`lessons` has the round's texts, and `memory` earlier ones, with a column for each output."""

    def __init__(
        self, start: Network, lessons: Mapping[str, Lesson], memory: Sequence[Lesson], steps: int
    ) -> None:
        self.teacher, self.network = start, copy.deepcopy(start).train()
        self.lessons, self.memory = lessons, memory
        self.steps, self.step, self.resumed_at = steps, 0, 0
        self.optimizer = torch.optim.AdamW(
            self.network.parameters(), weight_decay=ADAPTER_DECAY, fused=True
        )
        self.n_distilled, self.distillation = 0, 0.0
        self._replayed: list[Lesson] = []
        self._checkpoints: tuple[StateCache, int] | None = None

    def distil(self, n_outputs: int, weight: float) -> None:
        """Hold the first outputs to what they gave at the start, wherever no label says more."""
        self.n_distilled, self.distillation = n_outputs, weight

    def snapshot(self) -> Network:
        return copy.deepcopy(self.network).eval()

    def replay(self, batch_size: int) -> None:
        """Earlier texts join the coming batch."""
        chance = random.Random(self.step)
        self._replayed = chance.sample(self.memory, min(batch_size, len(self.memory)))

    def backward(self, texts: Sequence[str]) -> float:
        batch = [*filter(None, map(self.lessons.get, texts)), *self._replayed]
        self._replayed = []
        if not batch or self.step < self.resumed_at:
            return 0.0
        inputs = Inputs.join([lesson.inputs for lesson in batch])
        truth = torch.cat([lesson.truth for lesson in batch])
        # Where nobody looked for a type, most spans still aren't its triggers.
        targets, weights = (truth == MARKED).float(), torch.full(truth.shape, UNCHECKED_WEIGHT)
        if self.n_distilled and self.distillation:
            with torch.no_grad():
                old, guesses = slice(self.n_distilled), self.teacher(inputs).sigmoid()
            targets[:, old] = torch.where(truth == UNKNOWN, guesses, targets)[:, old]
            weights[:, old] = self.distillation
        weights[truth != UNKNOWN] = 1
        with torch.random.fork_rng([]):
            torch.manual_seed(digest(self.step, texts))
            logits = self.network(inputs)
        loss = binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")
        (loss / len(batch)).backward()
        return loss.item() / len(batch)

    def finish_step(self) -> None:
        self.step += 1
        if self.step <= self.resumed_at:
            return
        progress = min(1, self.step / self.steps)
        share = min(progress / WARM_UP_SHARE, (1 - progress) / (1 - WARM_UP_SHARE))
        self.optimizer.param_groups[0]["lr"] = ADAPTER_RATE * share
        clip_grad_norm_(self.network.parameters(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        if self._checkpoints and not self.step % _CHECKPOINT_STEPS:
            cache, run = self._checkpoints
            cache.put({digest(run, self.step): parameters_to_vector(self._state()).detach()})

    @torch.no_grad()
    def resume(self, cache: StateCache, run: int) -> None:
        """Keep checkpoints in the cache, and go on from the last that this same run left there."""
        self._checkpoints = cache, run
        for step in reversed(range(_CHECKPOINT_STEPS, self.steps + 1, _CHECKPOINT_STEPS)):
            for saved in cache.get([digest(run, step)]).values():
                for weight in self.network.parameters():
                    moments = {name: torch.zeros_like(weight) for name in ("exp_avg", "exp_avg_sq")}
                    self.optimizer.state[weight] = {"step": torch.zeros(()), **moments}
                state = self._state()
                for own, part in zip(state, saved.split([t.numel() for t in state]), strict=True):
                    own.copy_(part.view_as(own))
                self.resumed_at = step
                return

    def _state(self) -> list[Tensor]:
        return [
            tensor
            for weight in self.network.parameters()
            for tensor in (weight, *self.optimizer.state[weight].values())
        ]
