"""For the types view."""

import json
from collections import Counter, defaultdict
from dataclasses import asdict
from statistics import mean
from typing import Annotated, Any

from fastapi import APIRouter, Body
from spacy.util import minibatch

from ...components.base import components_of
from ...components.reader import Reader
from ...data.types import parse_definitions
from ...pipelines import known_types
from ...training.report import describe_types
from ..changes import Names
from ..session import Session
from .parameters import Id, Key, Number

# The history of first suggestions has at most this many points, of at least this many events each.
_POINTS, _EVENTS_A_POINT = 20, 5
_EXAMPLES_A_PAGE = 20
_UNLEARNED = {"triggers": 0, "definition": None}


def routes(session: Session) -> APIRouter:
    router, workspace, model = APIRouter(prefix="/api"), session.workspace, session.worker.model

    def described() -> list[dict[str, Any]]:
        components, reader = components_of(model.nlp), Reader(model.nlp, model.encoder)
        reports = describe_types(components, known_types(model.nlp), reader)
        inherited = {name for component in components for name in component.inherited_labels}
        outcomes = defaultdict(list)
        for (own,) in workspace.database.rows("SELECT outcomes FROM current ORDER BY id"):
            for name, was_first in json.loads(own):
                outcomes[name].append(was_first)
        return [
            {
                "name": name,
                **(asdict(reports[name]) if name in reports else _UNLEARNED),
                "roles": roles_of(name),
                "is_inherited": name in inherited,
                "first_right": _over_time(outcomes[name]),
            }
            for name in workspace.types.names
        ]

    def roles_of(name: str) -> list[dict[str, Any]]:
        events = (e for own in model.store.by_type.get(name, ()) for e in own.events)
        counts = Counter(
            a["role"] for e in events if e["type"] == name for a in e.get("arguments", ())
        )
        return [{"name": role, "arguments": counts[role]} for role in model.roles.get(name, ())]

    def examples_of(name: str, offset: int) -> dict[str, Any]:
        excerpts = (old for old in model.store.excerpts if name in old.types)
        found: list[Any] = [*reversed(model.store.by_type.get(name, [])), *excerpts]
        examples = [
            {
                "text": example.text,
                "events": [event for event in example.events if event["type"] == name],
                "is_reviewed": bool(
                    (text_id := workspace.texts.find(example.text))
                    and workspace.reviews.get(text_id).contributions
                ),
            }
            for example in found[offset : offset + _EXAMPLES_A_PAGE]
        ]
        return {"total": len(found), "examples": examples}

    @router.get("/types")
    async def list_types() -> list[dict[str, Any]]:
        return await session.ask(described)

    @router.get("/examples")
    async def examples(type: str, offset: Number = 0) -> dict[str, Any]:
        """The texts that a type is learned from, the base pipeline's too, newest first."""
        return await session.ask(lambda: examples_of(type, offset))

    @router.post("/types")
    def add_type(
        name: Annotated[str, Body()],
        definition: Annotated[str | None, Body()] = None,
        key: Key = None,
    ) -> dict[str, str]:
        """With a definition, if only an empty one, the type finds events at once."""

        def add() -> dict[str, str]:
            if definition is not None:
                workspace.types.define(parse_definitions([(name, definition)], "the type"))
            return {"name": workspace.types.add([name])[0]}

        return session.write(key, add)

    @router.post("/relabel")
    def relabel(
        changes: Annotated[Names | None, Body()] = None,
        roles: Annotated[dict[str, Names] | None, Body()] = None,
        merge: Annotated[bool | None, Body()] = None,
        key: Key = None,
    ) -> list[str]:
        """Old names to new ones. Types that get one name are merged, and null removes one.

        `roles` does the same within each type. If `merge` is true, the types' new names must be
        those of other types; if false, they must not.
        """
        if changes is roles is None:
            raise ValueError('give "changes", such as {"Old": "New"}, or "roles".')
        known = session.worker.ask(lambda: model.roles).result() if roles else {}

        def apply() -> list[str]:
            workspace.relabelling.change_roles(roles or {}, known)
            workspace.relabelling.change_types(changes or {}, merge)
            return workspace.types.names

        return session.write(key, apply)

    @router.get("/relabel")
    def undoable() -> list[dict[str, Any]]:
        """The relabellings that can be undone, newest first."""
        return workspace.relabelling.undoable()

    @router.post("/relabel/{change_id}/undo")
    def undo(change_id: Id, key: Key = None) -> list[str]:
        def apply() -> list[str]:
            workspace.relabelling.undo(change_id)
            return workspace.types.names

        return session.write(key, apply)

    return router


def _over_time(outcomes: list[bool]) -> list[float]:
    size = max(_EVENTS_A_POINT, -(-len(outcomes) // _POINTS))
    return [round(mean(map(float, batch)), 2) for batch in minibatch(outcomes, size)]
