"""A server for a pipeline as it is: it predicts, and stores and learns nothing."""

import asyncio
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from fastapi import APIRouter, FastAPI
from spacy.language import Language

from .. import pipelines
from ..components.names import RECOMMENDER
from ..data.records import Record
from ..storage.checksums import contents, digest
from .routes.label_studio import prediction_routes
from .routes.predicting import predict_route
from .server import guarded_app


class ServedPipeline:
    """Requests take turns on one thread, since a pipeline's memory zone can't be shared."""

    def __init__(self, nlp: Language) -> None:
        self.nlp = nlp
        # Label Studio predicts a task again only for another version.
        self.model_version = f"{digest(contents(nlp.path)):x}"
        self._thread = ThreadPoolExecutor(1)

    async def predict(self, records: Sequence[Record]) -> list[Record]:
        job = self._thread.submit(lambda: list(pipelines.predict(self.nlp, records)))
        return await asyncio.wrap_future(job)


class ServedTypes(ServedPipeline):
    """For a classifier alone: its types as events, which Label Studio shows as choices."""

    async def predict(self, records: Sequence[Record]) -> list[Record]:
        predicted = await super().predict(records)
        for record in predicted:
            scores = record.get("cats", {}).items()
            record["events"] = [{"type": name, "score": s} for name, s in scores if s >= 0.5]
        return predicted


def make_app(
    nlp: Language,
    token: str | None = None,
    hosts: Collection[str] = (),
    event_labels: Collection[str] = (),
) -> FastAPI:
    """`event_labels` chooses among the controls of a Label Studio project."""
    has_triggers = RECOMMENDER in pipelines.our_components(nlp)
    served, router = (ServedPipeline if has_triggers else ServedTypes)(nlp), APIRouter()
    about = {
        "model_version": served.model_version,
        "lang": nlp.lang,
        "types": pipelines.known_types(nlp),
        "roles": pipelines.known_roles(nlp),
    }

    @router.get("/")
    @router.get("/api/status")
    async def status() -> dict[str, Any]:
        return about

    @router.post("/webhook")
    async def webhook() -> dict[str, str]:
        """Label Studio subscribes every backend to its annotations."""
        return {"status": "ignored"}

    routers = [router, predict_route(served), prediction_routes(served, event_labels)]
    return guarded_app(routers, token, hosts)
