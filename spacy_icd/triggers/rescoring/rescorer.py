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
    REPEAT_STRENGTH,
    RUNNER_UP_SHARE,
    SAME_MENTION,
    STEEP_BELOW,
    SUGGESTION_MARGIN,
    SUGGESTION_SCORES,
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
    likeness = profile.likeness(mentions)
    usual = _usual_likeness(profile, weights, tokens.sentence_lengths(spans))
    in_word, in_sense, in_context = (likeness - usual).T
    in_sense = in_sense - WORD_IN_SENSE * in_word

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
        in_sense,
        constant * profile.phrase_share,
    ]
    sense = [constant, in_sense, in_context]
    return Evidence(torch.stack(event, 1), torch.stack(sense, 1), likeness[:, 0] >= SAME_MENTION)


def _usual_likeness(profile: Profile, weights: Weights, sentence_lengths: np.ndarray) -> Tensor:
    """A true mention should be as like the triggers as they are like each other.

    So a broad type asks less than a narrow one. But one text can't show how broad a type is, texts
    from one template make it look too narrow, and a longer sentence has more that is beside the
    point.
    """
    broad, narrow = weights.usual_likeness
    usual = profile.own_likeness.minimum(narrow) if profile.n_texts > 1 else broad
    excess = np.log(sentence_lengths.clip(min=1) / np.median(profile.taught.sentence_length)).clip(
        0, 1
    )
    return usual * (1 - torch.tensor(DILUTION) * torch.from_numpy(excess).float()[:, None])
