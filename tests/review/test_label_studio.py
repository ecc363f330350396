"""The ML backend: against its protocol and, if LABEL_STUDIO names its program, the real thing."""

import os
import socket
import subprocess
from functools import partial

import httpx
import pytest
import spacy
from processes import context
from serving import ok, predicted, serving, until

from spacy_icd.review.model import Model

CONFIG = """<View>
  <Labels name="events" toName="doc"><Label value="Hire"/><Label value="Job"/></Labels>
  <Labels name="arguments" toName="doc"><Label value="employer"/></Labels>
  <Text name="doc" value="$body"/>
</View>"""
TEXT, OTHER = "😀 The bank hired an auditor.", "The firm hired a chief."


def result(label):
    value = {"start": 11, "end": 16, "text": "hired", "labels": [label]}
    return [{"from_name": "events", "to_name": "doc", "type": "labels", "value": value}]


def hook(client, action, label="Hire", config=CONFIG, **fields):
    payload = {
        "action": action,
        "project": {"id": 1, "label_config": config},
        "task": {"id": 3, "data": {"body": TEXT}},
        "annotation": {"id": 5, "task": 3, "result": result(label)} | fields,
        "annotations": [{"id": 5}],
    }
    return client.post("/webhook", json=payload)


def version(client):
    return ok(client.post("/setup", json={"project": "1.2", "schema": CONFIG}))["model_version"]


def test_the_version_changes_with_learning_and_survives_a_restart(workspace):
    tasks = {"tasks": [{"data": {"body": OTHER}}, {"data": {"body": ""}}], "label_config": CONFIG}
    with serving(workspace) as client:
        assert ok(client.get("/health"))["status"] == "UP"
        first = version(client)
        assert hook(client, "ANNOTATION_CREATED").status_code == 201
        second = version(client)
        client.process.kill()
    with serving(workspace) as client:
        found, empty = ok(client.post("/predict", json=tasks))["results"]
        assert first != second == version(client) == found["model_version"]
    (item,) = found["result"]
    assert (item["from_name"], item["to_name"], empty["result"]) == ("events", "doc", [])
    assert {"start": 9, "end": 14, "labels": ["Hire"]}.items() <= item["value"].items()


def test_it_follows_created_repeated_edited_skipped_and_deleted_annotations(client):
    assert client.post("/webhook", json={"action": "START_TRAINING"}).status_code == 201
    assert hook(client, "PROJECT_UPDATED").status_code == 200
    ok(hook(client, "ANNOTATION_CREATED"))
    once = version(client)
    ok(hook(client, "ANNOTATION_CREATED"))
    assert version(client) == once and predicted(client, OTHER) == [("hired", "Hire")]
    ok(hook(client, "ANNOTATION_UPDATED", "Job"))
    assert predicted(client, OTHER) == [("hired", "Job")]
    ok(hook(client, "ANNOTATIONS_DELETED"))
    ok(hook(client, "ANNOTATION_CREATED", id=6, was_cancelled=True, result=[]))
    assert predicted(client, OTHER) == [] and client.get("/api/export").text == ""


def test_an_annotation_is_the_texts_one_review_and_a_late_repeat_overrules_nothing(client):
    ok(hook(client, "ANNOTATION_CREATED", completed_by=4))
    ok(hook(client, "ANNOTATION_CREATED", "Job", id=6))
    (row,) = ok(client.get("/api/history", params={"reviewer": "Label Studio user 4"}))
    assert client.get("/api/export").json()["events"][0]["type"] == "Job"
    ok(client.put(f"/api/texts/{row['id']}", json={"version": 2, "events": []}))
    for action in ("ANNOTATION_CREATED", "ANNOTATIONS_DELETED"):
        ok(hook(client, action))
        assert client.get("/api/export").json()["events"] == []
    assert ok(client.get("/api/status"))["reviewed"] == 1


def hold_learning(started, finish, loads):
    learn, load = Model.learn, spacy.load

    def held(model):
        if model.position < model.workspace.changes.position:
            started.set()
            finish.wait(60)
        return learn(model)

    def counted(name):
        loads.value += 1
        return load(name)

    Model.learn, spacy.load = held, counted


