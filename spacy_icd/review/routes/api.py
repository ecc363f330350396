"""For programs: teach, add texts and export."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response

from ... import pipelines
from ...data import formats
from ...data.labels import require_labels
from ...data.records import parse_records
from ...data.types import parse_definitions
from ...storage.outputs import objection
from ...training.auditing import audit_records
from ..database import Conflict
from ..session import Session
from .downloads import download
from .parameters import Key, Number, Reviewer, Tab
from .predicting import Texts, records_of

EXPORTED = "exported"


def routes(session: Session) -> APIRouter:
    router, workspace, worker = APIRouter(prefix="/api"), session.workspace, session.worker

    @router.get("/status")
    def status(tab: Tab = "", holds: Number = 0) -> dict[str, Any]:
        """A tab that `holds` a text keeps other tabs from being given it."""
        if holds:
            workspace.queue.hold(tab, holds)
        model = worker.model
        with workspace.database.transaction(writing=False):
            position = workspace.changes.position
            return {
                "workspace": workspace.id,
                "model_version": session.model_version,
                "position": position,
                "is_learning": model.position < position,
                "is_idle": worker.is_idle and model.position == position,
                "problem": worker.failure or model.problem,
                "lang": model.nlp.lang,
                "types": workspace.types.names,
                "roles": model.roles,
                "defined_at": workspace.changes.defined_at,
                **workspace.queue.counts(),
            }

    @router.get("/requests/{key}")
    def answer(key: str) -> dict[str, Any] | None:
        """What a request with this Idempotency-Key was told, or null if none has acted."""
        return session.answer_to(key)

    @router.post("/teach")
    def teach(
        records: Annotated[list[Any] | None, Body()] = None,
        descriptions: Annotated[dict[str, Any] | None, Body()] = None,
        reviewer: Reviewer = "",
        key: Key = None,
    ) -> dict[str, Any]:
        """Save examples and definitions. They are learned before the next prediction."""
        parsed = parse_records(records or [])
        definitions = parse_definitions((descriptions or {}).items(), "descriptions")
        components = pipelines.our_components(worker.model.nlp)
        if parsed or not definitions:
            require_labels(parsed, "the examples", pipelines.needs_triggers(components))
        notes = list(audit_records(parsed, pipelines.needs_triggers(components)))

        def save() -> dict[str, Any]:
            session.teach(parsed, "api", reviewer)
            workspace.types.define(definitions)
            return {"model_version": session.model_version, "notes": notes}

        return session.write(key, save)

    @router.post("/texts")
    def add_texts(texts: Texts, key: Key = None) -> dict[str, int]:
        """Add texts to the review queue."""
        records = records_of(texts)
        return session.write(key, lambda: {"added": workspace.texts.add(records)})

    @router.get("/export")
    def export(round: Annotated[int | None, Query(ge=1)] = None) -> Response:
        """The reviews as records; with `round`, in a file that is named for that round."""
        name = f"round-{round}.train.jsonl" if round else "reviews.jsonl"
        return download(name, lambda path: formats.write(workspace.reviews.records(), path))

    @router.post("/export/pipeline")
    async def export_pipeline() -> dict[str, str]:
        """Write the pipeline as it is now to a folder in the workspace."""
        folder = workspace.folder / EXPORTED

        def save() -> None:
            if reason := objection(folder, "review"):
                raise Conflict(f"{reason}. Move it away first.")
            pipelines.save(worker.model.nlp, folder, command="review")

        await session.ask(save)
        return {"folder": str(folder.resolve())}

    return router
