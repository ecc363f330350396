"""Everything the recommender has learned, and the one score per span and type that it gives."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..data.types import Renaming
from .adapter.model import Adapter
from .adapter.network import Inputs
from .candidates import Spans
from .constants import MIN_JOINT_CONFIDENCE, VETO_RANGE
from .decoding import Scores, columns
from .exemplars.calibration import confidence
from .exemplars.detectors import Detectors, explain_away
from .exemplars.rows import vectors_of
from .heads import Heads
from .rescoring.mentions import Tokens
from .rescoring.rescorer import Rescorer
from .rivals import Choices, rival_matrix


class HeadUse(StrEnum):
    """What the heads' output for a type is used for."""

    SCORE = "score"  # The detectors lack the examples that the heads were trained on.
    RESCALE = "rescale"
    NONE = "none"  # The last round had no example of it, so the heads have drifted.


@dataclass(frozen=True, eq=False)
class TriggerModel:
    # Fitted from the store.
    detectors: Detectors = field(default_factory=Detectors)
    # None if no weights are shipped for the encoder, or if the pipeline was fitted without them.
    rescorer: Rescorer | None = None
    choices: Choices = ()
    inherited_choices: Choices = ()
    # For each type that trained weights score: the rows of spans near which they have no say.
    vetoes: Mapping[str, np.ndarray] = field(default_factory=dict)

    # Trained in rounds: the adapter by default, and the heads by the ICD paper's method.
    adapter: Adapter | None = None
    # `uses` has the heads' types, in the order of their outputs.
    heads: Heads | None = None
    uses: Mapping[str, HeadUse] = field(default_factory=dict)
    is_trained: bool = False
    # Hashes of the parts of speech that training triggers had.
    patterns: frozenset[int] = frozenset()

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys([*self.detectors.labels, *self.head_types(HeadUse.SCORE)]))

    @cached_property
    def rivals(self) -> np.ndarray:
        """[types, types]: whether one type may displace the other on a span."""
        among_all = self.labels, self.head_types(HeadUse.SCORE)
        return rival_matrix(self.labels, [*self.choices, *self.inherited_choices, among_all])

    @cached_property
    def groups(self) -> np.ndarray:
        """A number for each type. Spans compete only with those of the same group.

        A type with no example and no rival has a group to itself, so that defining it changes no
        other type's events. The rest are group 0.
        """
        detectors = self.detectors.by_type
        is_bare = [name in detectors and not len(detectors[name].triggers) for name in self.labels]
        is_alone = np.array(is_bare, bool) & (self.rivals.sum(1) == 1)
        return is_alone.cumsum() * is_alone

    def head_types(self, wanted: HeadUse) -> list[str]:
        return [label for label, use in self.uses.items() if use == wanted and self.is_trained]

    @torch.no_grad()
    def __call__(
        self,
        states: Tensor,
        spans: Spans,
        alpha: float,
        advice_weight: float,
        tokens: Tokens | None = None,
    ) -> Scores:
        """Without `tokens`, the detectors' findings are not rescored."""
        labels, fitted = self.labels, self.detectors.labels
        scored = self.head_types(HeadUse.SCORE)
        rescaled = [label for label in self.head_types(HeadUse.RESCALE) if label in fitted]
        scores = torch.zeros(len(spans.starts), len(labels))
        salience = torch.zeros(len(scores))
        trigger = joint = scores
        if self.heads and (scored or rescaled):
            output = self.heads(states, spans)
            trigger, joint = output.trigger_logits.sigmoid(), output.joint

        if fitted:
            advice = torch.zeros(len(scores), len(fitted))
            own = columns(fitted, rescaled)
            advice[:, own] = advice_weight * (2 * joint[:, columns(self.uses, rescaled)] - 1)
            scores[:, : len(fitted)], is_salient = self._detect(states, spans, advice, tokens)
            salience = scores.amax(1) * is_salient
        if scored:
            joint = joint[:, columns(self.uses, scored)] * self._unvetoed(states, spans, scored)
            proposed = (trigger >= alpha) & (joint.amax(1) >= MIN_JOINT_CONFIDENCE)
            own = columns(labels, scored)
            scores[:, own] = scores[:, own].maximum(joint * proposed[:, None])
            salience = salience.maximum(trigger * proposed)
        return Scores(scores, salience)

    def adapted(self, found: Scores, states: Tensor, spans: Spans, inputs: Inputs) -> Scores:
        """What the model has `found` so far, as its adapter revises it."""
        if not (adapter := self.adapter):
            return found
        shares = self._unvetoed(states, spans, adapter.labels)
        return adapter.revise(found, self.labels, adapter.logits(inputs), shares)

    def with_head_types(self, labels: Iterable[str], heads: Heads) -> TriggerModel:
        """Make room in the heads for types that they are about to be trained on."""
        uses = dict(self.uses)
        for label in labels:
            if not self.is_trained or uses.get(label) != HeadUse.SCORE:
                detector = self.detectors.by_type.get(label)
                has_examples = detector and len(detector.triggers)
                uses[label] = HeadUse.RESCALE if has_examples else HeadUse.SCORE
        if len(uses) > len(self.uses):
            heads.add_types(len(uses) - len(self.uses))
        return replace(self, heads=heads, uses=uses)

    def with_heads_alone(self) -> TriggerModel:
        uses = {
            name: HeadUse.SCORE if use == HeadUse.RESCALE else use
            for name, use in self.uses.items()
        }
        return TriggerModel(
            heads=self.heads, uses=uses, is_trained=self.is_trained, patterns=self.patterns
        )

    def with_heads_renamed(self, renaming: Renaming) -> TriggerModel:
        if not renaming or not self.heads:
            return self
        uses: dict[str, HeadUse] = {}
        moves: dict[str, int] = {}
        for new, olds in renaming.groups([*self.uses, *self.labels]).items():
            if trained := [old for old in olds if old in self.uses]:
                moves |= dict.fromkeys(trained, len(uses))
                parts = {self.uses.get(old, HeadUse.NONE) for old in olds}
                ranked = (HeadUse.SCORE, HeadUse.NONE, HeadUse.RESCALE)
                uses[new] = next(use for use in ranked if use in parts)
        heads = copy.deepcopy(self.heads)
        heads.regroup_types([moves.get(old) for old in self.uses])
        return replace(self, heads=heads, uses=uses)

    def _detect(
        self, states: Tensor, spans: Spans, advice: Tensor, tokens: Tokens | None
    ) -> tuple[Tensor, Tensor]:
        """The scores of the types that have detectors, and which spans are worth a look."""
        labels, strengths = self.detectors.labels, self.detectors.strengths(states, spans)

        def advised(strengths: Tensor) -> Tensor:
            # The heads scale evidence and make none, so what was rejected stays rejected.
            return strengths + advice * strengths.clamp(min=0)

        plain = explain_away(strengths, spans, self.groups[: len(labels)])
        noise = self.detectors.suggestion_strength
        scores = confidence(advised(plain))
        # The heads may rank a suggestion lower, but never hide it from the reviewer.
        is_salient = plain.maximum(advised(plain)) >= noise
        if self.rescorer and tokens:
            for column, (label, own) in enumerate(zip(labels, advised(strengths).T, strict=True)):
                if label in self.rescorer.profiles:
                    rescored = self.rescorer(label, tokens, spans, own, noise)
                    scores[:, column], is_salient[:, column] = rescored
        return scores, is_salient.any(1)

    def _unvetoed(self, states: Tensor, spans: Spans, labels: Sequence[str]) -> Tensor:
        """Teaching leaves trained weights alone, so near a correction their say fades out."""
        shares, (start, end) = torch.ones(len(spans.starts), len(labels)), VETO_RANGE
        vetoed = [label for label in labels if len(self.vetoes.get(label, ()))]
        if vetoed and len(shares):
            pool = spans.pooling(states)
            for label, column in zip(vetoed, columns(labels, vetoed), strict=True):
                closest = pool(states @ vectors_of(self.vetoes[label]).T).amax(1)
                shares[:, column] = ((end - closest) / (end - start)).clamp(0, 1)
        return shares
