"""Format version 1, as it is opened. No other module knows its pipelines.

It kept vectors of its examples and not their texts, so what it knew is inherited: it predicts as
it did, and further examples start from it. Its replay memory becomes excerpts in the store.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from .state import State

type Values = Mapping[str, Any]

_MARKED, _VETOING = 5, (2, 3, 4)
_NOVELTY_NAMES = {"event_bar": "threshold", "extra_bar": "second_threshold", "bars": "thresholds"}
_HEAD_USES = {"lead": "score", "advise": "rescale", "none": "none"}


def migrated(folder: Path, values: Values) -> State:
    """The state of one pipe's folder, as the current format has it."""
    if "model" not in values:
        if values["layers"] is not None and not (folder / "tokenizer.json").is_file():
            raise ValueError("tokenizer.json is missing")
        return State({"precision": "float32", "normalises": False, **values})
    old = values["model"]
    if "exemplars" in old:
        model = _recommender(folder, old)
    else:
        model = _classifier(folder, old) if "keys" in old else _novelty(folder, old, values["fit"])
    return State(
        encoder=None,
        revision=None,
        definitions={
            name: text
            for name, text in values.get("descriptions", {}).items()
            if name in old["keys"]
        },
        new_labels=values["new_labels"],
        excerpts=list(map(_excerpt, values["memory"])),
        model=model,
    )


def _excerpt(record: Values) -> dict[str, Any]:
    return {
        "text": record["text"],
        "events": record["events"],
        "rejected": [(no["start"], no["end"], no["type"]) for no in record.get("rejected", ())],
        "looked_for": record["checked_types"],
        "ruled_out": [],
        "is_correction": False,
        "source": "teaching",
        "origin": "replay memory",
        "place": [0, 0],
    }


def _recommender(folder: Path, old: Values) -> dict[str, Any]:
    stored = old["exemplars"] or {"detectors": {}, "lessons": [], "type_sets": []}
    arrays = load_file(folder / "exemplars.safetensors") if old["exemplars"] else {}
    places = {span: place for place, span in enumerate(arrays["span"].tolist())} if arrays else {}

    def pack(parts: list[tuple[Any, ...]]) -> dict[str, Any] | None:
        """Each part has its spans, their roles and their weights."""
        if not parts:
            return None
        spans, roles, weights = (np.concatenate(column) for column in zip(*parts, strict=True))
        rows = np.array([places[span] for span in spans.tolist()], np.int64)
        fields = {name: arrays[name][rows] for name in ("text", "span", "word", "shape", "chosen")}
        fields |= {"role": roles, "inherited": weights, "length": np.ones(len(rows))}
        sizes = [len(part[0]) for part in parts]
        return {"sizes": sizes, "fields": fields, "vectors": arrays["vector"], "numbers": rows}

    def vetoes(label: str) -> tuple[Any, Any, Any]:
        roles = dict(_roles(stored, label))
        spans = np.array(
            [s for s, role in roles.items() if role in _VETOING and s in places], np.int64
        )
        return (
            spans,
            np.array([roles[span] for span in spans.tolist()], np.uint8),
            -np.ones(len(spans)),
        )

    finals = [
        tuple(arrays[f"{number}.final.{part}"] for part in ("span", "role", "weights"))
        for number in range(len(stored["detectors"]))
    ]
    chosen: dict[int, set[str]] = {}
    for lesson in stored["lessons"]:
        marked = [name for name, roles in lesson["roles"].items() if _MARKED in roles.values()]
        for options in (lesson["checked"], lesson["ruled_out"]):
            chosen.setdefault(options, set()).update(marked)
    vetoed = [label for label, say in old["says"].items() if say == "lead" and arrays]
    return {
        "detectors": {
            "held_out": {label: own["held_out"] for label, own in stored["detectors"].items()},
            "rows": pack(finals),
        },
        "choices": [(stored["type_sets"][options], sorted(own)) for options, own in chosen.items()],
        "vetoed": vetoed,
        "vetoes": pack(list(map(vetoes, vetoed))),
        "heads": load_file(folder / "heads.safetensors") if old["has_heads"] else {},
        "uses": {label: _HEAD_USES[say] for label, say in old["says"].items()},
        "is_trained": old["is_trained"],
        "patterns": old["patterns"],
        "remember": [],
    }


def _roles(stored: Values, label: str) -> Iterator[tuple[int, int]]:
    """What each lesson, from the oldest on, made of its spans for one type."""
    for lesson in stored["lessons"]:
        if label in stored["type_sets"][lesson["ruled_out"]]:
            for roles in lesson["roles"].values():
                yield from (
                    (int(span), _VETOING[1]) for span, role in roles.items() if role == _MARKED
                )
        yield from ((int(span), role) for span, role in lesson["roles"].get(label, {}).items())


def _classifier(folder: Path, old: Values) -> dict[str, Any]:
    arrays = load_file(folder / "classifier.safetensors")
    return {
        "labels": old["keys"],
        "weights": arrays.get("keys"),
        "head": _under("head.", arrays),
        "towers": _under("towers.", arrays),
        "shape": old["shape"],
        "trained": old["trained"],
    }


def _novelty(folder: Path, old: Values, fit: Values | None) -> dict[str, Any]:
    texts = old["bags"]["texts"]
    arrays = load_file(folder / "bags.safetensors") if texts else {}
    bags, first = [], 0
    for text, size, versions in texts:
        keys, first = arrays["keys"][first : first + size], first + size
        types: dict[str, list[int]] = {}
        for marked, _, checked, _ in versions:
            overruled = old["bags"]["type_sets"][checked]
            types = {name: words for name, words in types.items() if name not in overruled} | marked
        bags.append(
            [text, size, {name: np.flatnonzero(np.isin(keys, own)) for name, own in types.items()}]
        )
    state = load_file(folder / "novelty.safetensors") if fit else {}
    state = {_NOVELTY_NAMES.get(name, name): own for name, own in state.items()}
    fields = ("direction", "background", "threshold", "second_threshold")
    eventness = {name: state.pop(name) for name in fields if fit}
    labels = [name for _, _, types in bags for name in types]
    return {
        **{name: arrays.get(name) for name in ("codes", "is_common", "mean_codes")},
        "bags": bags,
        "labels": list(dict.fromkeys(labels)),
        "method": fit and fit["method"],
        "fit": fit and {"labels": fit["labels"], "eventness": eventness, "state": state},
    }


def _under(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {
        name.removeprefix(prefix): own for name, own in arrays.items() if name.startswith(prefix)
    }
