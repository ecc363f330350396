"""A text has one current review, with its history, whichever way it came."""

import json
import shutil
import sqlite3
from contextlib import closing
from io import BytesIO

import pyarrow.parquet
import spacy
from helpers import ROOT, icd, record, sample
from reviewing import (
    HIRE,
    SUED,
    add,
    counts,
    decide,
    exported,
    find,
    item_of,
    marks,
    marks_by_text,
    teach,
)
from serving import ok, predicted, serving

import spacy_icd
from spacy_icd.storage.checksums import digest

BOTH = "It hired a chief and sued a rival."


def relabel(client, **changes):
    return ok(client.post("/api/relabel", json={"changes": changes}))


def undo_relabel(client):
    return ok(client.post(f"/api/relabel/{ok(client.get('/api/relabel'))[0]['id']}/undo"))


def test_the_page_and_the_api_make_one_review_and_any_version_can_be_restored(client):
    add(client, BOTH, SUED, types=["Hire", "Job"])
    ok(decide(client, item_of(client, BOTH), reviewer="Kim", Hire="hired"))
    for _ in range(2):
        teach(client, record(f"  {BOTH}\n", Lawsuit="sued"), reviewer="李")
    assert marks_by_text(client) == {BOTH: [("hired", "Hire"), ("sued", "Lawsuit")]}
    item = item_of(client, BOTH)
    assert counts(client) == (1, 0, 1) and item["version"] == 2
    assert decide(client, item, "skipped").status_code == 409
    ok(decide(client, item, reviewer="Lee", Job="hired"))
    assert predicted(client, BOTH) == [("hired", "Job")]
    assert [(marks(own), own["reviewer"]) for own in exported(client)] == [
        ([("hired", "Job")], "Lee")
    ]

    versions = ok(client.get(f"/api/texts/{item['id']}/versions"))
    assert [(own["reviewer"], own["source"]) for own in versions] == [
        ("Lee", "page"),
        ("李", "api"),
        ("Kim", "page"),
    ]
    for name, count in (("Kim", 1), ("Nobody", 0)):
        assert len(ok(client.get("/api/history", params={"reviewer": name}))) == count
    restore = f"/api/texts/{item['id']}/restore"
    assert client.post(restore, json={"version": 2, "earlier": 1}).status_code == 409
    ok(client.post(restore, json={"version": 3, "earlier": 0}))
    assert counts(client) == (0, 0, 2) and predicted(client, BOTH) == exported(client) == []
    ok(client.post(restore, json={"version": 4, "earlier": 2}))
    assert predicted(client, BOTH) == marks(exported(client)[0]) == marks(versions[1]["labels"])


def test_a_repeated_request_acts_once_and_history_lists_each_text_once(client):
    texts = [f"École {number} hired." for number in range(60)]
    for _ in range(2):
        added = client.post("/api/texts", json={"texts": texts}, headers={"Idempotency-Key": "a"})
        assert ok(added) == {"added": 60}
        saved = client.put("/api/texts/1", json={"version": 0}, headers={"Idempotency-Key": "b"})
        assert ok(saved) == ok(client.get("/api/requests/b"))["answer"] == {"version": 1}
    assert ok(client.get("/api/requests/c")) is None
    assert ok(client.post("/api/texts", json={"texts": [f"{texts[5]} "]})) == {"added": 0}
    assert find(client, "école 59")["text"] == find(client, "ECOLE  59")["text"] == texts[59]

    teach(client, *(record(text, Hire="hired") for text in texts))
    first = ok(client.get("/api/history"))
    ok(decide(client, item_of(client, texts[-2])))
    rest = ok(client.get("/api/history", params={"before": first[-1]["place"]}))
    assert [row["text"] for row in first + rest] == texts[::-1]


