"""One type's detector, fitted in two stages so that most teaching leaves it untouched.

The first stage is fitted on the type's own texts. Rows of other texts join only if it gets them
wrong, and the final weights are fitted on those and the first stage's rows.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..constants import (
    CORRECTION_SLACK,
    DEFINITION_EXAMPLES,
    MANY_WEAK_ROWS,
    MAX_OTHER_ROWS,
    SLACKS,
)
from . import svm
from .calibration import HeldOut
from .expansions import Expansion, priors_of
from .rows import Role, concatenate, select, vectors_of
from .screening import Misses


class Inherited(NamedTuple):
    """A detector whose examples the store doesn't have. Further examples start from it."""

    rows: np.ndarray
    held_out: HeldOut

    @classmethod
    def of(cls, expansion: Expansion, held_out: HeldOut) -> Inherited:
        rows = expansion.support.rows.copy()
        rows["inherited"] = expansion.support.weights.numpy()
        return cls(rows, held_out)

    @classmethod
    def merged(cls, parts: Sequence[Inherited]) -> Inherited:
        """Each part's expansion is near 0 at the others' triggers, so their sum finds them all."""
        held_out = max((part.held_out for part in parts), key=lambda own: own.n_triggers)
        n_triggers = sum(part.held_out.n_triggers for part in parts)
        rows = concatenate([part.rows for part in parts])
        return cls(rows, replace(held_out, n_triggers=n_triggers)) if parts[1:] else parts[0]

    def without(self, texts: Collection[int]) -> Inherited | None:
        """Refitted on the rows of the other texts. None if no trigger is left."""
        if not (is_gone := np.isin(self.rows["text"], list(texts))).any():
            return self
        return self._refitted(select(self.rows, ~is_gone))

    def redefined(self, definition: np.ndarray) -> Inherited | None:
        """Refitted on another definition's rows. None if it has no trigger."""
        definition["inherited"] *= definition_share(self.held_out.n_triggers)
        others = select(self.rows, self.rows["role"] != Role.DEFINED)
        return self._refitted(concatenate([definition, others]))

    def _refitted(self, rows: np.ndarray) -> Inherited | None:
        if not (n_triggers := int((rows["role"] == Role.MARKED).sum())):
            return None
        rows["inherited"][rows["role"] != Role.DEFINED] = 0
        expansion = Expansion(rows, _solve(rows, np.ones(len(rows), bool)))
        return Inherited.of(expansion, replace(self.held_out, n_triggers=n_triggers))


@dataclass(frozen=True, eq=False)
class Detector:
    own_texts: tuple[int, ...]
    first_stage: Expansion
    misses: Misses
    final: Expansion
    held_out: HeldOut
    inherited: Inherited | None = None

    @classmethod
    def inheriting(cls, inherited: Inherited) -> Detector:
        rows = inherited.rows
        expansion = Expansion(rows, torch.from_numpy(rows["inherited"].copy()))
        # A definition is in the store, so a type that rests on nothing else inherits nothing.
        kept = inherited if (rows["role"] != Role.DEFINED).any() else None
        return cls((), expansion, Misses(rows[:0], rows[:0]), expansion, inherited.held_out, kept)

    @property
    def triggers(self) -> np.ndarray:
        return select(self.first_stage.rows, self.first_stage.rows["role"] == Role.MARKED)

    def strengths(self, margins: Tensor) -> Tensor:
        return (margins + 1) / self.held_out.scale


def definition_share(n_examples: int) -> float:
    """A definition's weight, which falls as examples show what it meant."""
    return DEFINITION_EXAMPLES / (DEFINITION_EXAMPLES + n_examples)


def fit_first_stage(rows: np.ndarray, is_partial: bool, near: Detector | None = None) -> Expansion:
    """On part of a type's texts it keeps every row, as further triggers will lift them."""
    weights = _solve(
        rows, np.isin(rows["span"], near.first_stage.support.rows["span"] if near else [])
    )
    keep = (
        (weights != 0).numpy()
        | (rows["role"] >= Role.MARKED)
        | (rows["inherited"] != 0)
        | is_partial
    )
    return Expansion(select(rows, keep), weights[torch.from_numpy(keep)])


