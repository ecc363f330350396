"""For the review view: the next text, suggestions for it, and the decision."""

from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import BaseModel

from ... import pipelines
from ...data.records import Record
from ...data.types import check_roles
from ..database import Conflict
from ..queue import Order
from ..reviews import State
from ..session import Session
from .parameters import Count, Id, Key, Reviewer, Tab

type Events = list[dict[str, Any]]

# The page renames the types in its drafts by these.
RECENT_RELABELS = 20


class Decision(BaseModel):
    # The text's `version` and `relabelled_at`, as they were when it was shown.
    version: Count
    relabelled_at: Count | None = None
    # `open` puts the text back in the queue.
    state: State = "reviewed"
    events: Events = []
    rejected: Events = []
    checked_types: list[str] | None = None
    # The types that the reviewer made up for this text.
    new_types: list[str] = []
    # The events that the pipeline accepted, and each suggestion's first candidate.
    first: Events = []


def routes(session: Session) -> APIRouter:
    router, workspace, worker = APIRouter(prefix="/api"), session.workspace, session.worker
    changes = workspace.changes

    def shown(text_id: int) -> dict[str, Any]:
        with workspace.database.transaction(writing=False):
            text, types = workspace.texts[text_id], workspace.types.names
            prediction, scored_at = workspace.queue.prediction(text_id)
            current = next(iter(workspace.history.versions(text_id, 1)), {})
            taught = worker.model.base.examples.get(text)
            return {
                "id": text_id,
                "text": text,
                "state": "open",
                "version": 0,
                "review": current.pop("labels", None),
                **current,
                "taught": taught and taught.record,
                **prediction,
                "is_fresh": scored_at >= changes.position,
                # Whether some types have not been looked for at all.
                "is_loading": bool(types) and scored_at < changes.defined_at,
                "types": types,
                "defined_at": changes.defined_at,
                "relabelled_at": changes.relabelled_at,
                "relabels": changes.recent_relabels(RECENT_RELABELS),
            }

    @router.get("/next")
    def next_text(
        tab: Tab = "", order: Order = "informative", search: str = "", type: str = ""
    ) -> dict[str, Any] | None:
        """At once, with the last suggestions that were made for it. Null if no text is left."""
        text_id = workspace.queue.next(tab, order, search, type)
        return shown(text_id) if text_id else None

    @router.get("/texts/{text_id}")
    async def get_text(text_id: Id, wait: bool = True) -> dict[str, Any]:
        """With suggestions that follow all that is saved, unless it may not `wait` for them."""
        text = shown(text_id)
        if text["is_fresh"] or not wait:
            return text
        await session.ask(lambda: worker.score([(text_id, text["text"])]))
        return shown(text_id)

    @router.post("/texts/find")
    def find(text: Annotated[str, Body(embed=True, pattern=r"\S")]) -> dict[str, int]:
        """The `id` of a text, which is added if it is new."""
        record = Record.parse({"text": text})
        return session.write(None, lambda: {"id": workspace.texts.take_in(record)[0]})

    @router.post("/texts/{text_id}/describe")
    async def describe(text_id: Id, events: Annotated[Events, Body(embed=True)]) -> Events:
        """These triggers, with the status and arguments that the pipeline suggests."""
        record = Record.parse({"text": workspace.texts[text_id], "events": events})
        model = worker.model
        return await session.ask(
            lambda: pipelines.describe(model.nlp, record.text, record["events"])
        )

    @router.put("/texts/{text_id}")
    def decide(
        text_id: Id, decision: Decision, reviewer: Reviewer = "", key: Key = None
    ) -> dict[str, int]:
        """Save a text's review, skip it, or put it back in the queue."""
        reviews, text, version = workspace.reviews, workspace.texts[text_id], decision.version
        labels = decision.model_dump(include={"events", "rejected", "checked_types"})

        def save() -> int:
            if decision.state != "reviewed":
                return reviews.set_aside(text_id, version, decision.state, reviewer)
            if decision.relabelled_at not in (None, changes.relabelled_at):
                raise Conflict("The types were changed meanwhile.")
            workspace.types.add(decision.new_types)
            record = Record.parse({"text": text, **labels}, "the review")
            check_roles([record], worker.model.roles)
            first = Record.parse({"text": text, "events": decision.first}, "first").triggers
            return reviews.save(text_id, version, record, set(first), reviewer)

        return session.write(key, lambda: {"version": save()})

    return router
