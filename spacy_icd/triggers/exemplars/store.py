"""All lessons, and a detector for each type that is always the fit of those lessons."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from ..candidates import Spans
from .calibration import suggestion_strength
from .detector import Detector, explain_away
from .expansions import PRIORS, Panel
from .fitting import fit_types, own_texts, revise_types
from .lessons import Lesson, Role, Texts, concatenate, evidence, select, vectors_of

MAX_BYTES = 180 * 2**20


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Immutable: every change returns a new store, so a failed one leaves nothing behind."""

    texts: Texts = field(default_factory=dict)
    # A row for each type's name.
    names: Mapping[str, np.ndarray] = field(default_factory=dict)
    detectors: Mapping[str, Detector] = field(default_factory=dict)

    @property
    def labels(self) -> list[str]:
        return list(self.detectors)

    @property
    def lessons(self) -> list[Lesson]:
        return [lesson for versions in self.texts.values() for lesson in versions]

    @property
    def mentioned(self) -> list[str]:
        """Every type that a lesson names or was checked for, known or not."""
        return sorted({name for one in self.lessons for name in (*one.roles, *one.checked)})

    @property
    def n_bytes(self) -> int:
        return sum(lesson.rows.nbytes for lesson in self.lessons)

    @cached_property
    def suggestion_strength(self) -> float:
        return suggestion_strength([one.held_out for one in self.detectors.values()])

    @cached_property
    def _panel(self) -> Panel:
        return Panel(one.final for one in self.detectors.values())

    def strengths(self, states: Tensor, spans: Spans) -> Tensor:
        """The evidence for each span and type."""
        pool = spans.pooling(states)
        # A span's cosines are sums of its tokens', so the large products are per token.
        margins = self._panel.margins(
            pool.vectors, PRIORS[spans.shapes], lambda others: pool(states @ others.T)
        )
        scales = torch.tensor([one.held_out.scale for one in self.detectors.values()])
        return explain_away((margins + 1) / scales, spans)

    @cached_property
    def corrections(self) -> dict[str, Tensor]:
        """By type, the vectors of spans that a person passed over or turned down."""
        found: dict[str, list[np.ndarray]] = {}
        for versions in self.texts.values():
            for label in {name for one in versions for name in (*one.roles, *one.ruled_out)}:
                for rows in evidence(versions, label):
                    wrong = np.isin(rows["role"], [Role.NEAR, Role.OTHER_TYPE, Role.REJECTED])
                    found.setdefault(label, []).append(select(rows, wrong))
        return {label: vectors_of(concatenate(parts)) for label, parts in found.items()}

    def with_lessons(self, lessons: Iterable[Lesson], names: Mapping[str, np.ndarray]) -> Exemplars:
        changes: dict[int, tuple[Lesson, ...]] = {}
        for lesson in lessons:
            versions = changes.get(lesson.text, self.texts.get(lesson.text, ()))
            if (updated := _with_version(versions, lesson)) is not versions:
                changes[lesson.text] = updated
        store = replace(self, names={**names, **self.names})._with_texts(changes)
        return store.pruned(MAX_BYTES)

    def without_lessons(self, lessons: Collection[Lesson]) -> Exemplars:
        return self._with_texts(
            {
                gone.text: tuple(one for one in self.texts[gone.text] if one not in lessons)
                for gone in lessons
            }
        )

    def relabelled(self, sources: Mapping[str, Sequence[str]]) -> Exemplars:
        """Under new names, each standing for some old ones. The types left out are removed."""
        texts = {
            key: tuple(lesson.relabelled(sources) for lesson in versions)
            for key, versions in self.texts.items()
        }
        names, detectors, merged = {}, {}, {}
        for new, olds in sources.items():
            if named := [old for old in olds if old in self.names]:
                names[new] = self.names[new if new in named else named[0]]
                if len(olds) > 1:
                    merged[new] = own_texts(new, texts)
                elif olds[0] in self.detectors:
                    detectors[new] = self.detectors[olds[0]]
        detectors |= fit_types(merged, texts, names, {})
        detectors = {new: detectors[new] for new in sources if new in detectors}
        useful = {
            key: versions
            for key, versions in texts.items()
            if any(lesson.roles or lesson.checked for lesson in versions)
        }
        return Exemplars(useful, names, detectors)

    def pruned(self, max_bytes: int) -> Exemplars:
        """Drop rows that no detector rests on, oldest first. Scores stay as they are."""
        excess = self.n_bytes - max_bytes
        if excess <= 0:
            return self
        used = {
            span
            for one in self.detectors.values()
            for rows in (one.draft.rows, *one.misses)
            for span in rows["span"].tolist()
        }
        texts = dict(self.texts)
        for key, versions in self.texts.items():
            texts[key] = tuple(_keeping(lesson, used) for lesson in versions)
            excess -= sum(one.rows.nbytes for one in versions)
            excess += sum(one.rows.nbytes for one in texts[key])
            if excess <= 0:
                break
        return replace(self, texts=texts)

    def _with_texts(self, changes: Texts) -> Exemplars:
        """Change some texts' versions, and refit only the types that this can move."""
        texts = {key: versions for key, versions in {**self.texts, **changes}.items() if versions}
        touched = [one for key in changes for one in (*self.texts.get(key, ()), *changes[key])]
        named = dict.fromkeys(label for lesson in touched for label in lesson.roles)
        refit, revised, detectors = {}, {}, {}
        labels = [
            label for label in dict.fromkeys([*self.detectors, *named]) if label in self.names
        ]
        for label in labels:
            old = self.detectors.get(label)
            if old and not any(lesson.concerns(label) for lesson in touched):
                detectors[label] = old
                continue
            own = old.own_texts if old and label not in named else own_texts(label, texts)
            if old and own == old.own_texts and changes.keys().isdisjoint(own):
                revised[label] = old
            else:
                refit[label] = own
        detectors |= revise_types(revised, changes, texts)
        detectors |= fit_types(refit, texts, self.names, self.detectors)
        detectors = {label: detectors[label] for label in labels if label in detectors}
        # An overruled mark returns if its correction is forgotten, and then needs its name.
        names = {
            label: name
            for label, name in self.names.items()
            if label in detectors or any(one.marks(label) for one in chain(*texts.values()))
        }
        return Exemplars(texts, names, detectors)


def _with_version(versions: tuple[Lesson, ...], lesson: Lesson) -> tuple[Lesson, ...]:
    """The same marks count once, as the newest version, checked for all they ever were."""
    twin = next((one for one in versions if one.roles == lesson.roles), None)
    if twin is None:
        return (*versions, lesson)
    if twin is versions[-1] and twin.checked >= lesson.checked:
        return versions
    fuller = max(twin, lesson, key=lambda one: len(one.rows))
    merged = replace(fuller, checked=twin.checked | lesson.checked, ruled_out=twin.ruled_out)
    return (*(one for one in versions if one is not twin), merged)


def _keeping(lesson: Lesson, used: set[int]) -> Lesson:
    marked = {span for roles in lesson.roles.values() for span in roles if roles[span] > Role.NEAR}
    keep = [span in used or span in marked for span in lesson.rows["span"].tolist()]
    return replace(lesson, rows=select(lesson.rows, np.array(keep, bool)))
