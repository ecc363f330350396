"""The trained part of the recommender: is a span a trigger, and of which type?"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .candidates import Spans


class Output(NamedTuple):
    features: Tensor  # [spans, width]
    trigger_logits: Tensor  # [spans]
    type_logits: Tensor  # [spans, 1 + types], with "no type" first.

    @property
    def joint(self) -> Tensor:
        """The harmonic mean of the two heads' confidences, [spans, types]."""
        trigger = self.trigger_logits.sigmoid()[:, None]
        types = self.type_logits.softmax(1)[:, 1:]
        return 2 * trigger * types / (trigger + types).clamp(min=1e-12)


class Heads(nn.Module):
    """A projection of [first token; last token; length], and the two heads on it."""

    groups: Tensor

    def __init__(self, input_width: int, width: int, max_length: int, n_outputs: int = 1) -> None:
        super().__init__()
        # The projection is a sum of three parts, so its products are per token and not per span.
        self.edges = nn.Linear(input_width, 2 * width)
        self.lengths = nn.Embedding(max_length, width)
        self.trigger_hidden = nn.Linear(width, width // 2)
        self.type_hidden = nn.Linear(width, width // 2)
        self.trigger = nn.Linear(width // 2, 1)
        self.types = nn.Linear(width // 2, n_outputs)
        # The type of each output. A merged type keeps all its outputs, and so what they learned.
        self.register_buffer("groups", torch.arange(n_outputs))
        nn.init.normal_(self.lengths.weight, std=0.1)
        nn.init.constant_(self.trigger.bias, -3)  # Few spans are triggers.

    def forward(self, states: Tensor, spans: Spans, dropout: float = 0.0) -> Output:
        starts, ends = torch.from_numpy(spans.starts), torch.from_numpy(spans.ends)
        states = nn.functional.dropout(states * states.shape[1] ** 0.5, dropout)
        as_first, as_last = self.edges(states).chunk(2, 1)
        lengths = self.lengths((ends - starts).clamp(max=self.lengths.num_embeddings) - 1)
        features = as_first.index_select(0, starts) + as_last.index_select(0, ends - 1) + lengths
        active = features.relu()
        return Output(
            features,
            self.trigger(self.trigger_hidden(active).relu())[:, 0],
            self._grouped(self.types(self.type_hidden(active).relu())),
        )

    def add_types(self, n_new: int) -> None:
        old, first = self.types, int(self.groups.max()) + 1
        self.types = nn.Linear(old.in_features, old.out_features + n_new)
        with torch.no_grad():
            self.types.weight[: old.out_features] = old.weight
            self.types.bias[: old.out_features] = old.bias
        self.groups = torch.cat([self.groups, first + torch.arange(n_new)])

    def regroup_types(self, moves: Sequence[int | None]) -> None:
        """Give each type its new number. Types may share one; None makes it "no type"."""
        self.groups = torch.tensor([0, *(0 if to is None else 1 + to for to in moves)])[self.groups]

    def _grouped(self, logits: Tensor) -> Tensor:
        if torch.equal(self.groups, torch.arange(len(self.groups))):
            return logits
        members = nn.functional.one_hot(self.groups).float()
        return (logits.softmax(1) @ members).clamp(min=1e-30).log()
