"""For the discovery view. A cluster becomes a type by being taught like any other examples."""

from collections.abc import Iterator
from typing import Any

from fastapi import APIRouter

from ...data.batching import batch_by_length
from ...discovery import MIN_CLUSTER_SIZE, search
from ..session import Session
from ..worker import STEP_CHARACTERS

# The texts that are looked through, and the members that a person is shown of each cluster.
SAMPLE, SHOWN = 2_000, 12


def discovery_routes(session: Session) -> APIRouter:
    router, workspace, worker = APIRouter(prefix="/api"), session.workspace, session.worker
    progress: dict[str, Any] = {"done": 0, "total": 0, "clusters": None, "problem": None}

    def background_job() -> Iterator[None]:
        nlp = worker.model.nlp
        detector = search.detector_of(nlp)
        found: list[Any] = []
        rows = workspace.database.rows(
            "SELECT text FROM queue JOIN texts ON id = text_id "
            "WHERE state != 'reviewed' ORDER BY shuffle LIMIT ?",
            SAMPLE,
        )
        records = list(search.distinct(text for (text,) in rows))
        progress.update(total=len(records))
        for batch in batch_by_length(records, 2 * STEP_CHARACTERS, lambda record: len(record.text)):
            found += zip(batch, search.findings(nlp, batch, detector, False), strict=True)
            progress.update(done=len(found))
            yield
        clusters = search.sort_out(found, detector, detector.clustering, None, MIN_CLUSTER_SIZE)
        progress.update(
            clusters=[cluster.to_dict(SHOWN) for cluster in clusters], problem=clusters.problem
        )

    @router.post("/discovery")
    def start() -> dict[str, Any]:
        if not worker.background_job:
            progress.update(done=0, total=0, clusters=None, problem=None)
            worker.background_job = background_job()
            worker.wake()
        return state()

    @router.get("/discovery")
    def state() -> dict[str, Any]:
        return {"is_running": worker.background_job is not None, **progress}

    return router
