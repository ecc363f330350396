"""A real review server on a free loopback port."""

import time
from contextlib import closing, contextmanager

import httpx
from processes import context

from spacy_icd.review import server
from spacy_icd.review.model import Model
from spacy_icd.review.workspace import Workspace


def _serve(folder, listener, token, prepare):
    if prepare:
        prepare()
    with closing(Workspace(folder)) as workspace:
        server.serve(server.make_app(workspace, Model(workspace), token), listener)


@contextmanager
def serving(folder, token=None, prepare=None):
    """`prepare` runs first in the server's process."""
    with server.listen("127.0.0.1", 0, token) as listener:
        process = context.Process(target=_serve, args=(folder, listener, token, prepare))
        process.start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    try:
        with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
            client.process = process
            client.get("/health")
            yield client
    finally:
        process.terminate()
        process.join()


def ok(response):
    assert response.is_success, response.text
    return response.json()


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def predicted(client, text):
    (found,) = ok(client.post("/api/predict", json={"texts": [text]}))["records"]
    return [(event["trigger"], event["type"]) for event in found["events"]]
