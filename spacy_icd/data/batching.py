"""Batches of bounded size."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any


def batch_by_length[Item](
    items: Iterable[Item], size: int, length: Callable[[Any], int] = len
) -> Iterator[list[Item]]:
    """Batches whose lengths add up to about `size`. Unlike spaCy's batcher, it keeps the order."""
    batch: list[Item] = []
    total = 0
    for item in items:
        batch.append(item)
        total += length(item) + 1
        if total >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
