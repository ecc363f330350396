"""The shipped weights, which `weights/status` in the repository rebuilds."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file
from torch import Tensor

from ..encoder.component import Encoder
from .network import StatusNetwork
from .words import Lexicon, Sentence

FOLDER = Path(__file__).parent
_NETWORK = "network."


@dataclass(frozen=True, eq=False)
class Weights:
    """A pipeline saves them whole, so that a later release doesn't change its results."""

    arrays: Mapping[str, np.ndarray]

    @classmethod
    def shipped(cls, lang: str) -> Weights | None:
        file = FOLDER / f"{lang}.safetensors"
        return cls(load_file(file)) if file.is_file() else None

    @classmethod
    def of(cls, network: StatusNetwork, lexicon: Lexicon, **tensors: Tensor) -> Weights:
        tensors |= {_NETWORK + name: own.half() for name, own in network.state_dict().items()}
        arrays = {name: tensor.contiguous().numpy() for name, tensor in tensors.items()}
        text = json.dumps([lexicon.cues, lexicon.features], ensure_ascii=False)
        return cls(arrays | {"lexicon": np.frombuffer(text.encode(), np.uint8)})

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(*json.loads(self.arrays["lexicon"].tobytes()))

    @cached_property
    def network(self) -> StatusNetwork:
        names = [name for name in self.arrays if name.startswith(_NETWORK)]
        state = {name.removeprefix(_NETWORK): self[name] for name in names}
        with torch.device("meta"):
            network = StatusNetwork(len(self.lexicon.features), self["moments"].shape[1])
        network.load_state_dict(state, assign=True)
        return network.eval().requires_grad_(False)

    def __getitem__(self, name: str) -> Tensor:
        return torch.tensor(self.arrays[name], dtype=torch.float32)

    @property
    def layer(self) -> int:
        """The layer of the encoder that the network reads."""
        return int(self["layer"])

    def suit(self, encoder: Encoder) -> bool:
        """Whether they were trained on this encoder's states, under whatever name."""
        return encoder.is_frozen_as(self["encoder_means"], self.layer)


def word_states(
    encoder: Encoder, sentences: Sequence[Sentence], layer: int, moments: Tensor
) -> list[Tensor]:
    spans = [sentence.span for sentence in sentences]
    tokens = encoder.encode_senses(spans, layer, moments).split(list(map(len, spans)))
    return [sentence.pool(own) for sentence, own in zip(sentences, tokens, strict=True)]
