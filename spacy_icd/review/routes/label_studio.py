"""The protocol of a Label Studio ML backend."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, NamedTuple
from xml.etree import ElementTree

from fastapi import APIRouter, Body, Response

from ...data.formats.label_studio import events_of, result_of
from ...data.records import Record
from ..session import Session

Payload = Annotated[dict[str, Any], Body()]


class Labelling(NamedTuple):
    """What a project's config says about its triggers."""

    from_name: str = "label"
    to_name: str = "text"
    data_key: str = "text"
    # None where there is no config, or its labels come from the tasks.
    labels: list[str] | None = None

    @classmethod
    def parse(cls, config: Any) -> Labelling:
        if not config:
            return cls()
        try:
            root = ElementTree.fromstring(config)
        except (ElementTree.ParseError, TypeError) as error:
            raise ValueError(f"the labelling config is no XML ({error}).") from None
        keys = {one.get("name"): one.get("value", "").lstrip("$") for one in root.iter("Text")}
        for control in root.iter("Labels"):
            if (target := control.get("toName", "")) in keys:
                names = [one.get("alias") or one.get("value") for one in control.iter("Label")]
                labels = [name.strip() for name in names if name]
                return cls(control.get("name", ""), target, keys[target], labels or None)
        raise ValueError("the labelling config has no <Labels> on a <Text>. Add them.")

    def record_of(self, task: Any) -> Record:
        # Label Studio gives this key to the lines of a plain text file.
        data = task["data"]
        text = data.get(self.data_key, data.get("$undefined$"))
        return Record.parse({"text": text}, f"task {task.get('id')}")


def label_studio_routes(session: Session) -> APIRouter:
    router, reviews = APIRouter(), session.workspace.reviews

    @router.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "UP", "model_class": "spacy_icd"}

    @router.post("/setup")
    def setup(payload: Payload) -> dict[str, str]:
        Labelling.parse(payload.get("schema"))
        return {"model_version": session.model_version}

    @router.post("/predict")
    async def predict(payload: Payload) -> dict[str, Any]:
        labelling, version = Labelling.parse(payload.get("label_config")), session.model_version
        with _layout():
            records = list(map(labelling.record_of, payload["tasks"]))
        results = []
        for record in await session.predict(records):
            labels = labelling.labels
            events = [one for one in record["events"] if labels is None or one["type"] in labels]
            score = min((one["score"] for one in events), default=0.0)
            result = result_of(events, labelling.from_name, labelling.to_name)
            results.append({"result": result, "score": score, "model_version": version})
        return {"results": results}

    @router.post("/webhook")
    def webhook(payload: Payload, response: Response) -> dict[str, Any]:
        action = payload.get("action")
        with _layout(), session.workspace.database.transaction():
            project = payload.get("project") or {}
            prefix = f"label-studio:{int(project.get('id', 0))}"
            if action in ("ANNOTATION_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_CREATED"):
                learn(prefix, Labelling.parse(project.get("label_config")), payload)
            elif action in ("ANNOTATIONS_DELETED", "ANNOTATION_DELETED"):
                for one in _listed(payload.get("annotations") or payload["annotation"]):
                    reviews.withdraw(f"{prefix}:*:{int(one['id'])}")
            elif action == "TASKS_DELETED":
                for one in payload["tasks"]:
                    reviews.withdraw(f"{prefix}:{int(one['id'])}:*")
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
            source = f"{prefix}:{int(task.get('id', 0))}:{int(annotation['id'])}"
            if annotation.get("was_cancelled"):
                reviews.withdraw(source)
                continue
            record = labelling.record_of(task)
            # Other controls, such as one for entities, say nothing of events.
            result = [
                one
                for one in annotation["result"]
                if not labelling.labels or one.get("from_name") == labelling.from_name
            ]
            events = events_of(record.text, result, record.origin)
            checked = labelling.labels or [*reviews.types, *(one["type"] for one in events)]
            labelled = record.changed(events=events, checked_types=sorted(set(checked)))
            reviews.withdraw(source, but=record.text)
            reviews.put(source, Record.parse(labelled, record.origin))

    return router


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


@contextmanager
def _layout() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"this is not in Label Studio's layout ({error!r}).") from None
