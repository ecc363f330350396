"""Directions stored in a byte for each dimension."""

import numpy as np
import torch
from torch import Tensor


def quantize(vectors: Tensor) -> np.ndarray:
    largest = vectors.abs().amax(1, keepdim=True).clamp(min=1e-6)
    return (vectors / largest * 127).round().to(torch.int8).numpy()


def unit_vectors(codes: np.ndarray) -> Tensor:
    vectors = torch.from_numpy(codes.astype(np.float32))
    return vectors.mul_(1 / torch.linalg.vector_norm(vectors, dim=1, keepdim=True).clamp(min=1))
