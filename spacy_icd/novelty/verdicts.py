"""From each sentence's familiarity and eventness to its score and verdict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.special import expit

from ..text.results import Novelty
from . import constants
from .eventness import Eventness


class Signs(NamedTuple):
    """Of one sentence."""

    familiarity: float
    label: str | None  # Only if it is beyond doubt.
    eventness: float
    # The highest eventness of a word that no known trigger explains.
    unexplained: float
    # Whether its best suggestion is too weak to vouch for an event by itself.
    is_weak: bool = False


NO_WORD = Signs(-10.0, None, -10.0, -10.0)


def verdicts(sentences: Sequence[Signs], eventness: Eventness) -> list[Novelty]:
    """For the sentences of one text."""
    if not sentences:
        return []
    familiarities = np.array([signs.familiarity for signs in sentences])
    around = maximum_filter1d(familiarities, 2 * constants.CONTEXT + 1, mode="nearest").tolist()
    thresholds = float(eventness.threshold), float(eventness.second_threshold)
    return [
        _verdict(signs, near, familiarities.max(), *thresholds)
        for signs, near in zip(sentences, around, strict=True)
    ]


def text_verdicts(sentences: Sequence[Signs], eventness: Eventness) -> list[Novelty]:
    """For sentences that all have their text's familiarity, as the paper's scorer gives it."""

    def verdict(signs: Signs) -> str:
        if signs.label:
            return "known"
        if signs.familiarity > constants.NOVEL_UP_TO:
            return "deferred"
        return "novel" if has_event else "no_event"

    has_event = any(signs.eventness >= eventness.threshold for signs in sentences)
    return [
        Novelty(0.0, "no_event", None)
        if signs is NO_WORD
        else Novelty(_strangeness(signs.familiarity), verdict(signs), signs.label)
        for signs in sentences
    ]


def _verdict(signs: Signs, near: float, best: float, threshold: float, second: float) -> Novelty:
    """`near` and `best` are the highest familiarity around the sentence, and in its whole text."""
    is_near_known = near > constants.NOVEL_UP_TO
    if is_near_known and signs.unexplained >= second:
        return Novelty(max(_strangeness(near), constants.SECOND_EVENT_SCORE), "novel", None)
    if signs.label:
        return Novelty(_strangeness(near), "known", signs.label)
    if signs.familiarity > constants.NOVEL_UP_TO:
        # The most familiar sentence speaks for its neighbours, so theirs is the lower score.
        share = 1 if signs.familiarity == near else 0.99
        is_eventless = signs.is_weak and signs.eventness < threshold
        return Novelty(_strangeness(near) * share, "no_event" if is_eventless else "deferred", None)
    excess = (signs.eventness - threshold + constants.LEEWAY) / constants.EVENTNESS_SCALE
    share = 0.99 * float(np.interp(expit(excess), [0, 1], [constants.EVENTLESS_SHARE, 1]))
    if signs.eventness < threshold:
        return Novelty(_strangeness(best) * share, "no_event", None)
    return Novelty(_strangeness(near) * share, "deferred" if is_near_known else "novel", None)


def _strangeness(familiarity: float) -> float:
    return float(expit(-familiarity / constants.FAMILIARITY_SCALE))
