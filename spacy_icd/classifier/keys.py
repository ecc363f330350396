"""Each type's key: a linear score for words, learned from which texts have the type.

A text has a type if any of its words does, so the fit finds the triggers that nobody marked.
"""

from collections.abc import Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, softplus

from ..components.bags.bag import Bag
from ..data.batching import batch_by_length
from ..encoder.vectors import unit_vectors

# Before any example, a word's logit is this multiple of its cosine to the type's name, plus this.
NAME_SCALE, PRIOR_LOGIT = 12.0, -9.0
# How firmly the direction and the bias are held to that.
DIRECTION_PENALTY, BIAS_PENALTY = 0.008, 1.0
# Against a word of a text that lacks the type, these weigh: a text that has it; each of that
# text's words but the best; and a text that the pipeline had wrong.
POSITIVE_WEIGHT, BYSTANDER_WEIGHT, CORRECTION_WEIGHT = 2.0, 0.3, 10.0
# With few examples, "the" is what they have most in common. The handicap halves at this many.
COMMON_HANDICAP, HANDICAP_TEXTS = 6.0, 20
# At first all of a text's words share its type, so that the fit isn't stuck with those that happen
# to be like the name. That takes negatives to tell them apart: this many give half the heat.
HEAT, HEAT_TEXTS, _COOLING_STEPS = 4.0, 10, 20
# Unseen triggers score lower than fitted ones.
ALLOWANCE = 0.5
_STEPS, _RATE, _MOMENTUM = 40, 0.25, 0.75
# The direction has further to go than the bias.
_TURN_SCALE = 5
_BLOCK_WORDS = 8_192


class Block(NamedTuple):
    """Some bags, for all the types being fitted."""

    vectors: Tensor  # [words, width]
    against: Tensor  # [words, types]: each word's weight as a negative.
    # A positive is a text with one of its types, and each of its options may be the trigger.
    option_words: Tensor
    option_types: Tensor
    option_positives: Tensor
    option_handicaps: Tensor
    positive_weights: Tensor


