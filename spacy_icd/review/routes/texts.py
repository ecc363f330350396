"""For the review view: the next text, decisions, and past ones."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel

from ..queue import Order
from ..session import Session

Number = Annotated[int, Query(ge=0, lt=2**62)]
TextId = Annotated[int, Path(ge=0, lt=2**62)]


class Place(BaseModel):
    type: str
    start: int
    end: int


class Decision(BaseModel):
    # The text's version when it was shown. `open` takes a decision back.
    version: Number
    state: Literal["reviewed", "skipped", "open"] = "reviewed"
    events: list[Place] = []
    rejected: list[Place] = []
    checked_types: list[str] | None = None
    # The first candidate of each suggestion that was shown.
    first: list[Place] = []


def text_routes(session: Session) -> APIRouter:
    router, workspace, worker = APIRouter(prefix="/api"), session.workspace, session.worker

    def shown(text_id: int) -> dict[str, Any]:
        text = workspace.queue.show(text_id)
        is_fresh = text.pop("scored_at") >= workspace.reviews.position
        return {**text, "is_fresh": is_fresh, "types": workspace.reviews.types}

    @router.get("/next")
    def next_text(
        tab: Annotated[str, Query(max_length=64)] = "",
        order: Order = "informative",
        search: str = "",
        type: str = "",
    ) -> dict[str, Any] | None:
        """At once, with the last suggestions that were made for it. Null if no text is left."""
        text_id = workspace.queue.next(tab, order, search, type)
        return shown(text_id) if text_id else None

    @router.get("/texts/{text_id}")
    async def fresh_text(text_id: TextId) -> dict[str, Any]:
        """With suggestions that follow all that is saved."""
        text = shown(text_id)
        if not text["is_fresh"]:
            await session.ask(lambda: worker.score([(text_id, text["text"])]))
        return shown(text_id)

    @router.put("/texts/{text_id}")
    def decide(text_id: TextId, decision: Decision) -> dict[str, int]:
        workspace.queue.show(text_id)
        labels = decision.model_dump(include={"events", "rejected", "checked_types"})
        first = [place.model_dump() for place in decision.first]
        workspace.reviews.decide(text_id, decision.version, decision.state, labels, first)
        worker.wake()
        return {"version": decision.version + 1}

    @router.get("/history")
    def history(type: str = "", offset: Number = 0) -> list[dict[str, Any]]:
        return workspace.queue.history(type, offset, 50)

    return router
