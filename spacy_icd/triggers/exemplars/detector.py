"""One type's detector, fitted in two stages so that most teaching leaves it untouched.

A draft is fitted on the type's own texts. Rows of other texts join only if the draft gets them
wrong, and the final weights are fitted on those and the draft's rows.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ...encoder.pooling import members
from ..candidates import Spans
from . import svm
from .calibration import HeldOut
from .expansions import Expansion, priors_of
from .lessons import Role, concatenate, select, vectors_of
from .screening import Misses

# The share of its strength that a span keeps under a stronger one, by its Shape.
SHADE = torch.tensor([1, 0.5, 0.25, 0.15])
# How cheaply a row may miss its target, by its Role.
SLACK = np.array([0, 0.2, 0.6, 0.2, 0.002, 0.1, 0.2], np.float32)
CORRECTION_SLACK = 0.02
MAX_OTHER_ROWS = 2_000
MANY_FAINT_ROWS = 64


@dataclass(frozen=True, eq=False)
class Detector:
    own_texts: tuple[int, ...]
    draft: Expansion
    misses: Misses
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
    owners, tokens = members(spans.starts, spans.ends)
    best = strengths.amax(1).clamp(min=0)
    by_token = torch.zeros(spans.ends.max(initial=0)).scatter_reduce(
        0, tokens, best[owners], "amax"
    )
    is_shaded = best < best.scatter_reduce(0, owners, by_token[tokens], "amax")
    factors = torch.where(is_shaded, SHADE[spans.shapes], 1)
    return strengths.minimum(strengths * factors[:, None])


def fit_draft(rows: np.ndarray, is_partial: bool, near: Detector | None = None) -> Expansion:
    """A draft on part of a type's texts keeps every row, as further triggers will lift them."""
    likely = np.isin(rows["span"], near.draft.support.rows["span"] if near else [])
    weights = svm.solve(_problem(rows), torch.from_numpy(likely))
    keep = (weights != 0).numpy() | _is_positive(rows) | is_partial
    return Expansion(select(rows, keep), weights[torch.from_numpy(keep)])


def fit_detector(
    own_texts: tuple[int, ...], draft: Expansion, misses: Misses, near: Detector | None = None
) -> Detector:
    """`near` is an earlier fit of the type. It saves time, and doesn't change the result."""
    others = _used(misses)
    if near and near.draft is draft and _keys(others) == _keys(_used(near.misses)):
        return replace(near, misses=misses)
    rows = concatenate([draft.rows, others])
    problem = _problem(rows)
    is_own = np.arange(len(rows)) < len(draft.rows)
    likely = np.isin(rows["span"], (near.final if near else draft.support).rows["span"])
    weights = svm.solve(problem, torch.from_numpy(likely)) if len(others) else draft.weights
    texts = torch.from_numpy(rows["text"].copy())
    margins = (priors_of(rows) + svm.held_out(problem, weights, texts)).numpy()
    held_out = HeldOut.measure(margins, rows["role"], is_own, len(own_texts))
    return Detector(own_texts, draft, misses, Expansion(rows, weights).support, held_out)


def _used(misses: Misses) -> np.ndarray:
    """The newest rows: rejections first, and faint ones last.

    Every example that is checked for all types gives most of them a faint row. So once they are
    many, their number is rounded down, and the type is refitted only as it grows by a quarter.
    """
    hard, faint = misses
    step = 1 if len(faint) < MANY_FAINT_ROWS else 1 << len(faint).bit_length() - 3
    ranked = select(hard, np.argsort(hard["role"] == Role.REJECTED, kind="stable"))
    return concatenate([faint[: len(faint) // step * step], ranked])[-MAX_OTHER_ROWS:]


def _keys(rows: np.ndarray) -> tuple[bytes, bytes]:
    return rows["span"].tobytes(), rows["role"].tobytes()


def _problem(rows: np.ndarray) -> svm.Problem:
    signs = _signs(rows)
    return svm.Problem(vectors_of(rows), signs, signs - priors_of(rows), _slack(rows))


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
