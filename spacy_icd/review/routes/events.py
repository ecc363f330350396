"""For the events view."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Response
from spacy.tokens import Doc

from ... import pipelines
from ...data import formats
from ...data.records import Record
from ...text.vocabulary import scratch_tokenizer
from ..events import Filter, Origin, coverage, event_records
from ..session import Session
from .downloads import download
from .parameters import Number

JOB = "predicting"
_TEXTS_A_PAGE = 50

type Per = Literal["mention", "incident"]


def _filter(type: str = "", status: str = "", origin: Origin = "", search: str = "") -> Filter:
    return Filter(type, status, origin, search)


Wanted = Annotated[Filter, Depends(_filter)]


def routes(session: Session) -> APIRouter:
    router, database, worker = APIRouter(prefix="/api"), session.workspace.database, session.worker

    @cache
    def tokenizer() -> Callable[[str], Doc]:
        return scratch_tokenizer(worker.model.nlp)

    def records(wanted: Filter, after: int = 0) -> Iterator[tuple[int, Record]]:
        return event_records(database, tokenizer(), wanted, after)

    @router.get("/events")
    def events(wanted: Wanted, per: Per = "mention", after: Number = 0) -> dict[str, Any]:
        """The table's rows for some texts, each with its text's id as `record`.

        For more, give the answer's `after`, which is null at the end.
        """
        page = list(islice(records(wanted, after), _TEXTS_A_PAGE + 1))
        found = dict(page[:_TEXTS_A_PAGE])
        ids, layout = list(found), pipelines.table_layout(worker.model.nlp, per)
        rows = formats.table_rows(found.values(), layout)
        return {
            "rows": [row | {"record": ids[row["record"] - 1]} for row in rows],
            "after": ids[-1] if len(page) > len(ids) else None,
        }

    @router.get("/events.{format}")
    def table(
        format: Literal["csv", "xlsx", "parquet"], wanted: Wanted, per: Per = "mention"
    ) -> Response:
        """The whole table, as `spacy icd predict` writes it."""
        found = (record for _, record in records(wanted))
        layout = pipelines.table_layout(worker.model.nlp, per)
        return download(f"events.{format}", lambda path: formats.write(found, path, layout=layout))

    @router.get("/predictions")
    def progress() -> dict[str, Any]:
        """How far the predictions for unreviewed texts are behind."""
        return {"is_running": JOB in worker.background, **coverage(database)}

    @router.post("/predictions")
    def predict_all() -> dict[str, Any]:
        """Bring them all up to date, in the background."""
        worker.run_in_background(JOB, worker.score_all())
        return progress()

    @router.delete("/predictions")
    def stop() -> dict[str, Any]:
        worker.background.pop(JOB, None)
        return progress()

    return router
