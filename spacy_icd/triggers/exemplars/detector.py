"""One type's detector, fitted in two stages so that most teaching leaves it untouched.

A draft is fitted on the type's own texts. Rows of other texts join only if the draft gets them
wrong, and the final weights are fitted on those and the draft's rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..candidates import Spans
from . import svm
from .calibration import HeldOut
from .lessons import Role, concatenate, select, vectors_of

# A span's margin before any evidence, by its Shape. Triggers are fitted to 1, the rest to -1.
PRIORS = torch.tensor([-1.1, -1.45, -1.45, -1.7])
# The share of its strength that a span keeps under a stronger one, by its Shape.
SHADE = torch.tensor([1, 0.5, 0.25, 0.15])
# How cheaply a row may miss its target, by its Role.
SLACK = np.array([0, 0.2, 0.6, 0.2, 0.002, 0.1, 0.2], np.float32)
CORRECTION_SLACK = 0.02
# A row of another text joins the fit if the draft misses its target by more than this.
HARD_MISS = 0.2
MAX_HARD_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Expansion:
    rows: np.ndarray
    weights: Tensor

    @cached_property
    def vectors(self) -> Tensor:
        return vectors_of(self.rows)

    @cached_property
    def support(self) -> "Expansion":
        """Without the rows that weigh nothing."""
        used = (self.weights != 0).numpy()
        return Expansion(select(self.rows, used), self.weights[used])

    def margins(self, rows: np.ndarray) -> Tensor:
        return _priors(rows) + svm.expand(vectors_of(rows), self.vectors, self.weights)


@dataclass(frozen=True, eq=False)
class Detector:
    own_texts: tuple[int, ...]
    draft: Expansion
    hard: np.ndarray
    final: Expansion
    held_out: HeldOut

    @property
    def triggers(self) -> np.ndarray:
        return select(self.draft.rows, self.draft.rows["role"] == Role.MARKED)

    def strengths(self, margins: Tensor) -> Tensor:
        return (margins + 1) / self.held_out.scale


def explain_away(strengths: Tensor, spans: Spans) -> Tensor:
    """Weaken the spans that owe their strength to a stronger one that they overlap.

    Otherwise a trigger's runners-up would all be that trigger with a neighbour stuck to it.
    """
    owners, tokens = map(torch.from_numpy, spans.members())
    best = strengths.amax(1).clamp(min=0)
    by_token = torch.zeros(spans.ends.max(initial=0)).scatter_reduce(
        0, tokens, best[owners], "amax"
    )
    is_shaded = best < best.scatter_reduce(0, owners, by_token[tokens], "amax")
    factors = torch.where(is_shaded, SHADE[spans.shapes], 1)
    return strengths.minimum(strengths * factors[:, None])


def fit_draft(rows: np.ndarray, is_partial: bool) -> Expansion:
    """A draft on part of a type's texts keeps every row, as further triggers will lift them."""
    weights = svm.solve(_problem(rows))
    keep = (weights != 0).numpy() | _is_positive(rows) | is_partial
    return Expansion(select(rows, keep), weights[keep])


def hard_rows(draft: Expansion, rows: np.ndarray) -> np.ndarray:
    misses = 1 - _signs(rows) * draft.support.margins(rows)
    return select(rows, (misses > HARD_MISS).numpy() | (rows["role"] == Role.REJECTED))


def fit_detector(own_texts: tuple[int, ...], draft: Expansion, hard: np.ndarray) -> Detector:
    """`hard` is in the order of teaching; the newest rows are used, and rejections first."""
    newest = np.argsort(hard["role"] == Role.REJECTED, kind="stable")[-MAX_HARD_ROWS:]
    rows = concatenate([draft.rows, select(hard, newest)])
    problem = _problem(rows)
    weights = svm.solve(problem) if len(hard) else draft.weights
    texts = torch.from_numpy(rows["text"].copy())
    margins = (_priors(rows) + svm.held_out(problem, weights, texts)).numpy()
    is_own = np.arange(len(rows)) < len(draft.rows)
    held_out = HeldOut.measure(margins, rows["role"], is_own, len(own_texts))
    return Detector(own_texts, draft, hard, Expansion(rows, weights).support, held_out)


def _problem(rows: np.ndarray) -> svm.Problem:
    signs = _signs(rows)
    return svm.Problem(vectors_of(rows), signs, signs - _priors(rows), _slack(rows))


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
    slack = SLACK[roles]
    slack[is_moved | is_firm] = CORRECTION_SLACK
    slack[is_passed_over & (roles == Role.OTHER_TYPE)] = SLACK[Role.REJECTED]
    return torch.from_numpy(slack)


def _is_positive(rows: np.ndarray) -> np.ndarray:
    return rows["role"] >= Role.MARKED


def _signs(rows: np.ndarray) -> Tensor:
    return torch.from_numpy(_is_positive(rows)).float() * 2 - 1


def _priors(rows: np.ndarray) -> Tensor:
    return PRIORS[rows["shape"].astype(np.int64)]