def fit_detector(
    own_texts: tuple[int, ...],
    first_stage: Expansion,
    misses: Misses,
    inherited: Inherited | None,
    near: Detector | None = None,
) -> Detector:
    """`near` is an earlier fit of the type. It saves time, and doesn't change the result."""
    others = _used(misses)
    if near and near.first_stage is first_stage and _keys(others) == _keys(_used(near.misses)):
        return replace(near, misses=misses)
    rows = concatenate([first_stage.rows, others])
    likely = np.isin(rows["span"], (near.final if near else first_stage.support).rows["span"])
    weights = _solve(rows, likely) if len(others) else first_stage.weights
    if inherited:
        held_out = inherited.held_out
    else:
        problem, added = _problem(rows), weights - torch.from_numpy(rows["inherited"].copy())
        left_out = svm.held_out(problem, added, torch.from_numpy(rows["text"].copy()))
        is_own = np.arange(len(rows)) < len(first_stage.rows)
        margins = (problem.signs - problem.targets + left_out).numpy()
        held_out = HeldOut.measure(margins, rows["role"], is_own, len(own_texts))
    final = Expansion(rows, weights).support
    return Detector(own_texts, first_stage, misses, final, held_out, inherited)


def _used(misses: Misses) -> np.ndarray:
    """The newest rows. If they are too many, rejections are kept first.

    Every example that is checked for all types gives most of them a weak negative. So once those
    are many, their number is rounded down, and the type is refitted only as it grows by a quarter.
    """
    hard, weak = misses
    step = 1 if len(weak) < MANY_WEAK_ROWS else 1 << len(weak).bit_length() - 3
    rows = concatenate([weak[: len(weak) // step * step], hard])
    if len(rows) <= MAX_OTHER_ROWS:
        return rows
    # Whole texts go, since their triggers without their negatives would raise false alarms.
    ranked = np.lexsort((rows["order"], rows["role"] == Role.REJECTED))
    return select(rows, ranked[-MAX_OTHER_ROWS:])


def _keys(rows: np.ndarray) -> tuple[bytes, ...]:
    return tuple(rows[name].tobytes() for name in ("span", "role", "chosen"))


def _solve(rows: np.ndarray, likely: np.ndarray) -> Tensor:
    added = svm.solve(_problem(rows), torch.from_numpy(likely))
    return added + torch.from_numpy(rows["inherited"].copy())


def _problem(rows: np.ndarray) -> svm.Problem:
    """New rows are fitted to what the inherited weights leave. Old rows hold their margins."""
    vectors, inherited = vectors_of(rows), torch.from_numpy(rows["inherited"].copy())
    signs = torch.from_numpy(rows["role"] >= Role.MARKED).float() * 2 - 1
    targets = signs - priors_of(rows)
    if (is_inherited := inherited != 0).any():
        targets -= svm.expand(vectors, vectors[is_inherited], inherited[is_inherited])
        targets[is_inherited] = 0
    return svm.Problem(vectors, signs, targets, _slack(rows))


def _slack(rows: np.ndarray) -> Tensor:
    """Corrections must outweigh the earlier examples that they contradict.

    A correction passes over words that an earlier text had as a trigger, or chooses the type
    for words that other texts left unmarked.
    """
    roles, words, texts = rows["role"], rows["word"], rows["text"]
    marked = np.flatnonzero(roles == Role.MARKED)[::-1]
    first_marked = dict(zip(words[marked].tolist(), marked.tolist(), strict=True))
    is_passed_over = np.array(
        [first_marked.get(word, row) < row for row, word in enumerate(words.tolist())], bool
    )
    is_moved = is_passed_over & (roles == Role.NEAR)
    is_reclaimed = rows["chosen"] & np.isin(words, words[roles == Role.UNMARKED])
    is_firm = (roles == Role.MARKED) & (is_reclaimed | np.isin(texts, texts[is_moved]))
    slack = np.array(SLACKS, np.float32)[roles]
    slack[is_moved | is_firm] = CORRECTION_SLACK
    slack[is_passed_over & (roles == Role.OTHER_TYPE)] = SLACKS[Role.REJECTED]
    return torch.from_numpy(slack)