def test_it_answers_while_it_learns_and_loads_its_model_once(workspace):
    started, finish, loads = context.Event(), context.Event(), context.Value("i")
    with serving(workspace, prepare=partial(hold_learning, started, finish, loads)) as client:
        ok(hook(client, "ANNOTATION_CREATED"))
        assert started.wait(60) and ok(client.get("/health")) and version(client)
        ok(hook(client, "ANNOTATION_UPDATED", "Job"))
        assert ok(client.get("/api/status"))["is_learning"]
        finish.set()
        assert predicted(client, OTHER) == [("hired", "Job")] and loads.value == 1


def test_the_ground_truth_wins_over_later_annotations(client):
    ok(hook(client, "ANNOTATION_CREATED", ground_truth=True))
    ok(hook(client, "ANNOTATION_CREATED", "Job", id=6))
    ok(hook(client, "ANNOTATION_CREATED", id=7, result=[]))
    assert predicted(client, OTHER) == [("hired", "Hire")]
    ok(
        client.post(
            "/webhook",
            json={
                "action": "ANNOTATIONS_DELETED",
                "project": {"id": 1},
                "annotations": [{"id": 5}, {"id": 7}],
            },
        )
    )
    assert predicted(client, OTHER) == [("hired", "Job")]


def test_the_config_is_read_as_label_studio_reads_it(client):
    def with_control(control):
        return CONFIG.replace("<View>", f"<View>{control}")

    choices = with_control('<Choices name="types" toName="doc"><Choice value="Hire"/></Choices>')
    chosen = {
        "from_name": "types",
        "to_name": "doc",
        "type": "choices",
        "value": {"choices": ["Hire"]},
    }
    ok(hook(client, "ANNOTATION_CREATED", config=choices, result=[chosen]))
    assert client.get("/api/export").json()["events"] == [{"type": "Hire"}]

    entities = with_control('<Labels name="ner" toName="doc"><Label value="ORG"/></Labels>')
    marks = [result("ORG")[0] | {"from_name": "ner"}, *result("Hire")]
    ok(hook(client, "ANNOTATION_UPDATED", config=entities, result=marks))
    assert client.get("/api/export").json()["checked_types"] == ["Hire", "Job"]
    unnamed = entities.replace('name="events"', 'name="kind"')
    assert "--event-labels" in client.post("/setup", json={"schema": unnamed}).text
    by_address = CONFIG.replace('"$body"', '"$body" valueType="url"')
    assert "Import the texts" in hook(client, "ANNOTATION_UPDATED", config=by_address).text

    tasks = [{"data": {"doc": {"body": body}}} for body in (OTHER, 2024, None)]
    nested = {"tasks": tasks, "label_config": CONFIG.replace("$body", "$doc.body")}
    found = ok(client.post("/predict", json=nested))["results"]
    assert [len(prediction["result"]) for prediction in found] == [1, 0, 0]


def test_arguments_and_status_are_learned_and_predicted(client):
    status = (
        '<Choices name="status" toName="doc" perRegion="true"><Choice value="negated"/></Choices>'
    )
    config, trigger = CONFIG.replace("<Text", f"{status}<Text"), result("Hire")[0] | {"id": "a"}
    value = {"start": 2, "end": 10, "text": "The bank", "labels": ["employer"]}
    choice = {"start": 11, "end": 16, "text": "hired", "choices": ["negated"]}
    marks = [
        trigger,
        trigger | {"id": "b", "from_name": "arguments", "value": value},
        trigger | {"from_name": "status", "type": "choices", "value": choice},
        {"type": "relation", "from_id": "a", "to_id": "b"},
    ]
    ok(hook(client, "ANNOTATION_CREATED", config=config, result=marks))
    tasks = {"tasks": [{"data": {"body": TEXT}}], "label_config": config}
    (found,) = ok(client.post("/predict", json=tasks))["results"]
    values = {item.get("from_name"): item.get("value") for item in found["result"]}
    assert values["status"]["choices"] == ["negated"] and None in values
    assert value.items() <= values["arguments"].items()