def test_renaming_merging_and_removing_are_undone_and_later_reviews_stay(blank, tmp_path):
    nlp, recall = blank(), "The maker recalled its vans."
    spacy_icd.teach(nlp, [record(recall, Recall="recalled")], {"Recall": "a product is withdrawn"})
    nlp.to_disk(tmp_path / "base")
    icd("review", tmp_path / "w", "--pipeline", tmp_path / "base", "--export", tmp_path / "a.jsonl")
    with serving(tmp_path / "w") as client:
        teach(client, record(BOTH, Hire="hired", Lawsuit="sued"))
        teach(client, record("Prices fell.", Drop="fell"))
        before = exported(client), ok(client.get("/api/types"))
        for merge, new in ((True, "Hrie"), (False, "Lawsuit")):
            wrong = client.post("/api/relabel", json={"changes": {"Hire": new}, "merge": merge})
            assert wrong.status_code == 409

        relabel(client, Hire="Lawsuit")
        relabel(client, Drop=None, Recall=None)
        assert counts(client) == (1, 0, 1) and predicted(client, recall) == []
        assert relabel(client, Lawsuit="Case") == ["Case"]
        oldest = ok(client.get("/api/relabel"))[-1]["id"]
        assert client.post(f"/api/relabel/{oldest}/undo").status_code == 409
        for _ in range(3):
            undo_relabel(client)
        assert (exported(client), ok(client.get("/api/types"))) == before
        assert predicted(client, recall) == [("recalled", "Recall")]

        relabel(client, Hire="Job", Lawsuit="Job", Drop=None)
        again = {"version": 1, "events": exported(client)[0]["events"]}
        ok(client.put(f"/api/texts/{item_of(client, BOTH)['id']}", json=again))
        ok(decide(client, item_of(client, "Prices fell."), Job="Prices"))
        teach(client, record(HIRE, Job="hired", Audit="auditor"))
        assert undo_relabel(client) == ["Recall", "Hire", "Lawsuit", "Drop", "Audit"]
        assert marks_by_text(client) == {
            BOTH: [("hired", "Hire"), ("sued", "Lawsuit")],
            "Prices fell.": [("Prices", "Hire"), ("fell", "Drop")],
            HIRE: [("hired", "Hire"), ("auditor", "Audit")],
        }
        assert predicted(client, BOTH) == marks_by_text(client)[BOTH]


def test_arguments_and_status_are_suggested_and_roles_relabelled(client, workspace, tmp_path):
    def hire(text, **fillers):
        arguments = [{"role": role, "text": words} for role, words in fillers.items()]
        event = {"type": "Hire", "trigger": "hired", "status": "possible", "arguments": arguments}
        return {"text": text, "events": [event]}

    def roles(event):
        return {argument["role"]: argument["text"] for argument in event["arguments"]}

    def suggested():
        address = f"/api/texts/{item_of(client, HIRE)['id']}/describe"
        (event,) = ok(client.post(address, json=record(HIRE, Hire="hired")))
        return event["status"], roles(event)

    teach(client, hire(HIRE, by="The bank", who="an auditor"))
    before = suggested()
    assert before == ("possible", {"by": "The bank", "who": "an auditor"})
    assert client.post("/api/teach", json={"records": [hire(BOTH, Who="chief")]}).status_code == 422
    ok(client.post("/api/relabel", json={"roles": {"Hire": {"by": None, "who": "person"}}}))
    assert suggested()[1] == roles(exported(client)[0]["events"][0]) == {"person": "an auditor"}
    again = {"version": 1, "events": exported(client)[0]["events"]}
    ok(client.put(f"/api/texts/{item_of(client, HIRE)['id']}", json=again))
    teach(client, hire(BOTH, person="a chief"))
    icd("review", workspace, "--rebuild", "--export-pipeline", tmp_path / "out")
    assert spacy.load(tmp_path / "out").get_pipe("event_arguments").roles == {"Hire": ["person"]}
    undo_relabel(client)
    assert [roles(own["events"][0]) for own in exported(client)] == [before[1], {"who": "a chief"}]
    assert suggested() == before


