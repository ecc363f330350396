"""The part of a Label Studio ML backend that learns."""

from collections.abc import Collection, Mapping
from typing import Any

from fastapi import APIRouter, Response

from ...data.formats.files import layout
from ...data.formats.label_studio import Labelling, events_of
from ...data.records import Record
from ..annotations import Annotations
from ..session import Session
from .label_studio import Payload, label_studio_layout, labelling_of, record_of


def routes(session: Session, event_labels: Collection[str] = ()) -> APIRouter:
    router, workspace = APIRouter(), session.workspace

    @router.post("/webhook")
    def webhook(payload: Payload, response: Response) -> dict[str, Any]:
        action = payload.get("action")
        with label_studio_layout(), workspace.database.transaction():
            project = payload.get("project") or {}
            annotations = Annotations(workspace.reviews, int(project.get("id", 0)))
            if action in ("ANNOTATION_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_CREATED"):
                learn(annotations, labelling_of(project.get("label_config"), event_labels), payload)
            elif action in ("ANNOTATIONS_DELETED", "ANNOTATION_DELETED"):
                for deleted in _listed(payload.get("annotations") or payload["annotation"]):
                    annotations.delete(int(deleted["id"]))
            elif action == "TASKS_DELETED":
                for deleted in payload["tasks"]:
                    annotations.delete_task(int(deleted["id"]))
            elif action != "START_TRAINING":
                return {"status": "ignored"}
        session.worker.wake()
        response.status_code = 201
        return {"status": "ok", "result": {"model_version": session.model_version}}

    def learn(annotations: Annotations, labelling: Labelling, payload: Mapping[str, Any]) -> None:
        tasks = _listed(payload["task"])
        by_id = {task.get("id"): task for task in tasks}
        for place, annotation in enumerate(_listed(payload["annotation"])):
            task, number = by_id.get(annotation.get("task")) or tasks[place], int(annotation["id"])
            if annotation.get("was_cancelled"):
                annotations.delete(number)
                continue
            record = record_of(task, labelling)
            with layout(record.origin, "Label Studio"):
                events = events_of(task["data"], annotation["result"], labelling)
            offered = labelling.offered(task["data"]) or workspace.types.names
            checked = sorted({*offered, *(event["type"] for event in events)})
            record = Record.parse(
                record.changed(events=events, checked_types=checked), record.origin
            )
            is_truth = bool(annotation.get("ground_truth"))
            annotations.put(int(task.get("id", 0)), number, record, is_truth, _author(annotation))

    return router


def _author(annotation: Mapping[str, Any]) -> str:
    """Label Studio sends a user's number, or else the user."""
    user = annotation.get("completed_by")
    if isinstance(user, Mapping):
        return str(user.get("email") or f"Label Studio user {user.get('id')}")
    return f"Label Studio user {user}" if user else ""


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
