"""Detectors as a state to save: whole beside the examples, or only as they are shipped."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from ...components.concealing import Concealer
from .calibration import HeldOut
from .detector import Detector, Inherited
from .detectors import Detectors
from .expansions import Expansion
from .publishing import publish
from .rows import concatenate, row_type
from .screening import Misses


def public_state(detectors: Detectors, conceal: Concealer) -> dict[str, Any]:
    published = [publish(detector.final, conceal) for detector in detectors.by_type.values()]
    held_out = [detector.held_out for detector in detectors.by_type.values()]
    inherited = list(map(Inherited.of, published, held_out, strict=True))
    return {
        "held_out": dict(zip(detectors.labels, map(asdict, held_out), strict=True)),
        "rows": pack([part.rows for part in inherited]),
    }


def from_public_state(state: Mapping[str, Any]) -> Detectors:
    pairs = zip(state["held_out"].items(), unpack(state["rows"]), strict=True)
    return Detectors(
        {
            label: Detector.inheriting(Inherited(rows, HeldOut(**held_out)))
            for (label, held_out), rows in pairs
        }
    )


def private_state(detectors: Detectors) -> dict[str, Any]:
    rows, described = [], {}
    for label, own in detectors.by_type.items():
        inherited = own.inherited.rows if own.inherited else own.final.rows[:0]
        rows += [own.first_stage.rows, *own.misses, own.final.rows, inherited]
        described[label] = {
            "own_texts": own.own_texts,
            "weights": [own.first_stage.weights.numpy(), own.final.weights.numpy()],
            "held_out": asdict(own.held_out),
        }
    return {"detectors": described, "rows": pack(rows)}


def from_private_state(state: Mapping[str, Any], public: Detectors) -> Detectors:
    """`public` has the same detectors as they are shipped, so that they needn't be worked out."""
    rows, by_type = iter(unpack(state["rows"])), {}
    for label, own in state["detectors"].items():
        first, hard, weak, final, inherited = (next(rows) for _ in range(5))
        first_weights, final_weights = map(torch.tensor, own["weights"])
        held_out = HeldOut(**own["held_out"])
        by_type[label] = Detector(
            tuple(own["own_texts"]),
            Expansion(first, first_weights),
            Misses(hard, weak),
            Expansion(final, final_weights, public.by_type[label].final),
            held_out,
            Inherited(inherited, held_out) if len(inherited) else None,
        )
    return Detectors(by_type)


def pack(parts: Sequence[np.ndarray]) -> dict[str, Any] | None:
    """Each vector is written once, however many types use it."""
    if not parts:
        return None
    spans = np.concatenate([part["span"] for part in parts])
    _, firsts, numbers = np.unique(spans, return_index=True, return_inverse=True)
    rows = concatenate(parts)
    fields = {name: rows[name] for name in rows.dtype.names or () if name != "vector"}
    sizes = list(map(len, parts))
    return {"sizes": sizes, "fields": fields, "vectors": rows["vector"][firsts], "numbers": numbers}


def unpack(packed: Mapping[str, Any] | None) -> list[np.ndarray]:
    if packed is None:
        return []
    rows = np.zeros(len(packed["numbers"]), row_type(packed["vectors"].shape[1]))
    rows["vector"] = packed["vectors"][packed["numbers"]]
    for name, values in packed["fields"].items():
        rows[name] = values
    return np.split(rows, np.cumsum(packed["sizes"])[:-1])
