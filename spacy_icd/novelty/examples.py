"""The known events that the detector is fitted on."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..components.bags.bag import Bag
from ..encoder.vectors import unit_vectors
from .constants import MAX_TEXTS, MIN_TEXTS_A_TYPE


class Known(NamedTuple):
    """One text with one of its types."""

    label: str
    bag: Bag
    # Which words are this type's trigger, and whether someone marked them.
    is_trigger: np.ndarray
    is_marked: bool


def texts_a_type(n_types: int) -> int:
    return max(MIN_TEXTS_A_TYPE, MAX_TEXTS // max(1, n_types))


def known_events(bags: Iterable[Bag]) -> list[Known]:
    """Where nobody marked a trigger, it is the word that best sets the type's texts apart."""
    by_type: dict[str, list[Bag]] = {}
    for bag in bags:
        for name in bag.types:
            by_type.setdefault(name, []).append(bag)
    if not by_type:
        return []
    limit = texts_a_type(len(by_type))
    by_type = {name: own[-limit:] for name, own in sorted(by_type.items())}
    means = torch.stack([text_vectors(own).mean(0) for own in by_type.values()])
    contrasts = means - means.mean(0) * (len(means) > 1)
    found = []
    for (name, own), contrast in zip(by_type.items(), contrasts, strict=True):
        for bag in own:
            is_trigger = bag.types[name].copy()
            if not (is_marked := bool(is_trigger.any())):
                is_trigger[((bag.vectors @ contrast).numpy() - bag.is_common).argmax()] = True
            found.append(Known(name, bag, is_trigger, is_marked))
    return found


def text_vectors(bags: Sequence[Bag]) -> Tensor:
    return unit_vectors(np.stack([bag.mean_code for bag in bags]))