def test_other_layouts_are_refused_with_the_cause(client):
    assert "no <Labels>" in client.post("/setup", json={"schema": "<View/>"}).text
    assert "no XML" in client.post("/setup", json={"schema": "<"}).text
    assert client.post("/predict", json={"tasks": [{}]}).status_code == 422
    shifted = result("Hire")
    shifted[0]["value"] |= {"start": 2, "end": 7}
    assert hook(client, "ANNOTATION_CREATED", result=shifted).status_code == 422


@pytest.fixture
def studio(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {
        "LABEL_STUDIO_BASE_DATA_DIR": str(tmp_path / "studio"),
        "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
        # By default it calls no backend or webhook on loopback, where ours is.
        "ML_BLOCK_LOCAL_IP": "false",
        "SSRF_PROTECTION_ENABLED": "false",
        "LATEST_VERSION_CHECK": "false",
        "COLLECT_ANALYTICS": "false",
        "SENTRY_DSN": "",
    }
    command = [os.environ["LABEL_STUDIO"], "start", "--no-browser", "--internal-host", "127.0.0.1"]
    command += ["--port", str(port), "--username", "a@example.com", "--password", "for-this-test"]
    command += ["--user-token", "0123456789abcdef"]
    headers = {"Authorization": "Token 0123456789abcdef"}
    with (
        subprocess.Popen(command, env=os.environ | settings) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60) as client,
    ):

        def is_up():
            with socket.socket() as probe:
                return not probe.connect_ex(("127.0.0.1", port))

        try:
            until(is_up, 300)
            yield client
        finally:
            process.terminate()


@pytest.mark.skipif("LABEL_STUDIO" not in os.environ, reason="set LABEL_STUDIO to its program")
def test_a_real_label_studio_teaches_it_and_gets_predictions(client, studio):
    project = ok(studio.post("/api/projects/", json={"title": "Test", "label_config": CONFIG}))[
        "id"
    ]
    backend = {"project": project, "url": str(client.base_url), "title": "spacy_icd"}
    assert ok(studio.post("/api/ml/", json=backend))["state"] == "CO"
    first, second = (
        ok(studio.post("/api/tasks/", json={"project": project, "data": {"body": text}}))["id"]
        for text in (TEXT, OTHER)
    )
    value = {"start": 2, "end": 10, "text": "The bank", "labels": ["employer"]}
    marks = [result("Hire")[0] | {"id": "a"}, {"type": "relation", "from_id": "a", "to_id": "b"}]
    marks.append(marks[0] | {"id": "b", "from_name": "arguments", "value": value})
    made = ok(studio.post(f"/api/tasks/{first}/annotations/", json={"result": marks}))
    until(lambda: predicted(client, OTHER) == [("hired", "Hire")])
    assert client.get("/api/export").json()["events"][0]["arguments"][0]["text"] == "The bank"

    action = {"id": "retrieve_tasks_predictions", "project": project}
    chosen = {"selectedItems": {"all": False, "included": [second]}}
    ok(studio.post("/api/dm/actions/", params=action, json=chosen))
    (prediction,) = ok(studio.get("/api/predictions/", params={"task": second}))
    assert prediction["result"][0]["value"]["text"] == "hired"
    assert prediction["model_version"] == version(client)

    ok(studio.patch(f"/api/annotations/{made['id']}/", json={"ground_truth": True}))
    later = ok(studio.post(f"/api/tasks/{first}/annotations/", json={"result": []}))
    until(lambda: ok(client.get("/api/history"))[0]["version"] == 3)
    assert predicted(client, OTHER) == [("hired", "Hire")]
    assert studio.delete(f"/api/annotations/{later['id']}/").is_success

    ok(studio.patch(f"/api/annotations/{made['id']}/", json={"result": result("Job")}))
    until(lambda: predicted(client, OTHER) == [("hired", "Job")])
    assert studio.delete(f"/api/annotations/{made['id']}/").is_success
    until(lambda: predicted(client, OTHER) == [])
