"""Where a trigger begins and ends: a choice among the spans around a detector's peak."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..candidates import Shape, Spans
from ..constants import LOWEST_PEAK, PRECEDENCE, SAME_MENTION, SAME_WORDS
from ..decoding import apart
from .mentions import Profile, Tokens
from .weights import Weights


class Options(NamedTuple):
    """Each peak of one type's strength, paired with every span that overlaps it."""

    peaks: np.ndarray  # The rows of the peaks' spans.
    owners: np.ndarray  # For each pair, its peak's number,
    rows: np.ndarray  # and its span's row.
    features: Tensor  # [pairs, features]
    # Above the model: 2 or more for a taught span, and 1 for a peak on the words of one.
    precedence: Tensor


def find_options(
    tokens: Tokens, spans: Spans, strengths: np.ndarray, profile: Profile
) -> Options | None:
    if not (found := sorted(apart(spans, np.where(strengths >= LOWEST_PEAK, strengths, 0)))):
        return None
    peaks = np.array(found)
    starts, ends = spans.starts[peaks], spans.ends[peaks]
    owners, rows = np.nonzero((spans.starts < ends[:, None]) & (spans.ends > starts[:, None]))
    own, share = spans.take(rows), profile.phrase_share

    # The weakest strengths are only upper bounds.
    strength = strengths[rows].clip(min=LOWEST_PEAK / 2)
    taught_lengths = profile.taught.length
    n_as_long = (tokens.lengths(own)[:, None] == taught_lengths).sum(1)
    best_word = (own.pooling(tokens.words).vectors @ profile.mentions.word.T).amax(1)
    first, last = tokens.senses[own.starts], tokens.senses[own.ends - 1]
    as_first, as_last = first @ profile.edges[0].T, last @ profile.edges[1].T
    features = [
        strength / strengths[peaks][owners],
        own.shapes == Shape.WORDS,
        own.shapes >= Shape.CUTS_ONE,
        (own.starts <= starts[owners]) & (own.ends >= ends[owners]),
        share * (own.shapes == Shape.WORD),
        share * (rows == peaks[owners]),
        np.log((n_as_long + 0.3) / (len(taught_lengths) + 1.5)),
        best_word,
        as_first.amax(1) + as_last.amax(1),
        as_first.mean(1) + as_last.mean(1),
    ]
    table = torch.from_numpy(np.stack(features, 1, dtype=np.float32))
    # The detector has seen these words marked, with the spans around them, so it knows better.
    is_known = torch.from_numpy(rows == peaks[owners]) & (best_word >= SAME_WORDS)
    return Options(peaks, owners, rows, table, is_known + 2 * (best_word >= SAME_MENTION))


def edge_vectors(tokens: Tokens, spans: Spans) -> Tensor:
    """Each span's first word, its last, the one before, the one after and their sum, end to end."""
    first, last = tokens.senses[spans.starts], tokens.senses[spans.ends - 1]
    return torch.cat([first, last, *tokens.neighbours(spans), spans.pooling(tokens.senses).sums], 1)


def choose(
    options: Options, tokens: Tokens, spans: Spans, profile: Profile, weights: Weights
) -> tuple[np.ndarray, Tensor]:
    """Each peak's best pair, and each pair's odds against that."""
    logits = options.features @ weights.boundary + PRECEDENCE * options.precedence
    if share := profile.phrase_share:
        logits += share * (edge_vectors(tokens, spans.take(options.rows)) @ weights.edges)
    order = np.lexsort((-logits.numpy(), options.owners))
    best = order[options.owners.searchsorted(np.arange(len(options.peaks)))]
    return best, (logits - logits[best][options.owners]).exp()
