"""The sums over all spans agree with listing the spans."""

import math
from itertools import combinations

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_icd.arguments.spans import Draws, draw_fillers, is_apart


def random_scores(seed, roles, length):
    return 2 * torch.randn(roles, 3, length, generator=torch.Generator().manual_seed(seed))


def listed(scores, length, barred=()):
    starts, ends, inside = scores.tolist()
    return {
        (first, stop): starts[first] + ends[stop - 1] + sum(inside[first:stop])
        for first, stop in combinations(range(length + 1), 2)
        if all(is_apart((first, stop), other) for other in barred)
    }


@given(st.integers(0, 999), st.integers(3, 9), st.sampled_from([[], [(0, 2)], [(0, 1), (2, 3)]]))
def test_a_draws_loss_is_that_of_a_softmax_over_the_spans_left(seed, length, fillers):
    scores, further = random_scores(seed, 1, 12), -1.5
    draws = Draws.of([length, 12], [(0, 0, fillers)])
    losses = draws.losses(scores.expand(2, 1, 3, 12), torch.tensor(further))
    for loss, target in zip(losses.tolist(), [*fillers, None], strict=True):
        others = [other for other in fillers if other != target]
        spans = {
            k: v + further * bool(others) for k, v in listed(scores[0], length, others).items()
        }
        total = math.log(1 + sum(map(math.exp, spans.values())))
        assert loss == pytest.approx(total - spans.get(target, 0), abs=1e-3)


@given(st.integers(0, 999), st.integers(1, 9), st.booleans())
def test_fillers_overlap_only_where_they_may_and_the_first_is_the_likeliest(seed, length, may):
    scores = random_scores(seed, 3, length)
    found = draw_fillers(scores, torch.zeros(3), torch.full((3, 3), may), 1e-6)
    for a, b in combinations(found, 2):
        assert is_apart(a[1:3], b[1:3]) or (may and a.role != b.role)
    chances = {
        (role, *span): math.exp(score) / (1 + sum(map(math.exp, spans.values())))
        for role, spans in enumerate(listed(own, length) for own in scores)
        for span, score in spans.items()
    }
    assert found[0].probability == pytest.approx(max(chances.values()))
    assert found[0].probability == pytest.approx(chances[found[0][:3]])
