"""One score for each span and type, from the detector's strength and the type's profile."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..candidates import Spans
from ..constants import (
    DILUTION,
    FEW_TEXTS,
    MANY_TEXTS_DISCOUNT,
    NEAREST_DISCOUNT,
    REPEAT_STRENGTH,
    RUNNER_UP_SHARE,
    SAME_MENTION,
    STEEP_BELOW,
    SUGGESTION_MARGIN,
    SUGGESTION_SCORES,
    SYNONYM_ALLOWANCE,
    WORD_IN_SENSE,
)
from ..exemplars.calibration import confidence
from .boundaries import choose, find_options
from .mentions import Profile, Tokens
from .weights import Weights


class Evidence(NamedTuple):
    """The inputs of two logistic models, with a row for each peak."""

    event: Tensor  # Would someone who marks this type mark it?
    sense: Tensor  # Is it used in the sense that was taught?
    is_taught: Tensor


@dataclass(frozen=True, eq=False)
class Rescorer:
    weights: Weights
    # A type with no example has no profile, and keeps its detector's score.
    profiles: Mapping[str, Profile] = field(default_factory=dict)

    def __call__(
        self, label: str, tokens: Tokens, spans: Spans, strengths: Tensor, noise: float
    ) -> tuple[Tensor, Tensor]:
        """One type's scores, and which spans are worth a look. `noise` is a strength.

        Only its peaks, and the spans that overlap them, score above 0.
        """
        weights, profile = self.weights, self.profiles[label]
        scores, is_salient = (
            torch.zeros(len(strengths)),
            torch.zeros(len(strengths), dtype=torch.bool),
        )
        if not (options := find_options(tokens, spans, strengths.numpy(), profile)):
            return scores, is_salient
        best, odds = choose(options, tokens, spans, profile, weights)
        peaks, rows = strengths[options.peaks], torch.from_numpy(options.rows)
        evidence = weigh(tokens, spans.take(options.rows[best]), peaks, profile, weights)
        found = (evidence.event @ weights.event).sigmoid()
        found *= (evidence.sense @ weights.sense).sigmoid()
        found /= found + (1 - found) * max(1, profile.n_texts / FEW_TEXTS) ** MANY_TEXTS_DISCOUNT
        found = found.maximum(confidence(peaks) * evidence.is_taught)

        lowest = torch.where(peaks >= SUGGESTION_MARGIN * noise, *SUGGESTION_SCORES)
        is_salient[rows[best][found >= lowest]] = True
        shares = RUNNER_UP_SHARE * odds
        shares[best] = 1
        return scores.scatter_reduce_(0, rows, found[options.owners] * shares, "amax"), is_salient


def weigh(
    tokens: Tokens, spans: Spans, strengths: Tensor, profile: Profile, weights: Weights
) -> Evidence:
    """`spans` are the ones chosen for peaks of these strengths."""
    mentions = tokens.mentions(spans, weights)
    likeness, nearest = profile.likeness(mentions)
    broad, narrow, narrowest = weights.usual_likeness
    in_word, in_sense, _ = (likeness - profile.usual_likeness(broad, narrowest)).T

    sentences = tokens.sentences[spans.starts]
    is_earlier = (sentences[:, None] == sentences) & (spans.starts[:, None] >= spans.ends)
    earlier = (strengths * torch.from_numpy(is_earlier)).amax(1)
    constant = torch.ones_like(strengths)
    event = [
        constant,
        strengths,
        strengths.clamp(max=STEEP_BELOW),
        (earlier - REPEAT_STRENGTH).clamp(min=0),
        (mentions.word - profile.mentions.word.mean(0)) @ weights.triggerness,
        in_sense - WORD_IN_SENSE * in_word,
        constant * profile.phrase_share,
    ]

    # This model can rule a span out, so it gives more benefit of the doubt: to a longer sentence,
    # which has more that is beside the point; to a span that is very like one unusual example;
    # and to a synonym, which is less like the triggers in every layer.
    ratios = tokens.sentence_lengths(spans) / np.median(profile.taught.sentence_length)
    excess = torch.from_numpy(np.log(ratios.clip(1, np.e))).float()[:, None]
    usual = profile.usual_likeness(broad, narrow) * (1 - torch.tensor(DILUTION) * excess)
    in_word, in_sense, in_context = (likeness.maximum(nearest - NEAREST_DISCOUNT) - usual).T
    in_sense = in_sense - torch.where(in_word > 0, WORD_IN_SENSE, SYNONYM_ALLOWANCE) * in_word
    sense = [constant, in_sense, in_context]
    return Evidence(torch.stack(event, 1), torch.stack(sense, 1), nearest[:, 0] >= SAME_MENTION)
