"""The pretrained network, which describes each word as seen from a trigger. It knows no type."""

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from .words import N_SHAPES

WIDTH = 256
_PAIR_WIDTH, _DEPTH = 64, 2
_STEPS = torch.tensor([1, 2, 3, 4, 6, 9, 13, 20, 30, 45])
N_PLACES = 2 * len(_STEPS) + 1


def places(length: int, first: int, stop: int) -> Tensor:
    """Each word's side of the trigger and rough distance from it, as a number under N_PLACES."""
    words = torch.arange(length)
    distances = words - words.clamp(first, stop - 1)
    return len(_STEPS) + distances.sign() * torch.bucketize(distances.abs(), _STEPS, right=True)


class Network(nn.Module):
    """Bidirectional LSTM layers on the encoder's frozen vectors."""

    def __init__(self, vector_width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = dropout
        self.words = nn.Linear(2 * vector_width, WIDTH + 2 * _PAIR_WIDTH)
        self.shapes = nn.Linear(N_SHAPES, WIDTH)
        self.places = nn.Embedding(N_PLACES, WIDTH)
        self.pairs = nn.Linear(2 * _PAIR_WIDTH, WIDTH)
        self.layers = nn.ModuleList(
            nn.LSTM(WIDTH, WIDTH // 2, batch_first=True, bidirectional=True) for _ in range(_DEPTH)
        )
        self.norm = nn.LayerNorm(WIDTH)
        nn.init.normal_(self.places.weight, std=0.5)

    def project(self, vectors: Tensor) -> Tensor:
        """Each word's two unit vectors, side by side, as the input of `forward`."""
        return self.words(vectors) * (vectors.shape[-1] / 2) ** 0.5

    def forward(
        self, projected: Tensor, shapes: Tensor, places: Tensor, lengths: Tensor | None = None
    ) -> Tensor:
        """All are [events, words, ...]. Without `lengths`, padding is read as words."""
        words, keys, queries = self._drop(projected).split([WIDTH, *[_PAIR_WIDTH] * 2], 2)
        is_trigger = (places == len(_STEPS))[..., None]
        trigger = (queries * is_trigger).sum(1, keepdim=True) / is_trigger.sum(1, keepdim=True)
        pairs = self.pairs(torch.cat([keys * trigger, gelu(keys + trigger)], 2))
        states = self.norm(words + self.shapes(shapes) + self.places(places) + pairs)
        for number, layer in enumerate(self.layers):
            if lengths is None:
                output = layer(states)[0]
            else:
                packed = pack_padded_sequence(states, lengths, True, enforce_sorted=False)
                output = pad_packed_sequence(layer(packed)[0], True)[0]
            states = self._drop(output + states * bool(number))
        return states

    def _drop(self, states: Tensor) -> Tensor:
        """The same dimensions for all of an event's words, which is also the fastest way."""
        return states * dropout(torch.ones_like(states[:, :1]), self.dropout, self.training)
