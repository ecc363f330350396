"""Exemplars as JSON and safetensors. Each vector is written once, however many types use it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

from .calibration import HeldOut
from .detector import Detector
from .expansions import Expansion
from .lessons import Lesson, concatenate, row_type, select
from .screening import Misses
from .store import Exemplars

FILE = "exemplars.safetensors"


def write_exemplars(store: Exemplars, folder: Path) -> dict[str, Any] | None:
    lessons = store.lessons
    if not lessons:
        return None
    rows = concatenate([*(lesson.rows for lesson in lessons), *store.names.values()])
    arrays = {name: np.ascontiguousarray(rows[name]) for name in rows.dtype.names or ()}
    for number, one in enumerate(store.detectors.values()):
        for part, used in (
            ("draft", one.draft.rows),
            ("hard", one.misses.hard),
            ("faint", one.misses.faint),
            ("final", one.final.rows),
        ):
            arrays[f"{number}.{part}.span"] = used["span"].copy()
            arrays[f"{number}.{part}.role"] = used["role"].copy()
        arrays[f"{number}.draft.weights"] = one.draft.weights.numpy()
        arrays[f"{number}.final.weights"] = one.final.weights.numpy()
    save_file(arrays, folder / FILE)

    # Most lessons share their sets of types with many others.
    sets = list(dict.fromkeys(one for each in lessons for one in (each.checked, each.ruled_out)))
    numbers = {one: number for number, one in enumerate(sets)}
    return {
        "type_sets": [sorted(one) for one in sets],
        "lessons": [
            {
                "text": lesson.text,
                "n_rows": len(lesson.rows),
                "roles": lesson.roles,
                "checked": numbers[lesson.checked],
                "ruled_out": numbers[lesson.ruled_out],
            }
            for lesson in lessons
        ],
        "names": list(store.names),
        "detectors": {
            label: {"own_texts": one.own_texts, "held_out": asdict(one.held_out)}
            for label, one in store.detectors.items()
        },
    }


def read_exemplars(state: dict[str, Any] | None, folder: Path) -> Exemplars:
    if state is None:
        return Exemplars()
    arrays = load_file(folder / FILE)
    rows = np.empty(len(arrays["vector"]), row_type(arrays["vector"].shape[1]))
    for name in rows.dtype.names or ():
        rows[name] = arrays[name]

    sizes = [*(one["n_rows"] for one in state["lessons"]), *(1 for _ in state["names"])]
    parts = iter(np.split(rows, np.cumsum(sizes)[:-1]))
    sets = list(map(frozenset, state["type_sets"]))
    texts: dict[int, tuple[Lesson, ...]] = {}
    for one in state["lessons"]:
        roles = {
            label: {int(span): role for span, role in own.items()}
            for label, own in one["roles"].items()
        }
        lesson = Lesson(
            one["text"], next(parts), roles, sets[one["checked"]], sets[one["ruled_out"]]
        )
        texts[lesson.text] = (*texts.get(lesson.text, ()), lesson)
    names = dict(zip(state["names"], parts, strict=True))

    places = {span: place for place, span in enumerate(rows["span"].tolist())}

    def used(prefix: str) -> np.ndarray:
        if prefix.endswith("faint") and f"{prefix}.span" not in arrays:
            return rows[:0]  # Release 0.1.0 kept faint rows among the hard ones.
        spans = arrays[f"{prefix}.span"].tolist()
        found = select(rows, np.array([places[span] for span in spans], np.int64))
        found["role"] = arrays[f"{prefix}.role"]
        return found

    def expansion(prefix: str) -> Expansion:
        return Expansion(used(prefix), torch.tensor(arrays[f"{prefix}.weights"]))

    detectors = {
        label: Detector(
            tuple(one["own_texts"]),
            expansion(f"{number}.draft"),
            Misses(used(f"{number}.hard"), used(f"{number}.faint")),
            expansion(f"{number}.final"),
            HeldOut(**one["held_out"]),
        )
        for number, (label, one) in enumerate(state["detectors"].items())
    }
    return Exemplars(texts, names, detectors)
