"""Everything the recommender has learned, and the one score per span and type that it gives."""

import copy
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from .candidates import Spans
from .exemplars.calibration import confidence
from .exemplars.saving import read_exemplars, write_exemplars
from .exemplars.store import Exemplars
from .heads import Heads

HEADS_FILE = "heads.safetensors"
# Between these cosines to a corrected span, the heads' score fades to nothing.
VETO_FROM, VETO_AT = 0.8, 0.95
MIN_JOINT = 0.01


class Say(StrEnum):
    """How much say the heads have in a type."""

    LEAD = "lead"  # The exemplars lack the examples that the heads were trained on.
    ADVISE = "advise"
    NONE = "none"  # The last round had no example of it, so the heads have drifted.


class Scores(NamedTuple):
    scores: Tensor  # [spans, types], from 0 to 1.
    salience: Tensor  # [spans]: how surely a span is some trigger, or 0 if not worth a look.


@dataclass(frozen=True, eq=False)
class TriggerModel:
    exemplars: Exemplars = field(default_factory=Exemplars)
    heads: Heads | None = None
    # The heads' types, in the order of their outputs.
    says: Mapping[str, Say] = field(default_factory=dict)
    is_trained: bool = False
    # Hashes of the parts of speech that training triggers had.
    patterns: frozenset[int] = frozenset()

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys([*self.exemplars.labels, *self._with_say(Say.LEAD)]))

    @cached_property
    def rivals(self) -> np.ndarray:
        """Which pairs of types someone has chosen between, [types, types].

        Other pairs may well share their triggers, so a new type doesn't displace an old one.
        """
        labels = self.labels
        chosen_from: dict[frozenset[str], set[str]] = {}
        for lesson in self.exemplars.lessons:
            for options in (lesson.checked, lesson.ruled_out):
                chosen_from.setdefault(options, set()).update(filter(lesson.marks, lesson.roles))
        places = {label: column for column, label in enumerate(labels)}
        pairs = np.eye(len(labels), dtype=bool)
        pairs[columns(labels, self._with_say(Say.LEAD))] = True
        for groups in chosen_from.items():
            one, other = ([places[name] for name in group if name in places] for group in groups)
            pairs[np.ix_(one, other)] = True
        return pairs | pairs.T

    @torch.no_grad()
    def __call__(self, states: Tensor, spans: Spans, alpha: float, advice_weight: float) -> Scores:
        labels, fitted = self.labels, self.exemplars.labels
        led = self._with_say(Say.LEAD)
        advised = [label for label in self._with_say(Say.ADVISE) if label in fitted]
        scores = torch.zeros(len(spans.starts), len(labels))
        salience = torch.zeros(len(scores))
        trigger = joint = scores
        if self.heads and (led or advised):
            output = self.heads(states, spans)
            trigger, joint = output.trigger_logits.sigmoid(), output.joint

        if fitted:
            strengths = self.exemplars.strengths(states, spans)
            # Advice may rank a suggestion lower, but never hides it from the reviewer.
            unadvised = strengths.amax(1)
            # It scales evidence and makes none, so what was rejected stays rejected.
            advice = advice_weight * (2 * joint[:, columns(self.says, advised)] - 1)
            own = columns(fitted, advised)
            strengths[:, own] += advice * strengths[:, own].clamp(min=0)
            scores[:, : len(fitted)] = confidence(strengths)
            strongest = unadvised.maximum(strengths.amax(1))
            salience = scores.amax(1) * (strongest >= self.exemplars.suggestion_strength)
        if led:
            joint = joint[:, columns(self.says, led)] * self._unvetoed(states, spans, led)
            proposed = (trigger >= alpha) & (joint.amax(1) >= MIN_JOINT)
            own = columns(labels, led)
            scores[:, own] = scores[:, own].maximum(joint * proposed[:, None])
            salience = salience.maximum(trigger * proposed)
        return Scores(scores, salience)

    def with_head_types(self, labels: Iterable[str], heads: Heads) -> TriggerModel:
        """Make room in the heads for types that they are about to be trained on."""
        says = dict(self.says)
        for label in labels:
            if not self.is_trained or says.get(label) != Say.LEAD:
                says[label] = Say.ADVISE if label in self.exemplars.detectors else Say.LEAD
        if len(says) > len(self.says):
            heads.add_types(len(says) - len(self.says))
        return replace(self, heads=heads, says=says)

    def without_exemplars(self) -> TriggerModel:
        """With the heads standing in for them."""
        says = {label: Say.LEAD if say == Say.ADVISE else say for label, say in self.says.items()}
        return replace(self, exemplars=Exemplars(), says=says)

    def relabelled(self, sources: Mapping[str, Sequence[str]]) -> TriggerModel:
        """Under new names, each standing for some old ones. The types left out are removed."""
        says: dict[str, Say] = {}
        moves: dict[str, int] = {}
        for new, olds in sources.items():
            if trained := [old for old in olds if old in self.says]:
                moves |= dict.fromkeys(trained, len(says))
                parts = {self.says.get(old, Say.NONE) for old in olds}
                says[new] = next(say for say in (Say.LEAD, Say.NONE, Say.ADVISE) if say in parts)
        heads = copy.deepcopy(self.heads)
        if heads:
            heads.regroup_types([moves.get(old) for old in self.says])
        return replace(self, exemplars=self.exemplars.relabelled(sources), heads=heads, says=says)

    def write(self, folder: Path) -> dict[str, Any]:
        if self.heads:
            save_file(self.heads.state_dict(), folder / HEADS_FILE)
        return {
            "has_heads": self.heads is not None,
            "says": self.says,
            "is_trained": self.is_trained,
            "patterns": sorted(self.patterns),
            "exemplars": write_exemplars(self.exemplars, folder),
        }

    @classmethod
    def read(cls, folder: Path, state: Mapping[str, Any]) -> TriggerModel:
        heads = None
        if state["has_heads"]:
            weights = load_file(folder / HEADS_FILE)
            max_length, width = weights["lengths.weight"].shape
            heads = Heads(
                weights["edges.weight"].shape[1], width, max_length, len(weights["groups"])
            )
            heads.load_state_dict(weights)
        says = {label: Say(say) for label, say in state["says"].items()}
        exemplars = read_exemplars(state["exemplars"], folder)
        return cls(exemplars, heads, says, state["is_trained"], frozenset(state["patterns"]))

    def _with_say(self, wanted: Say) -> list[str]:
        return [label for label, say in self.says.items() if say == wanted and self.is_trained]

    def _unvetoed(self, states: Tensor, spans: Spans, labels: Sequence[str]) -> Tensor:
        """Teaching leaves the heads alone, so near a correction their score is faded out."""
        shares = torch.ones(len(spans.starts), len(labels))
        for column, label in enumerate(labels):
            if len(corrected := self.exemplars.corrections.get(label, shares[:0])):
                closest = spans.pooling(states)(states @ corrected.T).amax(1)
                shares[:, column] = ((VETO_AT - closest) / (VETO_AT - VETO_FROM)).clamp(0, 1)
        return shares


def columns(labels: Iterable[str], wanted: Collection[str]) -> list[int]:
    """Where each of the wanted labels stands among `labels`."""
    places = {label: column for column, label in enumerate(labels)}
    return [places[label] for label in wanted]
