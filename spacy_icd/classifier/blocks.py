"""A copy of one of the encoder's layers, in which some tokens can read without being read."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu

_LINEARS = ("query", "key", "value", "output", "up", "down")
_NORMS = ("first_norm", "second_norm")


class Memory(NamedTuple):
    """What can be attended to."""

    keys: Tensor  # [windows, heads, tokens, width of a head]
    values: Tensor
    bias: Tensor  # [windows, 1, 1, tokens]: 0, or minus infinity for padding.


class Block(nn.Module):
    """A layer of the BERT family: attention, then a feed-forward network, each normalised after."""

    def __init__(self, width: int, inner: int, n_heads: int, epsilon: float) -> None:
        super().__init__()
        self.n_heads = n_heads
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))
        self.up, self.down = nn.Linear(width, inner), nn.Linear(inner, width)
        self.first_norm, self.second_norm = (nn.LayerNorm(width, epsilon) for _ in _NORMS)

    @classmethod
    def copy_of(cls, layer: nn.Module, n_heads: int) -> Block:
        """Raises ValueError for a layer with other parts."""
        linears = [part for part in layer.modules() if isinstance(part, nn.Linear)]
        norms = [part for part in layer.modules() if isinstance(part, nn.LayerNorm)]
        parts = dict(zip(_LINEARS + _NORMS, linears + norms, strict=True))
        width, inner = linears[-1].weight.shape
        with torch.device("meta"):
            block = cls(width, inner, n_heads, norms[0].eps)
        weights = {
            f"{name}.{kind}": weight.clone()
            for name, part in parts.items()
            for kind, weight in part.state_dict().items()
        }
        block.load_state_dict(weights, assign=True)
        return block

    def memory(self, states: Tensor, bias: Tensor) -> Memory:
        return Memory(self._split(self.key(states)), self._split(self.value(states)), bias)

    def forward(
        self, states: Tensor, memory: Memory, apart: bool, drop: float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """The next states, and their attention to the memory, [windows, states, tokens].

        Tokens that are `apart` aren't in the memory, and attend to it and to themselves.
        """
        queries = self._split(self.query(states))
        queries = queries * queries.shape[-1] ** -0.5
        scores = queries @ memory.keys.mT + memory.bias
        if apart:
            own = self.memory(states, memory.bias)
            scores = torch.cat([scores, (queries * own.keys).sum(-1, keepdim=True)], -1)
            attention, to_self = scores.softmax(-1).tensor_split([-1], -1)
            read = attention @ memory.values + to_self * own.values
        else:
            attention = scores.softmax(-1)
            read = attention @ memory.values
        read = self.output(read.transpose(1, 2).flatten(2))
        states = self.first_norm(states + dropout(read, drop))
        states = self.second_norm(states + dropout(self.down(gelu(self.up(states))), drop))
        return states, attention.detach().mean(1)

    def _split(self, states: Tensor) -> Tensor:
        return states.unflatten(-1, (self.n_heads, -1)).transpose(1, 2)
