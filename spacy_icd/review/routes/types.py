"""For the types view."""

import json
from collections import defaultdict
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
from ..session import Session

# The history of first suggestions has at most this many points, of at least this many events each.
_POINTS, _EVENTS_A_POINT = 20, 5


def type_routes(session: Session) -> APIRouter:
    router, workspace, worker = APIRouter(prefix="/api"), session.workspace, session.worker

    def described() -> list[dict[str, Any]]:
        nlp, reader = worker.model.nlp, Reader(worker.model.nlp, worker.model.encoder)
        reports = describe_types(components_of(nlp), known_types(nlp), reader)
        outcomes = defaultdict(list)
        for (own,) in workspace.database.rows("SELECT outcomes FROM reviews ORDER BY id"):
            for name, was_first in json.loads(own):
                outcomes[name].append(was_first)
        return [
            {
                "name": name,
                **(
                    asdict(reports[name])
                    if name in reports
                    else {"triggers": 0, "definition": None}
                ),
                "first_right": _over_time(outcomes[name]),
            }
            for name in workspace.reviews.types
        ]

    @router.get("/types")
    async def list_types() -> list[dict[str, Any]]:
        return await session.ask(described)

    @router.post("/types")
    def add_type(
        name: Annotated[str, Body()], definition: Annotated[str | None, Body()] = None
    ) -> dict[str, str]:
        """With a definition, if only an empty one, the type finds events at once."""
        if definition is not None:
            workspace.reviews.define(parse_definitions([(name, definition)], "the type"))
            worker.wake()
        return {"name": workspace.reviews.add_types([name])[0]}

    @router.post("/relabel")
    def relabel(changes: Annotated[dict[str, str | None], Body(embed=True)]) -> list[str]:
        """Old names to new ones. Types that get one name are merged, and null removes one."""
        workspace.reviews.relabel(changes)
        worker.wake()
        return workspace.reviews.types

    return router


def _over_time(outcomes: list[bool]) -> list[float]:
    size = max(_EVENTS_A_POINT, -(-len(outcomes) // _POINTS))
    return [round(mean(map(float, batch)), 2) for batch in minibatch(outcomes, size)]
