"""One narrow transformer layer on the encoder's vectors, and a logit for each span and output."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad, scaled_dot_product_attention

from ..candidates import Shape, Spans
from ..constants import (
    ADAPTER_WIDTH,
    ATTENTION_SLOPES,
    HIDDEN_DROPOUT,
    INPUT_DROPOUT,
    SPAN_WIDTH,
    WORD_DROPOUT,
)
from ..rescoring.mentions import Tokens

_LENGTHS = 6
# A head looks mostly one way: a word on its other side loses this much of its logit.
_WRONG_SIDE = 4.0
_RARE_LOGIT = -3.0


def views_of(states: Tensor, tokens: Tokens | None) -> list[Tensor]:
    """The tokens' vectors from the mixed layers and, if it is read, from the sense layer."""
    return [states, tokens.senses] if tokens else [states]


class Inputs(NamedTuple):
    """Some sentences without their white space and markup, numbered straight through."""

    vectors: Tensor  # [words, views * width]
    sizes: list[int]
    spans: Spans

    @classmethod
    def of(cls, views: list[Tensor], sizes: Sequence[int], spans: Spans) -> Inputs:
        """`sizes` has the number of tokens in each sentence."""
        is_word = views[0].any(1)
        numbers = np.append(0, is_word.cumsum(0).numpy())
        return cls(
            torch.cat(views, 1)[is_word] * views[0].shape[1] ** 0.5,
            np.diff(numbers[np.cumsum([0, *sizes])]).tolist(),
            spans._replace(starts=numbers[spans.starts], ends=numbers[spans.ends]),
        )

    @classmethod
    def join(cls, parts: Sequence[Inputs]) -> Inputs:
        return cls(
            torch.cat([part.vectors.float() for part in parts]),
            [size for part in parts for size in part.sizes],
            Spans.join([part.spans for part in parts], [len(part.vectors) for part in parts]),
        )


class Network(nn.Module):
    def __init__(self, n_inputs: int, n_outputs: int) -> None:
        super().__init__()
        width = ADAPTER_WIDTH
        self.projection = nn.Linear(n_inputs, width)
        self.neighbours = nn.Linear(3 * width, width)
        self.attention = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.attended = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        # A span is the sum of its edges, so the large products are per word and not per span.
        self.norm, self.edges = nn.LayerNorm(width), nn.Linear(width, 2 * SPAN_WIDTH)
        self.forms = nn.Parameter(torch.zeros(len(Shape) * _LENGTHS, SPAN_WIDTH))
        # All outputs share this one, which lets a rare type learn from the common ones.
        self.any_type, self.types = nn.Linear(SPAN_WIDTH, 1), nn.Linear(SPAN_WIDTH, n_outputs)
        for layer in (self.any_type, self.types):
            nn.init.constant_(layer.bias, _RARE_LOGIT)
        self.eval()

    def forward(self, inputs: Inputs) -> Tensor:
        """[spans, outputs]. Sentences aren't padded, and none affects another."""
        vectors, sizes, (starts, ends, shapes) = inputs
        vectors = self._dropped(vectors, INPUT_DROPOUT, 1, vectors.shape[1])
        words = self._dropped(self.projection(vectors), WORD_DROPOUT, len(vectors), 1)
        words = self._dropped(words, HIDDEN_DROPOUT, *words.shape)
        words = words + gelu(self.neighbours(_with_neighbours(words, sizes)))
        words = words + self.attended(_attend(self.attention(words), sizes))
        words = self.norm(words + self.feed_forward(words))
        as_first, as_last = self.edges(self._dropped(words, HIDDEN_DROPOUT, *words.shape)).chunk(
            2, 1
        )

        forms = shapes * _LENGTHS + (ends - starts).clip(1, _LENGTHS) - 1
        parts = zip((as_first, as_last, self.forms), (starts, ends - 1, forms), strict=True)
        first, last, form = (
            table.index_select(0, torch.from_numpy(rows.clip(0, len(table) - 1)))
            for table, rows in parts
        )
        features = (first + last + form).relu()
        return self.types(features) + self.any_type(features)

    @torch.no_grad()
    def with_outputs(self, sources: Sequence[int | None]) -> Network:
        """A copy with an output for each source: the old one of that number, or a new one."""
        network = copy.deepcopy(self)
        network.types = nn.Linear(SPAN_WIDTH, len(sources))
        network.types.weight.zero_()
        network.types.bias.fill_(_RARE_LOGIT)
        for new, old in enumerate(sources):
            if old is not None:
                network.types.weight[new] = self.types.weight[old]
                network.types.bias[new] = self.types.bias[old]
        return network

    def _dropped(self, values: Tensor, rate: float, *shape: int) -> Tensor:
        return values * ((torch.rand(shape) > rate) / (1 - rate)) if self.training else values


def _with_neighbours(words: Tensor, sizes: Sequence[int]) -> Tensor:
    sentences = pad(
        torch.arange(len(sizes)).repeat_interleave(torch.tensor(sizes)), (1, 1), value=-1
    )
    is_joined, padded = (sentences[1:] == sentences[:-1])[:, None], pad(words, (0, 0, 1, 1))
    return torch.cat([padded[:-2] * is_joined[:-1], words, padded[2:] * is_joined[1:]], 1)


def _attend(projected: Tensor, sizes: Sequence[int]) -> Tensor:
    """Within each sentence. For each slope, one head looks back and one ahead."""
    places = torch.arange(max(sizes))
    offsets = places - places[:, None]
    bias = torch.stack(
        [
            -slope * offsets.abs() - _WRONG_SIDE * is_wrong
            for slope in ATTENTION_SLOPES
            for is_wrong in (offsets > 0, offsets < 0)
        ]
    )
    heads = projected.unflatten(1, (3, 1, len(bias), -1)).permute(1, 2, 3, 0, 4)
    attended = [
        scaled_dot_product_attention(queries, keys, values, bias[:, :size, :size])
        for (queries, keys, values), size in zip(heads.split(list(sizes), 3), sizes, strict=True)
        if size
    ]
    return torch.cat(attended, 2)[0].transpose(0, 1).flatten(1)
