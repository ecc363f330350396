"""From each sentence's familiarity and eventness to its score and verdict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.special import expit

from ..text.results import Novelty
from .eventness import Probe
from .scorers import KNOWN_FROM, NOVEL_UP_TO

# The sentences around a known event mostly go on about it, this far on either side.
CONTEXT = 8
# How quickly the score follows familiarity, and eventness.
_FAMILIARITY_SCALE, _EVENTNESS_SCALE = 4.0, 0.04
# Eventness is the weaker sign: only this far below its bar does a score fall, to this share.
_LEEWAY, _EVENTLESS_SHARE = 0.15, 0.55
# A second event beside a known one scores about as the least novel sentence on its own.
_EXTRA_SCORE = 0.45


class Signs(NamedTuple):
    """Of one sentence."""

    familiarity: float
    label: str | None
    eventness: float
    # The highest eventness of a word that no known trigger explains.
    unexplained: float


def verdicts(sentences: Sequence[Signs], probe: Probe) -> list[Novelty]:
    """For the sentences of one text."""
    if not sentences:
        return []
    familiarities = np.array([one.familiarity for one in sentences])
    around = maximum_filter1d(familiarities, 2 * CONTEXT + 1, mode="nearest").tolist()
    bars, best = (float(probe.event_bar), float(probe.extra_bar)), familiarities.max()
    return [_verdict(one, near, best, *bars) for one, near in zip(sentences, around, strict=True)]


def _verdict(signs: Signs, near: float, best: float, event_bar: float, extra_bar: float) -> Novelty:
    def strangeness(familiarity: float) -> float:
        return float(expit(-familiarity / _FAMILIARITY_SCALE))

    is_near_known = near > NOVEL_UP_TO
    if is_near_known and signs.unexplained >= extra_bar:
        return Novelty(max(strangeness(near), _EXTRA_SCORE), "novel", None)
    if signs.familiarity >= KNOWN_FROM and signs.label:
        return Novelty(strangeness(near), "known", signs.label)
    if signs.familiarity > NOVEL_UP_TO:
        return Novelty(
            strangeness(near) * (1 if signs.familiarity == near else 0.99), "deferred", None
        )
    has_event = float(expit((signs.eventness - event_bar + _LEEWAY) / _EVENTNESS_SCALE))
    share = 0.99 * (_EVENTLESS_SHARE + (1 - _EVENTLESS_SHARE) * has_event)
    if signs.eventness < event_bar:
        return Novelty(strangeness(best) * share, "no_event", None)
    return Novelty(strangeness(near) * share, "deferred" if is_near_known else "novel", None)
