"""Spans as rows of a NumPy array: a vector in bytes, and what a fit has to know about it."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache

import numpy as np
import torch
from torch import Tensor

from ...encoder.vectors import quantize, unit_vectors
from ...storage.checksums import digest


class Role(IntEnum):
    """What a span is to one type."""

    UNKNOWN = 0
    UNMARKED = 1
    NEAR = 2  # Overlaps a trigger of the type.
    OTHER_TYPE = 3
    REJECTED = 4
    MARKED = 5
    NAME = 6  # The type's own name, as a free example.
    DEFINED = 7  # Part of a definition's expansion. Examples leave its weight as it is.


@cache
def row_type(width: int) -> np.dtype:
    return np.dtype(
        [
            # Hashes. A row that may be shipped has 0 for its text.
            ("text", "i8"),
            ("span", "i8"),
            ("word", "i8"),
            # Later examples have greater numbers.
            ("order", "i8"),
            ("shape", "u1"),
            ("role", "u1"),
            # Whether its text's marks were a choice among the known types.
            ("chosen", "?"),
            # Whether it lies within a marked trigger, of any type.
            ("in_trigger", "?"),
            # Its weight in a detector whose examples the store doesn't have; otherwise 0.
            ("inherited", "f4"),
            # What is added to its weight when margins are only bounded. See `publishing`.
            ("bound_shift", "f4"),
            # 1, except for a mean of several spans.
            ("length", "f4"),
            ("vector", "i1", width),
        ]
    )


def make_rows(vectors: Tensor, role: Role = Role.UNKNOWN) -> np.ndarray:
    rows = np.zeros(len(vectors), row_type(vectors.shape[1]))
    rows["vector"], rows["length"], rows["role"] = quantize(vectors), 1, role
    return rows


def make_name(words: str, vector: Tensor) -> np.ndarray:
    row = make_rows(vector[None], Role.NAME)
    row["span"] = row["word"] = digest("name", words)
    return row


def vectors_of(rows: np.ndarray) -> Tensor:
    return unit_vectors(rows["vector"]).mul_(torch.from_numpy(rows["length"].copy())[:, None])


def concatenate(parts: Sequence[np.ndarray]) -> np.ndarray:
    """As NumPy's own, but several times faster for rows that have fields."""
    raw = f"V{parts[0].dtype.itemsize}"
    return np.concatenate([part.view(raw) for part in parts]).view(parts[0].dtype)


def select(rows: np.ndarray, which: np.ndarray) -> np.ndarray:
    return rows.view(f"V{rows.dtype.itemsize}")[which].view(rows.dtype)
