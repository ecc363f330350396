"""Keep each type's detector the fit of its lessons, with as little work as a change allows."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from .detector import Detector, fit_detector, fit_draft
from .lessons import Lesson, Role, Texts, concatenate, evidence, select
from .screening import Misses, screen

MAX_OWN_TEXTS = 200


def own_texts(label: str, texts: Texts) -> tuple[int, ...]:
    """The texts that the type's draft is fitted on."""

    def has_trigger(versions: Sequence[Lesson]) -> bool:
        if len(versions) == 1:
            return versions[0].marks(label)
        return any((rows["role"] == Role.MARKED).any() for rows in evidence(versions, label))

    return tuple(islice((key for key in texts if has_trigger(texts[key])), MAX_OWN_TEXTS))


def fit_types(
    own: Mapping[str, tuple[int, ...]],
    texts: Texts,
    names: Mapping[str, np.ndarray],
    earlier: Mapping[str, Detector],
) -> dict[str, Detector]:
    """New detectors for the types that have any own texts."""
    drafts = {}
    for label, keys in own.items():
        if keys:
            parts = [rows for key in keys for rows in evidence(texts[key], label)]
            rows = concatenate([names[label], *parts])
            drafts[label] = fit_draft(rows, len(keys) == MAX_OWN_TEXTS, earlier.get(label))
    misses = screen(drafts, texts, {label: set(keys) for label, keys in own.items()})
    return {
        label: fit_detector(own[label], draft, misses[label], earlier.get(label))
        for label, draft in drafts.items()
    }


def revise_types(
    detectors: Mapping[str, Detector], changes: Texts, texts: Texts
) -> dict[str, Detector]:
    """Follow changes to texts that aren't the types' own, which leave their drafts as they are."""
    drafts = {label: one.draft for label, one in detectors.items()}
    added = screen(drafts, changes, dict.fromkeys(drafts, ()))
    changed = np.array(list(changes), np.int64)
    places = {key: place for place, key in enumerate(texts)}

    def updated(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        is_stale = np.isin(old["text"], changed)
        if not len(new) and not is_stale.any():
            return old
        rows = concatenate([select(old, ~is_stale), new])
        order = np.argsort([places[key] for key in rows["text"].tolist()], kind="stable")
        return select(rows, order)

    revised = dict(detectors)
    for label, one in detectors.items():
        misses = Misses(*map(updated, one.misses, added[label], strict=False))
        if misses.hard is not one.misses.hard or misses.faint is not one.misses.faint:
            revised[label] = fit_detector(one.own_texts, one.draft, misses, one)
    return revised
