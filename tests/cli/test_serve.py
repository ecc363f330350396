"""`spacy icd serve`, in a process of its own on a free loopback port."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import processes
import pytest
import spacy
from fastapi.testclient import TestClient
from helpers import icd_error, sample
from serving import ok, until

import spacy_icd
from spacy_icd import pipelines
from spacy_icd.review.read_only import make_app

HIRE = "The bank hired a chief."


def serve(pipeline, log):
    processes.run_cli(log.open("w"), "icd", "serve", pipeline, "--port", 0, "--token", "secret")


@pytest.fixture(scope="module")
def client(trained, tmp_path_factory):
    (log := tmp_path_factory.mktemp("serve") / "log").touch()
    process = processes.context.Process(target=serve, args=(trained / "model-final", log))
    process.start()
    try:
        address = until(log.read_text).split()[-1]
        headers = {"Authorization": "Bearer secret"}
        with httpx.Client(base_url=address, headers=headers, timeout=60, trust_env=False) as client:
            yield client
    finally:
        process.terminate()
        process.join()


def test_requests_at_once_get_what_predict_writes(client, trained):
    nlp, records = spacy.load(trained / "model-final"), sample(2)

    def ask(record):
        return ok(client.post("/api/predict", json={"texts": [record]}))["records"]

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(ask, records))
    assert answers == [list(pipelines.predict(nlp, [record])) for record in records]
    assert "Hire" in ok(client.get("/api/status"))["types"]
    assert client.post("/api/predict", json={"texts": [{"body": HIRE}]}).status_code == 422


def test_label_studio_gets_predictions_and_teaches_nothing(client):
    assert ok(client.get("/health"))["status"] == "UP"
    version = ok(client.post("/setup", json={}))["model_version"]
    (found,) = ok(client.post("/predict", json={"tasks": [{"data": {"text": HIRE}}]}))["results"]
    assert (found["model_version"], found["result"][0]["value"]["text"]) == (version, "hired")
    hook = client.post("/webhook", json={"action": "ANNOTATION_CREATED"})
    assert (hook.status_code, hook.json()) == (200, {"status": "ignored"})
    assert client.post("/api/teach", json={"records": []}).status_code == 404


def test_the_access_rules_are_the_review_servers(client):
    for header, status in [("Authorization", 401), ("Host", 403), ("Origin", 403)]:
        assert client.get("/health", headers={header: "other.example"}).status_code == status
    assert "Set a token" in icd_error("serve", "absent", "--host", "0.0.0.0", "--port", "0")


def test_a_classifier_alone_gives_label_studio_choices(blank):
    nlp = blank(components=["event_classifier"])
    spacy_icd.teach(nlp, sample(1))
    with TestClient(make_app(nlp), base_url="http://localhost") as client:
        answer = ok(
            client.post("/predict", json={"tasks": [{"data": {"text": sample(1)[0].text}}]})
        )
    assert answer["results"][0]["result"][0]["value"] == {"choices": ["Hire"]}