@torch.enable_grad()
def fit_keys(bags: Sequence[Bag], seeds: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A key for each type in `seeds`: its direction, with its bias appended."""
    labels = sorted(seeds)
    columns = {label: column for column, label in enumerate(labels)}
    relevant = [bag for bag in bags if _concerns(bag, seeds.keys())]
    counts = torch.tensor([sum(name in bag.marks.types for bag in relevant) for name in labels])
    handicaps = COMMON_HANDICAP * HANDICAP_TEXTS / (HANDICAP_TEXTS + counts)
    batches = batch_by_length(relevant, _BLOCK_WORDS, lambda bag: len(bag.keys))
    blocks = [_block(batch, columns, handicaps) for batch in batches]
    totals = sum((one.against > 0).float().T @ one.vectors for one in blocks)
    sizes = sum((one.against > 0).sum(0) for one in blocks)
    centres = totals / torch.as_tensor(sizes).clamp(min=1)[:, None]
    start = NAME_SCALE * normalize(torch.stack([seeds[label] for label in labels]), dim=1)

    negatives = (
        torch.tensor([sum(name in bag.marks.checked for bag in relevant) for name in labels])
        .sub(counts)
        .clamp(min=0)
    )
    heat = HEAT * negatives / (negatives + HEAT_TEXTS)

    # A common type's key has further to go.
    strides = (counts[:, None] + 2.0) ** 0.25
    moves = torch.zeros(len(labels), start.shape[1] + 1, requires_grad=True)

    def current() -> tuple[Tensor, Tensor]:
        turn, shift = moves.tensor_split([-1], 1)
        turn = _TURN_SCALE * turn
        directions = start + turn
        biases = PRIOR_LOGIT + shift - (directions * centres).sum(1, keepdim=True)
        penalty = DIRECTION_PENALTY * turn.square().sum() + BIAS_PENALTY * shift.square().sum()
        return torch.cat([directions, biases], 1), penalty

    def losses(temperatures: Tensor) -> Iterator[Tensor]:
        yield current()[1]
        yield from (
            _loss(block, word_logits(block.vectors, current()[0]), temperatures) for block in blocks
        )

    # Each row descends on its own, so a type's key doesn't depend on which are fitted with it.
    velocity = torch.zeros_like(moves)
    for step in range(_STEPS):
        temperatures = 1 + heat * max(0, 1 - step / _COOLING_STEPS)
        gradients = (torch.autograd.grad(loss, moves)[0] for loss in losses(temperatures))
        gradient = sum(gradients, torch.zeros_like(velocity))
        velocity.lerp_(normalize(gradient, dim=1), 1 - _MOMENTUM)
        moves.data -= _RATE * (1 - step / _STEPS) * strides * velocity
    keys = current()[0].detach()
    keys[:, -1] += torch.stack([_allowances(block, keys) for block in blocks]).amin(0)
    return dict(zip(labels, keys, strict=True))


def word_logits(vectors: Tensor, keys: Tensor) -> Tensor:
    return torch.addmm(keys[:, -1], vectors, keys[:, :-1].T)


def _allowances(block: Block, keys: Tensor) -> Tensor:
    """At most half of the room below 0 that the corrected words have, so that they stay out."""
    logits = word_logits(block.vectors, keys)
    highest = logits.masked_fill(block.against < CORRECTION_WEIGHT, -torch.inf).amax(0)
    return (-highest / 2).clamp(0, ALLOWANCE)


def _concerns(bag: Bag, labels: AbstractSet[str]) -> bool:
    marks = bag.marks
    return not all(map(labels.isdisjoint, (marks.types, marks.rejected, marks.checked)))


def _block(bags: Sequence[Bag], columns: Mapping[str, int], handicaps: Tensor) -> Block:
    sizes = [len(bag.keys) for bag in bags]
    against = np.zeros((sum(sizes), len(columns)), np.float32)
    options = [np.zeros((4, 0), np.int64)]
    weights: list[float] = []
    for bag, first in zip(bags, np.cumsum([0, *sizes]).tolist(), strict=False):
        marks, own = bag.marks, against[first : first + len(bag.keys)]
        own[:, [columns[name] for name in columns.keys() & marks.checked]] = 1
        own[:, [columns[n] for n in columns.keys() & marks.corrects & marks.checked]] = (
            CORRECTION_WEIGHT
        )
        for name in sorted(columns.keys() & marks.types.keys()):
            own[:, columns[name]] = BYSTANDER_WEIGHT
            words = np.flatnonzero(bag.among(marks.types[name]))
            words = words if len(words) else np.arange(len(bag.keys))
            facts = (first + words, columns[name], len(weights), bag.is_common[words])
            options.append(np.stack(np.broadcast_arrays(*facts)))
            weights.append(POSITIVE_WEIGHT * (CORRECTION_WEIGHT if name in marks.corrects else 1))
        for name in columns.keys() & marks.rejected.keys():
            own[bag.among(marks.rejected[name]), columns[name]] = CORRECTION_WEIGHT
    words_, types, positives, is_common = torch.from_numpy(np.concatenate(options, 1))
    penalties = is_common * handicaps[types]
    penalties += _highest(-penalties, positives, len(weights))[positives]
    vectors = unit_vectors(np.concatenate([bag.codes for bag in bags]))
    return Block(
        vectors,
        torch.from_numpy(against),
        words_,
        types,
        positives,
        penalties,
        torch.tensor(weights),
    )


def _loss(block: Block, logits: Tensor, temperatures: Tensor) -> Tensor:
    positives, size = block.option_positives, len(block.positive_weights)
    options = logits[block.option_words, block.option_types] - block.option_handicaps
    best = _highest(options, positives, size)
    shift, temperature = best.detach(), _highest(temperatures[block.option_types], positives, size)
    shares = ((options - shift[positives]) / temperature[positives]).exp()
    totals = torch.zeros(size).index_add(0, positives, shares)
    # Above a temperature of 1, this is nearer to the words' mean than to the best of them.
    pooled = shift + temperature * totals.log() - (temperature - 1) * positives.bincount().log()
    return (
        (softplus(logits) * block.against).sum()
        - BYSTANDER_WEIGHT * softplus(best).sum()
        + softplus(-pooled) @ block.positive_weights
    )


def _highest(values: Tensor, groups: Tensor, size: int) -> Tensor:
    return torch.zeros(size).scatter_reduce(0, groups, values, "amax", include_self=False)
