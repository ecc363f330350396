"""One vector for each range of tokens."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


def members(starts: np.ndarray, ends: np.ndarray) -> tuple[Tensor, Tensor]:
    """Every pair of a range and one of its tokens, as two arrays."""
    lengths = ends - starts
    owners = np.repeat(np.arange(len(lengths)), lengths)
    tokens = np.arange(len(owners)) + (ends - np.cumsum(lengths))[owners]
    return torch.from_numpy(owners), torch.from_numpy(tokens)


class Pooling:
    """Sums token rows over ranges, scaled so that the ranges' own vectors have unit length."""

    def __init__(self, starts: np.ndarray, ends: np.ndarray, states: Tensor) -> None:
        owners, self._tokens = members(starts, ends)
        self._firsts = torch.searchsorted(owners, torch.arange(len(starts)))
        self.sums = embedding_bag(self._tokens, states, self._firsts, mode="sum")
        scales = 1 / self.sums.norm(dim=1).clamp(min=1e-6)
        self._weights = scales[owners]
        self.vectors = self.sums * scales[:, None]

    def __call__(self, by_token: Tensor) -> Tensor:
        return embedding_bag(
            self._tokens, by_token, self._firsts, mode="sum", per_sample_weights=self._weights
        )
