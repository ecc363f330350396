"""The page's calls, for tests that need no browser."""

import json

from serving import ok

HIRE, SUED = "The bank hired an auditor.", "The firm sued a rival."


def add(client, *texts, types=()):
    ok(client.post("/api/texts", json={"texts": texts}))
    for name in types:
        ok(client.post("/api/types", json={"name": name}))


def teach(client, *records, reviewer=""):
    return ok(client.post("/api/teach", params={"reviewer": reviewer}, json={"records": records}))


def decide(client, item, state="reviewed", reviewer="", **triggers):
    events = [{"type": name, "trigger": word} for name, word in triggers.items()]
    decision = {"version": item["version"], "state": state, "events": events}
    return client.put(f"/api/texts/{item['id']}", params={"reviewer": reviewer}, json=decision)


def find(client, search, **options):
    return ok(client.get("/api/next", params={"search": search, **options}))


def item_of(client, text):
    text_id = ok(client.post("/api/texts/find", json={"text": text}))["id"]
    return ok(client.get(f"/api/texts/{text_id}?wait=false"))


def exported(client):
    return list(map(json.loads, client.get("/api/export").text.split("\n")[:-1]))


def marks(labels, key="events"):
    return [(event["trigger"], event["type"]) for event in labels.get(key, ())]


def marks_by_text(client):
    return {review["text"]: marks(review) for review in exported(client)}


def counts(client):
    status = ok(client.get("/api/status"))
    return status["reviewed"], status["skipped"], status["open"]
