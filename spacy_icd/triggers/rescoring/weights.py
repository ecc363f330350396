"""The shipped weights, which `weights/rescoring` in the repository rebuilds."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.numpy import load_file
from torch import Tensor

from ...encoder.component import Encoder

FOLDER = Path(__file__).parent


class Weights(NamedTuple):
    """Nothing in them belongs to a word or to an event type."""

    # The mean of each layer that the encoder reads, by which it is recognised.
    encoder_means: Tensor
    # The sense layer's number, and its mean and spread on ordinary text.
    layer: Tensor
    moments: Tensor
    # [width, topics]: the directions in which ordinary sentences differ most.
    topics: Tensor
    # [width]: how much a vector is like the triggers of any type.
    triggerness: Tensor
    # [5 * width]: how much a span is like a whole phrase, by the words in it and around it.
    edges: Tensor
    # [3, 3]: how alike the triggers of a broad type are, of a narrow one and of the narrowest.
    usual_likeness: Tensor
    # The coefficients of three linear models.
    boundary: Tensor
    event: Tensor
    sense: Tensor

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Weights:
        return cls(**{name: torch.tensor(array) for name, array in arrays.items()})

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.contiguous().numpy() for name, tensor in self._asdict().items()}

    def suit(self, encoder: Encoder) -> bool:
        """Whether they were trained for this encoder, as it is read, under whatever name."""
        return encoder.is_frozen_as(self.encoder_means, int(self.layer))


def find_weights(encoder: Encoder, folder: Path = FOLDER) -> Weights | None:
    file = folder / f"{encoder.lang}.safetensors"
    weights = Weights.from_arrays(load_file(file)) if file.is_file() else None
    return weights if weights and weights.suit(encoder) else None
