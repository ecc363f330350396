"""All lessons, and a detector for each type that is always the fit of those lessons."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice

import numpy as np
import torch
from torch import Tensor

from ..candidates import Pooling, Spans
from . import svm
from .calibration import suggestion_strength
from .detector import PRIORS, Detector, explain_away, fit_detector, fit_draft, hard_rows
from .lessons import Lesson, Role, concatenate, evidence, select, vectors_of

MAX_OWN_TEXTS = 200
MAX_BYTES = 240 * 2**20

Texts = Mapping[int, tuple[Lesson, ...]]


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Immutable: every change returns a new store, so a failed one leaves nothing behind."""

    # Each text's versions, oldest first, by the text's hash and in the order of teaching.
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

    def strengths(self, states: Tensor, spans: Spans) -> Tensor:
        """The evidence for each span and type."""
        # A span's cosines are sums of its tokens', so the large products are per token.
        pool, priors = Pooling(spans, states), PRIORS[spans.shapes]
        columns = [
            one.strengths(
                priors + svm.kernel(pool(states @ one.final.vectors.T)) @ one.final.weights
            )
            for one in self.detectors.values()
        ]
        return explain_away(torch.stack(columns, 1), spans)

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

    def with_lessons(
        self, lessons: Iterable[Lesson], names: Mapping[str, np.ndarray]
    ) -> "Exemplars":
        changes: dict[int, tuple[Lesson, ...]] = {}
        for lesson in lessons:
            versions = changes.get(lesson.text, self.texts.get(lesson.text, ()))
            if (updated := _with_version(versions, lesson)) is not versions:
                changes[lesson.text] = updated
        store = replace(self, names={**names, **self.names})._with_texts(changes)
        return store.pruned(MAX_BYTES)

    def without_lessons(self, lessons: Collection[Lesson]) -> "Exemplars":
        return self._with_texts(
            {
                gone.text: tuple(one for one in self.texts[gone.text] if one not in lessons)
                for gone in lessons
            }
        )

    def relabelled(self, sources: Mapping[str, Sequence[str]]) -> "Exemplars":
        """Under new names, each standing for some old ones. The types left out are removed."""
        texts = {
            key: tuple(lesson.relabelled(sources) for lesson in versions)
            for key, versions in self.texts.items()
        }
        names, detectors = {}, {}
        for new, olds in sources.items():
            if named := [old for old in olds if old in self.names]:
                names[new] = self.names[new if new in named else named[0]]
                is_merged = len(olds) > 1
                detector = (
                    _fit(new, texts, names[new]) if is_merged else self.detectors.get(olds[0])
                )
                if detector:
                    detectors[new] = detector
        useful = {
            key: versions
            for key, versions in texts.items()
            if any(lesson.roles or lesson.checked for lesson in versions)
        }
        return Exemplars(useful, names, detectors)

    def pruned(self, max_bytes: int) -> "Exemplars":
        """Drop rows that no detector rests on, oldest first. Scores stay as they are."""
        excess = self.n_bytes - max_bytes
        if excess <= 0:
            return self
        used = {
            span
            for one in self.detectors.values()
            for rows in (one.draft.rows, one.hard)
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

    def _with_texts(self, changes: Texts) -> "Exemplars":
        """Change some texts' versions, and refit only the types that this can move."""
        texts = {key: versions for key, versions in {**self.texts, **changes}.items() if versions}
        touched = [one for key in changes for one in (*self.texts.get(key, ()), *changes[key])]
        named = dict.fromkeys(label for lesson in touched for label in lesson.roles)
        detectors = {}
        for label in dict.fromkeys([*self.detectors, *named]):
            detector = self.detectors.get(label)
            if detector is None:
                detector = _fit(label, texts, self.names[label]) if label in self.names else None
            elif any(lesson.concerns(label) for lesson in touched):
                own = _own_texts(label, texts) if label in named else detector.own_texts
                if own != detector.own_texts or any(key in changes for key in own):
                    detector = _fit(label, texts, self.names[label])
                else:
                    detector = _revise(label, detector, changes)
            if detector:
                detectors[label] = detector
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


def _own_texts(label: str, texts: Texts) -> tuple[int, ...]:
    def has_trigger(versions: Sequence[Lesson]) -> bool:
        return any(label in lesson.roles for lesson in versions) and any(
            (rows["role"] == Role.MARKED).any() for rows in evidence(versions, label)
        )

    return tuple(islice((key for key in texts if has_trigger(texts[key])), MAX_OWN_TEXTS))


def _fit(label: str, texts: Texts, name: np.ndarray) -> Detector | None:
    own = _own_texts(label, texts)
    if not own:
        return None
    draft = fit_draft(concatenate([name, *_evidence(label, texts, own)]), len(own) == MAX_OWN_TEXTS)
    others = _evidence(label, texts, (key for key in texts if key not in own))
    blocks = [concatenate(others[i : i + 256]) for i in range(0, len(others), 256)]
    hard = concatenate([name[:0], *(hard_rows(draft, block) for block in blocks)])
    return fit_detector(own, draft, hard)


def _revise(label: str, detector: Detector, changes: Texts) -> Detector:
    """Follow changes to other texts, which leave the draft as it is."""
    kept = select(detector.hard, ~np.isin(detector.hard["text"], list(changes)))
    fresh = concatenate([kept[:0], *_evidence(label, changes, changes)])
    added = hard_rows(detector.draft, fresh)
    if len(kept) == len(detector.hard) and not len(added):
        return detector
    return fit_detector(detector.own_texts, detector.draft, concatenate([kept, added]))


def _evidence(label: str, texts: Texts, keys: Iterable[int]) -> list[np.ndarray]:
    return [rows for key in keys for rows in evidence(texts[key], label)]


def _keeping(lesson: Lesson, used: set[int]) -> Lesson:
    marked = {span for roles in lesson.roles.values() for span in roles if roles[span] > Role.NEAR}
    keep = [span in used or span in marked for span in lesson.rows["span"].tolist()]
    return replace(lesson, rows=select(lesson.rows, np.array(keep, bool)))
