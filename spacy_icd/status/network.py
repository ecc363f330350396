"""A small recurrent network that reads the words around a trigger."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, pad

from ..data.records import STATUSES

# The words that are read before and after the trigger.
BEFORE, AFTER = 40, 24
EMBEDDING, HIDDEN = 64, 64
DROPOUT = 0.2


class Mention(NamedTuple):
    """A trigger among the words around it."""

    # [words, features]
    features: Tensor
    # [words, width]: unit vectors from the encoder, if it is the one that the network knows.
    states: Tensor | None
    trigger: range

    @classmethod
    def cut(cls, features: Tensor, states: Tensor | None, trigger: range) -> Mention:
        """From a whole sentence's features and states."""
        if not trigger:
            # A span of white space or markup has no word, and so nothing that could negate it.
            return cls(features.new_zeros(1, features.shape[1]), None, range(1))
        first = max(0, trigger.start - BEFORE)
        window = slice(first, trigger.stop + AFTER)
        inside = range(trigger.start - first, trigger.stop - first)
        return cls(features[window], None if states is None else states[window], inside)


class StatusNetwork(nn.Module):
    """It was trained both with and without the encoder's states, so it serves any encoder."""

    def __init__(self, n_features: int, width: int) -> None:
        super().__init__()
        self.features = nn.EmbeddingBag(1 + n_features, EMBEDDING, mode="sum", padding_idx=0)
        # Before, in or after the trigger.
        self.sides = nn.Embedding(3, EMBEDDING)
        self.states = nn.Linear(width, EMBEDDING)
        self.lower = nn.LSTM(EMBEDDING, HIDDEN, batch_first=True, bidirectional=True)
        self.upper = nn.LSTM(2 * HIDDEN, HIDDEN, batch_first=True, bidirectional=True)
        self.output = nn.Linear(2 * HIDDEN, len(STATUSES))
        nn.init.normal_(self.features.weight[1:], std=0.3)

    def forward(self, mentions: Sequence[Mention]) -> tuple[Tensor, Tensor]:
        """The logits of each mention, and its context. They are a group from `alike`.

        The context is what the lower layer has read on reaching the trigger from either side.
        """
        features = torch.stack([mention.features for mention in mentions])
        edges = torch.tensor([(own.trigger.start, own.trigger.stop) for own in mentions])
        sides = (torch.arange(features.shape[1])[:, None] >= edges[:, None]).sum(2)
        words = self.features(features.flatten(0, 1)).unflatten(0, sides.shape) + self.sides(sides)
        if states := [mention.states for mention in mentions if mention.states is not None]:
            stacked = torch.stack(states).float()
            words = words + self.states(stacked * stacked.shape[2] ** 0.5)
        lower = self.lower(dropout(words, DROPOUT, self.training))[0]
        upper = self.upper(dropout(lower, DROPOUT, self.training))[0] + lower
        inside = (sides == 1)[..., None]
        trigger = (upper * inside).sum(1) / inside.sum(1)
        rows, framed = torch.arange(len(mentions)), pad(lower, (0, 0, 1, 1))
        context = [framed[rows, edges[:, 0], :HIDDEN], framed[rows, edges[:, 1] + 1, HIDDEN:]]
        return self.output(trigger), torch.cat(context, 1)

    @torch.no_grad()
    def read(self, mentions: Sequence[Mention]) -> tuple[Tensor, Tensor]:
        """As `forward`, for mentions of any lengths. Unpadded, none depends on its batch."""
        logits = torch.empty(len(mentions), len(STATUSES))
        contexts = torch.empty(len(mentions), 2 * HIDDEN)
        for rows in alike(mentions):
            logits[rows], contexts[rows] = self([mentions[row] for row in rows])
        return logits, contexts


def alike(mentions: Sequence[Mention]) -> list[list[int]]:
    """The rows of the mentions that have as many words, and all or none of which have states."""
    groups: dict[tuple[int, bool], list[int]] = {}
    for row, mention in enumerate(mentions):
        groups.setdefault((len(mention.features), mention.states is None), []).append(row)
    return list(groups.values())
