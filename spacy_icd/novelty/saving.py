"""The detector as a state to save, whole or in the form that is shipped."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..components.bags.bag import Bag
from ..components.concealing import Concealer
from .eventness import Eventness
from .examples import Known, known_events
from .model import Fit

# A trigger that nobody marked is taken for one if another text's is at least this like it.
_RECURRING_COSINE = 0.6
_MAX_WORDS = 2_000


def publish(bags: Sequence[Bag], fit: Fit, conceal: Concealer) -> tuple[list[Bag], Fit]:
    """Each known event's trigger, and the fit with no other word standing out in it."""
    if not (known := known_events(bags)):
        return [], fit
    triggers = [_trigger(event, known, conceal) for event in known]
    words = [
        event.bag.vectors[torch.from_numpy(~event.is_trigger | (not is_open))]
        for event, (_, is_open) in zip(known, triggers, strict=True)
    ]
    means = torch.stack([vectors.mean(0) for vectors, _ in triggers])
    plain = torch.cat([*words, *(bag.vectors for bag in bags if not bag.types)])
    plain = plain[:: 1 + len(plain) // _MAX_WORDS]

    def hidden(tensor: Tensor, name: str = "") -> Tensor:
        if tensor.shape[-1:] != means.shape[1:]:
            is_transposed = tensor.ndim == 2 and len(tensor) == means.shape[1]
            return hidden(tensor.T).T if is_transposed else tensor
        if name == "examples" and len(tensor) == len(known):
            rows = zip(tensor, words, triggers, strict=True)
            return torch.cat([conceal(row[None], own, vectors) for row, own, (vectors, _) in rows])
        return conceal(torch.atleast_2d(tensor), plain, means).view_as(tensor)

    direction, background = hidden(fit.eventness.direction), hidden(fit.eventness.background)
    # Every word's eventness must stay as it was, so the mean is moved back along the direction.
    offset = fit.eventness.background @ fit.eventness.direction - background @ direction
    background = background + offset * direction / direction.square().sum().clamp(min=1e-9)
    eventness = fit.eventness._replace(direction=direction, background=background)
    stubs = [
        Bag.of_vectors(vectors, event.label)
        for event, (vectors, _) in zip(known, triggers, strict=True)
    ]
    return stubs, Fit(
        fit.labels, eventness, {name: hidden(own, name) for name, own in fit.state.items()}
    )


def _trigger(event: Known, known: Sequence[Known], conceal: Concealer) -> tuple[Tensor, bool]:
    """Its vectors as they may be shipped, and whether that is as they are."""
    vectors = event.bag.vectors[torch.from_numpy(event.is_trigger)]
    others = (own for own in known if own.label == event.label and own.bag is not event.bag)
    if event.is_marked or any(
        (own.bag.vectors[torch.from_numpy(own.is_trigger)] @ vectors.T).max() >= _RECURRING_COSINE
        for own in others
    ):
        return vectors, True
    return conceal(vectors, event.bag.vectors, vectors[:0]), False


def to_state(bags: Sequence[Bag], fit: Fit) -> dict[str, Any]:
    def joined(arrays: list[np.ndarray]) -> np.ndarray | None:
        return np.concatenate(arrays) if arrays else None

    return {
        "bags": [
            [
                bag.text,
                len(bag.codes),
                {name: np.flatnonzero(own).tolist() for name, own in bag.types.items()},
            ]
            for bag in bags
        ],
        "codes": joined([bag.codes for bag in bags]),
        "is_common": joined([bag.is_common for bag in bags]),
        "mean_codes": joined([bag.mean_code[None] for bag in bags]),
        "fit": {
            "labels": fit.labels,
            "eventness": {name: tensor.numpy() for name, tensor in fit.eventness._asdict().items()},
            "state": {name: tensor.numpy() for name, tensor in fit.state.items()},
        },
    }


def from_state(state: Mapping[str, Any]) -> tuple[list[Bag], Fit | None]:
    bags, first = [], 0
    for number, (text, size, types) in enumerate(state["bags"]):
        codes, is_common = (state[name][first : first + size] for name in ("codes", "is_common"))
        marked = {name: np.isin(np.arange(size), words) for name, words in types.items()}
        bags.append(Bag(text, codes, is_common, state["mean_codes"][number], marked, {}))
        first += size
    if not (fit := state["fit"]):
        return bags, None
    eventness, tensors = (
        {name: torch.tensor(own) for name, own in fit[part].items()}
        for part in ("eventness", "state")
    )
    return bags, Fit(fit["labels"], Eventness(**eventness), tensors)
