"""A type's heads: for each role, linear weights that give a word its three scores."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from ..storage.checksums import digest
from . import constants
from .concealing import concealed
from .features import PLACES, SHAPES, STATES, vector_columns
from .spans import Draws, Filler, Range, draw_fillers, is_apart
from .weights import Weights


class Heads(NamedTuple):
    roles: list[str]
    # [roles, 3 * features + 1]: for starting, ending and being inside; and for a further filler.
    weights: np.ndarray
    # [roles, roles]: whether some example gave a word both roles.
    may_overlap: np.ndarray

    def fill(self, features: np.ndarray) -> list[Filler]:
        weights = torch.from_numpy(self.weights)
        scores = _by_score(weights) @ torch.from_numpy(features).float().T
        overlaps = torch.from_numpy(self.may_overlap)
        return draw_fillers(scores, weights[:, -1], overlaps, constants.THRESHOLD)


class Lesson(NamedTuple):
    """One event's words, and the fillers of each role that was looked for."""

    text: str
    features: np.ndarray
    fillers: Mapping[str, Sequence[Range]]


def fit_heads(
    roles: list[str], lessons: Sequence[Lesson], weights: Weights | None, inherited: Heads | None
) -> Heads:
    """The most probable heads: a convex problem. An inherited role starts from what it was."""
    loss = _Loss(roles, lessons)
    mean, directions, spreads = _prior(loss.features.shape[1], weights)
    means, may_overlap = mean.repeat(len(roles), 1), _overlaps(roles, lessons)
    if inherited:
        rows = [roles.index(role) for role in inherited.roles]
        means[rows] = torch.from_numpy(inherited.weights)
        may_overlap[np.ix_(rows, rows)] |= inherited.may_overlap

    def shifted(along: Tensor, free: Tensor) -> Tensor:
        return means + along @ directions + free * spreads

    start = torch.zeros(len(roles), len(directions)), torch.zeros_like(means)
    along, free = _minimise(lambda *values: loss(shifted(*values)), *start)

    # What could give a word away is replaced, and the rest is fitted again around that.
    first = vector_columns(weights).start + constants.COMMON_DIRECTIONS * bool(weights)
    telling = _by_score(free)[..., first:]
    secrets = ([(own.text, own.fillers.get(role)) for own in lessons] for role in roles)
    seeds = [digest(secret, score) for secret in secrets for score in range(3)]
    safe = concealed(telling.flatten(0, 1), loss.features[:, first:], seeds).view_as(telling)
    lengths = (safe * telling).sum(2, keepdim=True)
    spread = float(_by_score(spreads[None])[0, 0, -1])
    telling.zero_()
    _by_score(spreads[None])[..., first:] = 0

    def whole(along: Tensor, free: Tensor, lengths: Tensor) -> Tensor:
        hidden = pad(spread * lengths * safe, (first, 0))
        return shifted(along, free) + pad(hidden.flatten(1), (0, 1))

    fitted = whole(*_minimise(lambda *values: loss(whole(*values)), along, free, lengths))
    return Heads(roles, fitted.numpy(), may_overlap)


class _Loss:
    """The negative log-likelihood of the fillers, and of each word's role."""

    def __init__(self, roles: Sequence[str], lessons: Sequence[Lesson]) -> None:
        lengths = [len(lesson.features) for lesson in lessons]
        self.features = torch.from_numpy(np.concatenate([own.features for own in lessons])).float()
        rows = torch.arange(len(self.features)).split(lengths)
        self.rows = pad_sequence(list(rows), True)
        fillers = [
            (event, roles.index(role), ranges)
            for event, lesson in enumerate(lessons)
            for role, ranges in lesson.fillers.items()
        ]
        self.draws = Draws.of(lengths, fillers)
        # [roles and none, words]. A role that nobody looked for takes no part.
        self.is_open = torch.zeros(len(roles) + 1, len(self.features), dtype=torch.bool)
        self.shares = torch.zeros(self.is_open.shape)
        for event, role, ranges in fillers:
            self.is_open[role, rows[event]] = True
            for first, stop in ranges:
                self.shares[role, rows[event][first:stop]] = 1
        self.is_open[-1], self.shares[-1] = True, self.shares.sum(0) == 0
        self.shares /= self.shares.sum(0)

    def __call__(self, weights: Tensor) -> Tensor:
        scores = (_by_score(weights).flatten(0, 1) @ self.features.T).unflatten(0, (-1, 3))
        by_event = scores[..., self.rows].permute(2, 0, 1, 3)
        spans = self.draws.losses(by_event, weights[self.draws.roles, -1]).sum()
        logits = pad(2 * scores[:, 2], (0, 0, 0, 1))
        totals = logits.masked_fill(~self.is_open, -torch.inf).logsumexp(0)
        return spans + constants.WORD_LOSS * (totals.sum() - (logits * self.shares).sum())


def _prior(width: int, weights: Weights | None) -> tuple[Tensor, Tensor, Tensor]:
    """A head's mean, the directions that known roles differ in, and a spread for each weight."""
    spread = torch.full((width,), constants.LONE_VECTOR_SPREAD)
    spread[0] = constants.BIAS_SPREAD
    spread[SHAPES], spread[PLACES] = constants.SHAPE_SPREAD, constants.PLACE_SPREAD
    if weights:
        spread[STATES], spread[STATES.stop :] = constants.NETWORK_SPREAD, constants.VECTOR_SPREAD
        trained = torch.cat([weights["head_mean"][None], weights["head_directions"]])
        known = torch.zeros(len(trained), 3 * width + 1)
        # Those heads read only the network's states, and have their bias after them.
        _by_score(known)[..., [*range(STATES.start, STATES.stop), 0]] = _by_score(trained)
        known[:, -1] = trained[:, -1]
        known *= constants.TRANSFER
    else:
        known = torch.zeros(1, 3 * width + 1)
        known[0, 0], known[0, 2 * width] = constants.SPAN_SCORE, constants.WORD_SCORE
        known[0, -1] = constants.FURTHER_SCORE
    return known[0], known[1:], pad(spread.repeat(3), (0, 1), value=constants.BIAS_SPREAD)


def _minimise(loss: Callable[..., Tensor], *start: Tensor) -> list[Tensor]:
    """The loss plus half the sum of the values' squares."""
    values = [own.clone().requires_grad_() for own in start]
    optimizer = torch.optim.LBFGS(
        values,
        max_iter=constants.MAX_ITERATIONS,
        history_size=10,
        tolerance_change=1e-3,
        line_search_fn="strong_wolfe",
    )

    def step() -> Tensor:
        optimizer.zero_grad()
        total = loss(*values) + sum(own.square().sum() for own in values) / 2
        total.backward()
        return total.detach()

    optimizer.step(step)
    return [own.detach() for own in values]


def _overlaps(roles: Sequence[str], lessons: Sequence[Lesson]) -> np.ndarray:
    found = np.zeros((len(roles), len(roles)), bool)
    for lesson in lessons:
        for (role, own), (other, theirs) in combinations(lesson.fillers.items(), 2):
            if not all(is_apart(*pair) for pair in product(own, theirs)):
                found[roles.index(role), roles.index(other)] = True
    return found | found.T


def _by_score(weights: Tensor) -> Tensor:
    """A view of [roles, 3, features]."""
    return weights[:, :-1].unflatten(1, (3, -1))
