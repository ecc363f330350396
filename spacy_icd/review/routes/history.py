"""For the history view, and for undoing."""

from typing import Annotated, Any

from fastapi import APIRouter, Body

from ..session import Session
from .parameters import Count, Id, Key, Number, Reviewer


def routes(session: Session) -> APIRouter:
    router, workspace = APIRouter(prefix="/api"), session.workspace

    @router.get("/history")
    def latest(
        before: Number = 0, type: str = "", reviewer: str | None = None, search: str = ""
    ) -> list[dict[str, Any]]:
        """Each text's current version, newest first. The last `place` is the next `before`."""
        return workspace.history.latest(before, type, reviewer, search)

    @router.get("/reviewers")
    def reviewers() -> list[str]:
        return workspace.history.reviewers()

    @router.get("/texts/{text_id}/versions")
    def versions(text_id: Id) -> list[dict[str, Any]]:
        """Newest first."""
        return workspace.history.versions(text_id)

    @router.post("/texts/{text_id}/restore")
    def restore(
        text_id: Id,
        version: Annotated[Count, Body()],
        earlier: Annotated[Count, Body()],
        reviewer: Reviewer = "",
        key: Key = None,
    ) -> dict[str, int]:
        """Make a copy of an `earlier` version the current one, in place of `version`."""
        reviews = workspace.reviews
        return session.write(
            key, lambda: {"version": reviews.restore(text_id, version, earlier, reviewer)}
        )

    return router
