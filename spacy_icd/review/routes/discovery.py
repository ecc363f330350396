"""For the discovery view."""

from typing import Annotated, Any

from fastapi import APIRouter, Body

from ..clusters import Clusters
from ..session import Session
from .parameters import Key, Reviewer

JOB = "discovery"


def routes(session: Session) -> APIRouter:
    router, worker, clusters = APIRouter(prefix="/api"), session.worker, Clusters(session)

    @router.post("/discovery")
    def start() -> dict[str, Any]:
        worker.run_in_background(JOB, clusters.search())
        return state()

    @router.get("/discovery")
    def state() -> dict[str, Any]:
        """How far the search has come, or else what the last one found."""
        if JOB in worker.background:
            return {"is_running": True, **clusters.progress}
        return {"is_running": False, **clusters.result()}

    @router.post("/discovery/{cluster_id}")
    def teach(
        cluster_id: str,
        type: Annotated[str, Body()],
        members: Annotated[set[int], Body(min_length=1)],
        reviewer: Reviewer = "",
        key: Key = None,
    ) -> dict[str, int]:
        """Teach some of a cluster's members, by their places in it, as examples of a type."""
        return session.write(
            key, lambda: {"taught": clusters.teach(cluster_id, type, members, reviewer)}
        )

    return router
