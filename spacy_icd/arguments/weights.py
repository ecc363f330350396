"""The shipped weights, which `weights/arguments` in the repository rebuilds."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file
from torch import Tensor

from ..encoder.component import Encoder
from .network import Network

FOLDER = Path(__file__).parent
NETWORK = "network."


class Weights:
    """Nothing in them belongs to an event type. Besides the network's, `arrays` has:

    - `encoder_means`: the mean of each layer that the encoder reads, by which it is recognised.
    - `layer`, `moments`: the sense layer's number, and its mean and spread on ordinary text.
    - `centre`, `directions`: the mean of the words' vectors, and their principal directions.
    - `head_mean`, `head_directions`: the same of the heads that the network was trained with.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays = dict(arrays)
        self._tensors = {name: torch.tensor(array).float() for name, array in arrays.items()}

    def __getitem__(self, name: str) -> Tensor:
        return self._tensors[name]

    @property
    def sense(self) -> tuple[int, Tensor]:
        return int(self["layer"]), self["moments"]

    @cached_property
    def network(self) -> Network:
        own = (name for name in self.arrays if name.startswith(NETWORK))
        with torch.device("meta"):
            network = Network(self["moments"].shape[1])
        network.load_state_dict({n.removeprefix(NETWORK): self[n] for n in own}, assign=True)
        return network.eval().requires_grad_(False)

    def suit(self, encoder: Encoder) -> bool:
        """Whether they were trained for this encoder, as it is read, under whatever name."""
        return encoder.is_frozen_as(self["encoder_means"], int(self["layer"]))


def find_weights(encoder: Encoder, folder: Path = FOLDER) -> Weights | None:
    file = folder / f"{encoder.lang}.safetensors"
    weights = Weights(load_file(file)) if file.is_file() else None
    return weights if weights and weights.suit(encoder) else None
