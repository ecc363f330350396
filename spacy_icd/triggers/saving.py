"""The recommender's model as a state to save."""

from dataclasses import replace

import numpy as np
import torch

from ..components.concealing import Concealer
from ..data.store import Store
from ..storage.state import State
from .adapter.model import Adapter
from .exemplars import saving
from .exemplars.labelling import word_key
from .exemplars.publishing import anonymous
from .exemplars.rows import select
from .heads import Heads
from .model import HeadUse, TriggerModel
from .rescoring import saving as rescoring


def public_state(model: TriggerModel, store: Store, conceal: Concealer) -> State:
    words = (
        [word_key(own.text[start:end]) for own in store for start, end, _ in own.triggers]
        if model.vetoes
        else []
    )

    def shipped(vetoes: np.ndarray) -> np.ndarray:
        rows = anonymous(select(vetoes, (vetoes["text"] == 0) | np.isin(vetoes["word"], words)))
        rows["inherited"] = -1
        return rows

    heads = model.heads.state_dict() if model.heads else {}
    return State(
        detectors=saving.public_state(model.detectors, conceal),
        rescorer=model.rescorer and rescoring.public_state(model.rescorer),
        choices=[*model.choices, *model.inherited_choices],
        vetoed=list(model.vetoes),
        vetoes=saving.pack(list(map(shipped, model.vetoes.values()))),
        adapter=model.adapter and model.adapter.to_state(),
        heads={name: weight.numpy() for name, weight in heads.items()},
        uses=model.uses,
        is_trained=model.is_trained,
        patterns=sorted(model.patterns),
    )


def from_public_state(state: State) -> TriggerModel:
    heads = None
    if weights := {name: torch.tensor(weight) for name, weight in state["heads"].items()}:
        max_length, width = weights["lengths.weight"].shape
        heads = Heads(weights["edges.weight"].shape[1], width, max_length, len(weights["groups"]))
        heads.load_state_dict(weights)
    return TriggerModel(
        detectors=saving.from_public_state(state["detectors"]),
        rescorer=rescoring.from_public_state(state["rescorer"]) if state.get("rescorer") else None,
        inherited_choices=state["choices"],
        vetoes=dict(zip(state["vetoed"], saving.unpack(state["vetoes"]), strict=True)),
        adapter=Adapter.from_state(state["adapter"]) if state.get("adapter") else None,
        heads=heads,
        uses={label: HeadUse(use) for label, use in state["uses"].items()},
        is_trained=state["is_trained"],
        patterns=frozenset(state["patterns"]),
    )


def private_state(model: TriggerModel) -> State:
    return State(
        detectors=saving.private_state(model.detectors),
        rescorer=model.rescorer and rescoring.private_state(model.rescorer),
        choices=model.choices,
        inherited_choices=model.inherited_choices,
        vetoes=saving.pack(list(model.vetoes.values())),
        edges=model.heads.edges.weight.detach().numpy() if model.heads else None,
    )


def with_private_state(public: TriggerModel, state: State) -> TriggerModel:
    if public.heads:
        public.heads.edges.weight.data = torch.tensor(state["edges"])
    return replace(
        public,
        detectors=saving.from_private_state(state["detectors"], public.detectors),
        rescorer=public.rescorer
        and rescoring.with_private_state(public.rescorer, state["rescorer"]),
        choices=state["choices"],
        inherited_choices=state["inherited_choices"],
        vetoes=dict(zip(public.vetoes, saving.unpack(state["vetoes"]), strict=True)),
    )
