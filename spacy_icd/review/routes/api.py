"""For programs: predict, teach, add texts and export."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response

from ... import pipelines
from ...data import formats
from ...data.labels import require_labels
from ...data.records import Record, parse_records
from ...data.types import parse_definitions
from ...storage.outputs import objection
from ...training.auditing import audit_records
from ..reviews import Conflict
from ..session import Session

Texts = Annotated[list[str | dict[str, Any]], Body(embed=True)]
EXPORTED = "exported"


def api_routes(session: Session) -> APIRouter:
    router, workspace, worker = APIRouter(prefix="/api"), session.workspace, session.worker

    @router.get("/status")
    def status() -> dict[str, Any]:
        position, model = workspace.reviews.position, worker.model
        return {
            "model_version": session.model_version,
            "position": position,
            "is_learning": model.position < position,
            "is_idle": worker.is_idle and model.position == position,
            "problem": worker.failure or model.problem,
            "lang": model.nlp.lang,
            "types": workspace.reviews.types,
            **workspace.queue.counts(),
        }

    @router.post("/predict")
    async def predict(texts: Texts) -> dict[str, Any]:
        """A record for each text, as `spacy icd predict` writes them."""
        version = session.model_version
        return {"records": await session.predict(_records(texts)), "model_version": version}

    @router.post("/teach")
    def teach(
        records: Annotated[list[Any] | None, Body()] = None,
        descriptions: Annotated[dict[str, Any] | None, Body()] = None,
    ) -> dict[str, Any]:
        """Save examples and definitions. They are learned before the next prediction."""
        parsed = parse_records(records or [])
        definitions = parse_definitions((descriptions or {}).items(), "descriptions")
        components = pipelines.our_components(worker.model.nlp)
        if parsed or not definitions:
            require_labels(parsed, "the examples", pipelines.needs_triggers(components))
        with workspace.database.transaction():
            workspace.add("api", parsed, worker.model.base.examples.__contains__)
            workspace.reviews.define(definitions)
        worker.wake()
        notes = audit_records(parsed, pipelines.needs_triggers(components))
        return {"model_version": session.model_version, "notes": list(notes)}

    @router.post("/texts")
    def add_texts(texts: Texts) -> dict[str, int]:
        """Add texts to the review queue."""
        added = workspace.reviews.add_texts(_records(texts))
        worker.wake()
        return {"added": added}

    @router.get("/export")
    def export(round: Annotated[int | None, Query(ge=1)] = None) -> Response:
        """The reviews as records; with `round`, in a file that is named for that round."""
        name = f"round-{round}.train.jsonl" if round else "reviews.jsonl"
        with TemporaryDirectory() as scratch:
            formats.write(workspace.reviews.records(), Path(scratch) / name)
            content = (Path(scratch) / name).read_bytes()
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(content, headers=headers, media_type="application/x-ndjson")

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


def _records(texts: list[Any]) -> list[Record]:
    return parse_records([{"text": text} if isinstance(text, str) else text for text in texts])