def test_contradictory_rows_of_format_1_become_a_history(workspace):
    for file in workspace.glob("reviews.sqlite*"):
        file.unlink()
    file = shutil.copy(ROOT / "tests/fixtures/workspace-1/reviews.sqlite", workspace)
    padded = f"{HIRE} "
    with closing(sqlite3.connect(file)) as old, old:
        old.execute("INSERT INTO texts VALUES (3, ?, ?, '{}')", [digest(padded), padded])
        old.execute("INSERT INTO queue (text_id, state, shuffle) VALUES (3, 'skipped', 0)")
        for source, name in (("api:1", "Layoff"), ("api:2", "Recall")):
            event = {"type": name, "start": 12, "end": 16, "trigger": "said"}
            labels = json.dumps({"events": [event], "checked_types": [name]})
            old.execute("INSERT INTO reviews VALUES (NULL, 1, ?, ?, '[]')", [source, labels])
            old.execute("INSERT INTO changes (text_id) VALUES (1)")
    with serving(workspace) as client:
        (review,) = exported(client)
        assert marks(review) == predicted(client, review["text"]) == [("said", "Recall")]
        types = [marks(old["labels"]) for old in ok(client.get("/api/texts/1/versions"))]
        assert types == [[("said", name)] for name in ("Recall", "Layoff", "Statement")]
        assert item_of(client, HIRE)["state"] == "skipped" and counts(client) == (1, 1, 1)
        assert ok(client.get("/api/status"))["model_version"] == "56833555-4"


def test_files_are_uploaded_with_or_without_their_labels(client):
    def upload(*files, **options):
        return client.post("/api/upload", files=[("files", file) for file in files], data=options)

    sheet = ("news.xlsx", (ROOT / "tests/data/sheets/events.xlsx").read_bytes())
    added = ok(upload(sheet))["added"]
    assert counts(client) == (0, 0, added) and added > 1
    assert ok(upload(sheet, labels=True))["added"] == 0 and counts(client)[0] > 0
    brat = [("a.txt", HIRE), ("a.ann", "T1\tHire 9 14\thired\nE1\tHire:T1\n")]
    assert ok(upload(*brat, labels=True))["reviewed"] == 1
    assert marks_by_text(client)[HIRE] == [("hired", "Hire")]
    article = "工厂裁员。\n\n明年再招。"
    assert ok(upload(("../新闻.txt", article.encode("gb18030")), whole=True, encoding="gb18030"))
    assert find(client, "明年")["text"] == article

    before = counts(client)
    refused = upload(("good.jsonl", json.dumps({"text": SUED})), ("bad.jsonl", '{"text": "a"}\n{'))
    assert refused.json()["detail"].startswith("bad.jsonl:2") and counts(client) == before


def test_the_table_has_reviewed_and_predicted_events(client):
    arguments = [{"role": "employer", "text": "=Acme"}]
    denied = {"type": "Hire", "trigger": "hired", "status": "negated", "arguments": arguments}
    text = "It rained. =Acme never hired Kim. It snowed."
    teach(client, {"id": "n-7", "text": text, "events": [denied]}, reviewer="Lee")
    teach(client, *sample(1))
    add(client, "The group hired a chief.", "It rained.")
    ok(decide(client, find(client, "The group hired"), "skipped"))
    ok(client.post("/api/predictions"))
    while ok(client.get("/api/predictions"))["is_running"]:
        predicted(client, HIRE)
    assert ok(client.get("/api/predictions"))["unpredicted"] == 0

    (row,) = ok(client.get("/api/events", params={"status": "negated", "search": "acme"}))["rows"]
    assert row["sentence"] == "=Acme never hired Kim." and row["employer"] == "=Acme"
    assert (row["id"], row["reviewer"], row["reviewed"]) == ("n-7", "Lee", True)
    wanted = {"origin": "predicted", "type": "Hire"}
    (row,) = ok(client.get("/api/events", params=wanted))["rows"]
    assert ok(client.get(f"/api/texts/{row['record']}"))["text"] == row["sentence"]
    table = pyarrow.parquet.read_table(BytesIO(client.get("/api/events.parquet").content))
    assert table.num_rows == len(ok(client.get("/api/events"))["rows"]) > 10
    assert len(client.get("/api/events.csv", params=wanted).text.splitlines()) == 2
