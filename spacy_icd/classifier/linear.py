"""Each type's linear classifier of words, learned from which texts have the type.

A text has a type if any of its words does (multiple-instance learning), so the fit finds the
triggers that nobody marked. A classifier's weights are its direction, with its bias appended.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, softplus

from ..components.bags.bag import Bag
from ..data.batching import batch_by_length
from ..encoder.vectors import unit_vectors
from .constants import (
    ANNEALING_STEPS,
    BIAS_PENALTY,
    CORRECTION_WEIGHT,
    DIRECTION_PENALTY,
    DIRECTION_SCALE,
    EXTRA_TEMPERATURE,
    MOMENTUM,
    NAME_SCALE,
    OTHER_WORD_WEIGHT,
    POSITIVE_WEIGHT,
    PRIOR_LOGIT,
    RATE,
    STEPS,
    STOP_WORD_PENALTY,
    STOP_WORD_TEXTS,
    TEMPERATURE_TEXTS,
    UNSEEN_BONUS,
)

_BLOCK_WORDS = 8_192


class Task(NamedTuple):
    """What one type is fitted on."""

    # Its name's vector or, with a bias appended, the weights that it inherited.
    start: Tensor
    # Later texts count only if they are among the corrections.
    last_batch: int
    corrections: Collection[int] = ()

    def uses(self, bag: Bag) -> bool:
        return bag.batch <= self.last_batch or bag.text in self.corrections


class Block(NamedTuple):
    """Some bags, for all the types being fitted."""

    vectors: Tensor  # [words, width]
    against: Tensor  # [words, types]: each word's weight as a negative.
    # A positive is a text with one of its types, and each of its options may be the trigger.
    option_words: Tensor
    option_types: Tensor
    option_positives: Tensor
    option_penalties: Tensor
    positive_weights: Tensor


@torch.enable_grad()
def fit_weights(bags: Sequence[Bag], tasks: Mapping[str, Task]) -> dict[str, Tensor]:
    """A type's weights don't depend on which other types are fitted with it."""
    columns, width = {label: column for column, label in enumerate(tasks)}, bags[0].codes.shape[1]
    counts = torch.tensor([sum(name in bag.types for bag in bags) for name in tasks])
    checked = [
        sum(name in bag.looked_for and task.uses(bag) for bag in bags)
        for name, task in tasks.items()
    ]
    negatives = (torch.tensor(checked) - counts).clamp(min=0)
    extra_temperatures = EXTRA_TEMPERATURE * negatives / (negatives + TEMPERATURE_TEXTS)
    penalties = STOP_WORD_PENALTY * STOP_WORD_TEXTS / (STOP_WORD_TEXTS + counts)
    batches = batch_by_length(bags, _BLOCK_WORDS, lambda bag: len(bag.codes))
    blocks = [_block(batch, tasks, columns, penalties) for batch in batches]

    # The bias is measured at the mean negative, which makes it independent of the direction.
    totals = sum((block.against > 0).float().T @ block.vectors for block in blocks)
    sizes = sum((block.against > 0).sum(0) for block in blocks)
    centres = totals / torch.as_tensor(sizes).clamp(min=1)[:, None]
    is_inherited = torch.tensor([len(task.start) > width for task in tasks.values()])
    start = torch.stack(
        [_start(task.start, centre) for task, centre in zip(tasks.values(), centres, strict=True)]
    )
    moves = torch.zeros_like(start, requires_grad=True)

    def current() -> tuple[Tensor, Tensor]:
        turn, shift = DIRECTION_SCALE * moves[:, :-1], moves[:, -1:]
        penalty = DIRECTION_PENALTY * turn.square().sum() + BIAS_PENALTY * shift.square().sum()
        return start + torch.cat([turn, shift - (turn * centres).sum(1, keepdim=True)], 1), penalty

    optimizer = torch.optim.SGD([moves], lr=RATE * (1 - MOMENTUM), momentum=MOMENTUM)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for step in range(STEPS):
        temperatures = 1 + extra_temperatures * max(0, 1 - step / ANNEALING_STEPS)
        optimizer.zero_grad()
        current()[1].backward()
        for block in blocks:
            _loss(block, word_logits(block.vectors, current()[0]), temperatures).backward()
        # Each type takes a step of its own length. A common type has further to go.
        assert moves.grad is not None
        moves.grad = normalize(moves.grad, dim=1) * (counts[:, None] + 2.0) ** 0.25
        optimizer.step()
        schedule.step()
    weights = current()[0].detach()
    weights[:, -1] += (
        torch.stack([_bonus(block, weights) for block in blocks]).amin(0) * ~is_inherited
    )
    return dict(zip(tasks, weights, strict=True))


def word_logits(vectors: Tensor, weights: Tensor) -> Tensor:
    return torch.addmm(weights[:, -1], vectors, weights[:, :-1].T)


def _start(start: Tensor, centre: Tensor) -> Tensor:
    if len(start) > len(centre):
        return start
    direction = NAME_SCALE * normalize(start, dim=0)
    return torch.cat([direction, (PRIOR_LOGIT - direction @ centre)[None]])


def _bonus(block: Block, weights: Tensor) -> Tensor:
    """At most half of the room below 0 that the corrected words have, so that they stay out."""
    logits = word_logits(block.vectors, weights)
    highest = logits.masked_fill(block.against < CORRECTION_WEIGHT, -torch.inf).amax(0)
    return (-highest / 2).clamp(0, UNSEEN_BONUS)


def _block(
    bags: Sequence[Bag],
    tasks: Mapping[str, Task],
    columns: Mapping[str, int],
    stop_word_penalties: Tensor,
) -> Block:
    sizes = [len(bag.codes) for bag in bags]
    against = np.zeros((sum(sizes), len(columns)), np.float32)
    options = [np.zeros((4, 0), np.int64)]
    weights: list[float] = []
    for bag, first in zip(bags, np.cumsum([0, *sizes]).tolist(), strict=False):
        own = against[first : first + len(bag.codes)]
        used = [name for name in columns.keys() & bag.looked_for if tasks[name].uses(bag)]
        own[:, [columns[name] for name in used]] = 1
        own[:, [columns[name] for name in used if bag.text in tasks[name].corrections]] = (
            CORRECTION_WEIGHT
        )
        for name in sorted(columns.keys() & bag.types.keys()):
            own[:, columns[name]] = OTHER_WORD_WEIGHT
            words = np.flatnonzero(bag.types[name] | ~bag.types[name].any())
            facts = (first + words, columns[name], len(weights), bag.is_common[words])
            options.append(np.stack(np.broadcast_arrays(*facts)))
            is_corrected = bag.text in tasks[name].corrections
            weights.append(POSITIVE_WEIGHT * (CORRECTION_WEIGHT if is_corrected else 1))
        for name in columns.keys() & bag.rejected.keys():
            own[bag.rejected[name], columns[name]] = CORRECTION_WEIGHT
    option_words, types, positives, is_common = torch.from_numpy(np.concatenate(options, 1))
    penalties = is_common * stop_word_penalties[types]
    penalties += _highest(-penalties, positives, len(weights))[positives]
    vectors = unit_vectors(np.concatenate([bag.codes for bag in bags]))
    return Block(
        vectors,
        torch.from_numpy(against),
        option_words,
        types,
        positives,
        penalties,
        torch.tensor(weights),
    )


def _loss(block: Block, logits: Tensor, temperatures: Tensor) -> Tensor:
    positives, size = block.option_positives, len(block.positive_weights)
    options = logits[block.option_words, block.option_types] - block.option_penalties
    best = _highest(options, positives, size)
    shift, temperature = best.detach(), _highest(temperatures[block.option_types], positives, size)
    shares = ((options - shift[positives]) / temperature[positives]).exp()
    totals = torch.zeros(size).index_add(0, positives, shares)
    # Above a temperature of 1, this is nearer to the words' mean than to the best of them.
    pooled = shift + temperature * totals.log() - (temperature - 1) * positives.bincount().log()
    return (
        (softplus(logits) * block.against).sum()
        - OTHER_WORD_WEIGHT * softplus(best).sum()
        + softplus(-pooled) @ block.positive_weights
    )


def _highest(values: Tensor, groups: Tensor, size: int) -> Tensor:
    return torch.zeros(size).scatter_reduce(0, groups, values, "amax", include_self=False)
