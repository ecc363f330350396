"""The part of a Label Studio ML backend that only predicts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Body

from ...data.formats.files import layout
from ...data.formats.label_studio import Labelling, result_of, text_of
from ...data.records import Record

Payload = Annotated[dict[str, Any], Body()]


class Predictor(Protocol):
    @property
    def model_version(self) -> str: ...

    async def predict(self, records: Sequence[Record]) -> list[Record]: ...


def prediction_routes(predictor: Predictor, event_labels: Collection[str] = ()) -> APIRouter:
    """`event_labels` are the controls or labels that are events, where a config leaves doubt."""
    router = APIRouter()

    @router.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "UP", "model_class": "spacy_icd"}

    @router.post("/setup")
    def setup(payload: Payload) -> dict[str, str]:
        labelling_of(payload.get("schema"), event_labels)
        return {"model_version": predictor.model_version}

    @router.post("/predict")
    async def predict(payload: Payload) -> dict[str, Any]:
        labelling = labelling_of(payload.get("label_config"), event_labels)
        version = predictor.model_version
        with label_studio_layout():
            records = _readable(payload["tasks"], labelling)
        results = []
        for task, record in zip(payload["tasks"], await predictor.predict(records), strict=True):
            offered = labelling.offered(task["data"])
            events = [e for e in record["events"] if not offered or e["type"] in offered]
            score = min((event["score"] for event in events), default=0.0)
            if not labelling.triggers:
                # A control that allows a single choice gets the first.
                events.sort(key=lambda event: -event["score"])
            result = result_of(events, labelling)
            results.append({"result": result, "score": score, "model_version": version})
        return {"results": results}

    return router


def labelling_of(config: Any, event_labels: Collection[str]) -> Labelling:
    if config:
        return Labelling.parse(config, event_labels)
    return Labelling(arguments=None, status=None)


def record_of(task: Mapping[str, Any], labelling: Labelling) -> Record:
    with layout(origin := f"task {task.get('id')}", "Label Studio"):
        text = text_of(task["data"], labelling)
    return Record.parse({"text": text}, origin)


def _readable(tasks: list[Any], labelling: Labelling) -> list[Record]:
    """A task with no text gets no events, so that it doesn't fail the others of its batch."""
    records, errors = [], []
    for task in tasks:
        try:
            records.append(record_of(task, labelling))
        except ValueError as error:
            records.append(Record(text=""))
            errors.append(error)
    if errors and len(errors) == len(records):
        raise errors[0]
    return records


@contextmanager
def label_studio_layout() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"this is not in Label Studio's layout ({error!r}).") from None
