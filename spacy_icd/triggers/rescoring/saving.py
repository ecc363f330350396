"""A rescorer as a state to save. With its own copy of the weights, an upgrade changes nothing."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .mentions import Profile, Taught
from .rescorer import Rescorer
from .weights import Weights


def public_state(rescorer: Rescorer) -> dict[str, Any]:
    taught = {label: _anonymous(own.taught)._asdict() for label, own in rescorer.profiles.items()}
    return {"weights": rescorer.weights.to_arrays(), "taught": taught}


def from_public_state(state: Mapping[str, Any]) -> Rescorer:
    profiles = {label: Profile(Taught(**fields)) for label, fields in state["taught"].items()}
    return Rescorer(Weights.from_arrays(state["weights"]), profiles)


def private_state(rescorer: Rescorer) -> dict[str, Any]:
    """Only what ties the triggers to their texts."""
    return {
        label: {"text": own.taught.text, "is_inherited": own.taught.is_inherited}
        for label, own in rescorer.profiles.items()
    }


def with_private_state(public: Rescorer, state: Mapping[str, Any]) -> Rescorer:
    profiles = {
        label: Profile(own.taught._replace(**state[label]))
        for label, own in public.profiles.items()
    }
    return replace(public, profiles=profiles)


def _anonymous(taught: Taught) -> Taught:
    numbers = {text: number for number, text in enumerate(dict.fromkeys(taught.text.tolist()))}
    texts = np.array([numbers[text] for text in taught.text.tolist()])
    return taught._replace(text=texts, is_inherited=np.ones(len(texts), bool))
