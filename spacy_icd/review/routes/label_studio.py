"""The protocol of a Label Studio ML backend."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Body, Response

from ...data.formats.files import layout
from ...data.formats.label_studio import Labelling, events_of, result_of, text_of
from ...data.records import Record
from ..session import Session

Payload = Annotated[dict[str, Any], Body()]


class Predictor(Protocol):
    @property
    def model_version(self) -> str: ...

    async def predict(self, records: Sequence[Record]) -> list[Record]: ...


def prediction_routes(predictor: Predictor, event_labels: Collection[str] = ()) -> APIRouter:
    """`event_labels` are the controls or labels that are events, where a config leaves doubt."""
    router, labelling_of = APIRouter(), partial(_labelling_of, event_labels)

    @router.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "UP", "model_class": "spacy_icd"}

    @router.post("/setup")
    def setup(payload: Payload) -> dict[str, str]:
        labelling_of(payload.get("schema"))
        return {"model_version": predictor.model_version}

    @router.post("/predict")
    async def predict(payload: Payload) -> dict[str, Any]:
        labelling, version = labelling_of(payload.get("label_config")), predictor.model_version
        with _layout():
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


def webhook_routes(session: Session, event_labels: Collection[str] = ()) -> APIRouter:
    router, labelling_of = APIRouter(), partial(_labelling_of, event_labels)
    reviews = session.workspace.reviews

    @router.post("/webhook")
    def webhook(payload: Payload, response: Response) -> dict[str, Any]:
        action = payload.get("action")
        with _layout(), session.workspace.database.transaction():
            project = payload.get("project") or {}
            prefix = f"label-studio:{int(project.get('id', 0))}"
            if action in ("ANNOTATION_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_CREATED"):
                learn(prefix, labelling_of(project.get("label_config")), payload)
            elif action in ("ANNOTATIONS_DELETED", "ANNOTATION_DELETED"):
                for deleted in _listed(payload.get("annotations") or payload["annotation"]):
                    reviews.withdraw(f"{prefix}:*:{int(deleted['id'])}")
            elif action == "TASKS_DELETED":
                for deleted in payload["tasks"]:
                    reviews.withdraw(f"{prefix}:{int(deleted['id'])}:*")
            elif action != "START_TRAINING":
                return {"status": "ignored"}
        session.worker.wake()
        response.status_code = 201
        return {"status": "ok", "result": {"model_version": session.model_version}}

    def learn(prefix: str, labelling: Labelling, payload: Mapping[str, Any]) -> None:
        tasks = _listed(payload["task"])
        by_id = {task.get("id"): task for task in tasks}
        for place, annotation in enumerate(_listed(payload["annotation"])):
            task = by_id.get(annotation.get("task")) or tasks[place]
            own, number = f"{prefix}:{int(task.get('id', 0))}", int(annotation["id"])
            plain, truth = f"{own}:{number}", f"{own}:truth:{number}"
            source, other = (truth, plain) if annotation.get("ground_truth") else (plain, truth)
            reviews.withdraw(other)
            if annotation.get("was_cancelled"):
                reviews.withdraw(source)
                continue
            record = _record_of(task, labelling)
            with layout(record.origin, "Label Studio"):
                events = events_of(task["data"], annotation["result"], labelling)
            offered = labelling.offered(task["data"]) or reviews.types
            checked = [*offered, *(event["type"] for event in events)]
            labelled = record.changed(events=events, checked_types=sorted(set(checked)))
            reviews.withdraw(source, but=record.text)
            reviews.put(source, Record.parse(labelled, record.origin))
            if source == plain:
                reviews.renew(f"{own}:truth:*")

    return router


def _labelling_of(event_labels: Collection[str], config: Any) -> Labelling:
    if config:
        return Labelling.parse(config, event_labels)
    return Labelling(arguments=None, status=None)


def _record_of(task: Mapping[str, Any], labelling: Labelling) -> Record:
    with layout(origin := f"task {task.get('id')}", "Label Studio"):
        text = text_of(task["data"], labelling)
    return Record.parse({"text": text}, origin)


def _readable(tasks: list[Any], labelling: Labelling) -> list[Record]:
    """A task with no text gets no events, so that it doesn't fail the others of its batch."""
    records, errors = [], []
    for task in tasks:
        try:
            records.append(_record_of(task, labelling))
        except ValueError as error:
            records.append(Record(text=""))
            errors.append(error)
    if errors and len(errors) == len(records):
        raise errors[0]
    return records


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


@contextmanager
def _layout() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"this is not in Label Studio's layout ({error!r}).") from None
