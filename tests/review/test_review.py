"""The workspace and its JSON API, through a real server."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from itertools import count
from threading import Timer

import httpx
import pytest
import spacy
from helpers import (
    behaviour,
    icd,
    icd_error,
    read_lines,
    record,
    same,
    sample,
    sample_path,
    unchecked,
)
from reviewing import HIRE, SUED, add, decide, find
from serving import ok, predicted, serving, until

import spacy_icd
from spacy_icd.review.queue import priority


def test_the_command_serves_and_the_workspace_alone_is_enough_later(encoder, tmp_path):
    folder = tmp_path / "new"
    assert "--pipeline" in icd_error("review", folder) and not folder.exists()
    start = ["--pipeline", "blank:en", "--encoder", encoder, "--add", sample_path(2)]
    assert "Added 10 new" in icd("review", folder, *start, "--export", tmp_path / "none.jsonl")
    command = [sys.executable, "-m", "spacy", "icd", "review", folder, "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as run:
        try:
            address = run.stdout.readline().split()[-1]
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
                assert ok(client.get("/api/status"))["open"] == 10
                assert find(client, "secret words") is None
                assert client.post("/api/teach", json={"records": ["secret"]}).status_code == 422
            assert "another run" in icd_error("review", folder, "--port", "0")
        finally:
            run.terminate()
        assert "secret" not in run.stdout.read()
    assert "Set a token" in icd_error("review", folder, "--host", "0.0.0.0")
    assert "neither a workspace" in icd_error("review", tmp_path, "--pipeline", "blank:en")


def test_a_save_is_learned_and_an_edit_or_undo_replaces_it(client):
    add(client, HIRE, "The firm hired a chief.", HIRE, " ", types=["Hire", "Job"])
    assert ok(client.get("/api/status"))["open"] == 2
    item = find(client, "AUDITOR")
    ok(decide(client, item, Hire="hired"))
    other = ok(client.get(f"/api/texts/{find(client, '')['id']}"))
    assert other["is_fresh"] and other["suggestions"][0][0]["type"] == "Hire"
    assert find(client, "", type="Hire")["id"] == other["id"] and not find(client, "", type="Job")
    ok(decide(client, item | {"version": 1}, Job="hired"))
    assert predicted(client, other["text"]) == [("hired", "Job")]
    ok(decide(client, item | {"version": 2}, "open"))
    assert predicted(client, HIRE) == [] and client.get("/api/export").text == ""


def test_the_newest_version_of_a_taught_text_counts(client):
    for name in ("Hire", "Job", "Hire"):
        example = record(HIRE, **{name: "hired"}) | {"checked_types": ["Hire", "Job"]}
        ok(client.post("/api/teach", json={"records": [example]}))
        assert predicted(client, HIRE) == [("hired", name)]


def test_two_tabs_get_different_texts_and_cant_overwrite_each_other(client):
    add(client, HIRE, SUED, types=["Hire"])
    assert find(client, "", tab="a")["id"] != find(client, "", tab="b")["id"]
    item = find(client, "hired")
    ok(decide(client, item, Hire="hired"))
    late = decide(client, item)
    assert late.status_code == 409 and "another tab" in late.text
    ok(client.post("/api/relabel", json={"changes": {"Hire": "Job"}}))
    assert decide(client, find(client, "sued"), Hire="sued").status_code == 409
    assert find(client, "sued")["version"] == 0 and predicted(client, HIRE) == [("hired", "Job")]


def test_the_queue_puts_doubtful_texts_first(client):
    ok(client.post("/api/teach", json={"records": sample(1)}))
    texts = [one.text for one in sample(3, "test")]
    add(client, *texts)
    until(lambda: ok(client.get("/api/status"))["is_idle"])

    examples = Counter(name for one in sample(1) for name in one.types)

    def doubts(order):
        items = [find(client, "", order=order, tab=f"{order}{n}") for n in range(6)]
        return [priority(one["suggestions"], examples) for one in items]

    first, others = doubts("informative"), doubts("random")
    assert first == sorted(first, reverse=True) and first[-1] >= max(others)
    assert sum(first) > sum(others)
    sure, unsure = ([[{"score": score, "type": "A", "trigger": "a"}]] for score in (0.95, 0.5))
    assert priority(unsure, examples) > priority(sure, examples)


def test_the_pipeline_can_be_rebuilt_from_the_reviews(workspace, tmp_path):
    with serving(workspace) as client:
        for number in (1, 2, 3):
            ok(client.post("/api/teach", json={"records": sample(number)}))
            predicted(client, HIRE)
        changes = {"Hire": "Job", "Recall": None, "Lawsuit": "Trouble", "Cyberattack": "Trouble"}
        ok(client.post("/api/relabel", json={"changes": changes}))
        types = {one["name"]: one for one in ok(client.get("/api/types"))}
        assert list(types) == ["Job", "Acquisition", "Layoff", "Trouble"]
        assert types["Trouble"]["triggers"] == 10 and not types["Job"]["needs_more"]
        live = spacy.load(ok(client.post("/api/export/pipeline"))["folder"])
        response = client.get("/api/export?round=4")
        assert "round-4.train.jsonl" in response.headers["content-disposition"]
    out = tmp_path / "out"
    icd("review", workspace, "--export-pipeline", out, "--export", tmp_path / "all.jsonl")
    assert behaviour(spacy.load(out)) == same(behaviour(live))
    assert (tmp_path / "all.jsonl").read_text("utf-8") == response.text
    assert {name for one in spacy_icd.read(tmp_path / "all.jsonl") for name in one.types} == {
        *types
    }

    (workspace / "learned" / "trigger_recommender" / "state.json").write_text("{")
    icd("review", workspace, "--export-pipeline", out)
    rebuilt, kept = behaviour(spacy.load(out)), behaviour(live)
    assert {key for key in kept if "event" in key and kept[key] > 0.7} <= rebuilt.keys()


def test_kills_lose_no_acknowledged_save(workspace, tmp_path):
    kills = int(os.environ.get("REVIEW_KILLS", 3))
    rng, saved = random.Random(0), set()
    with serving(workspace) as client:
        add(client, *(f"Shop {number} hired a chief." for number in range(5_000)), types=["Hire"])
    for _ in range(kills):
        with serving(workspace) as client, pytest.raises(httpx.TransportError):
            for number in count():
                item = find(client, "")
                ok(decide(client, item, Hire="hired"))
                saved.add(item["text"])
                if number == 0:
                    Timer(rng.uniform(0, 0.06), client.process.kill).start()
    icd("review", workspace, "--export", tmp_path / "all.jsonl")
    assert len(saved) >= kills
    assert saved <= {one["text"] for one in read_lines(tmp_path / "all.jsonl")}


def test_bad_requests_say_what_is_wrong_and_save_nothing(client):
    good = record(HIRE, Hire="hired")
    for records, message in [
        ([good, record(SUED, Lawsuit="absent")], "record 2: the trigger"),
        ([good, record(SUED, HIRE="sued")], "letter case"),
        ([record(SUED, Lawsuit=None)], "no triggers"),
    ]:
        response = client.post("/api/teach", json={"records": records})
        assert response.status_code == 422 and message in response.json()["detail"]
    json = {"content-type": "application/json"}
    for body in (b"{", b"[" * 100_000, b'{"texts": ["\\ud800"]}', b'{"texts": 3}'):
        assert client.post("/api/predict", content=body, headers=json).status_code in (400, 422)
    assert client.get("/api/texts/99").status_code == 404
    assert ok(client.get("/api/status"))["types"] == [] and client.get("/api/export").text == ""


def test_foreign_hosts_and_origins_and_huge_requests_are_refused(client):
    assert client.get("/health", headers={"host": "evil.example"}).status_code == 403
    assert client.get("/health", headers={"host": "localhost:1"}).status_code == 200
    for origin, status in (("http://evil.example", 403), ("null", 403), (client.base_url, 200)):
        headers = {"origin": str(origin)}
        assert client.post("/api/texts", json={"texts": []}, headers=headers).status_code == status
    chunks = (b" " * 2**20 for _ in range(33))
    for content in (b" " * (32 * 2**20 + 1), chunks):
        assert client.post("/api/texts", content=content).status_code == 413


def test_a_token_is_needed_on_every_address(workspace):
    with serving(workspace, "s3cret") as client:
        for path in ("/", "/health", "/api/export"):
            assert client.get(path).status_code == 401
            assert client.get(path, auth=("me", "wrong")).status_code == 401
            assert client.get(path, auth=("me", "s3cret")).status_code == 200
        assert client.get("/health", headers={"authorization": "Bearer s3cret"}).status_code == 200


def test_newer_and_damaged_workspaces_are_refused(workspace, tmp_path):
    other = shutil.copytree(workspace, tmp_path / "other")
    sqlite3.connect(other / "reviews.sqlite").execute("PRAGMA user_version = 9").connection.close()
    assert "format version 9" in icd_error("review", other, "--export", tmp_path / "a.jsonl")
    for file in other.glob("reviews.sqlite*"):
        file.write_bytes(b"x" * 5_000)
    assert "is damaged" in icd_error("review", other, "--export", tmp_path / "a.jsonl")


def test_the_api_follows_the_same_rules_as_python(client, workspace, tmp_path):
    nlp, text = spacy.load(workspace / "base"), "The group hired a van."
    rejection = {"text": SUED, "rejected": [{"type": "Hire", "trigger": "sued"}]}
    for records in (sample(1), sample(2), [record(text, Acquisition="hired")], [rejection]):
        spacy_icd.teach(nlp, unchecked(records) if records[1:] else records)
        ok(
            client.post(
                "/api/teach", json={"records": unchecked(records) if records[1:] else records}
            )
        )
    assert predicted(client, text) == [("hired", "Acquisition")]
    spacy_icd.relabel(nlp, {"Hire": "Layoff"})
    ok(client.post("/api/relabel", json={"changes": {"Hire": "Layoff"}}))
    live = spacy.load(ok(client.post("/api/export/pipeline"))["folder"])
    icd("review", workspace, "--rebuild", "--export-pipeline", tmp_path / "rebuilt")
    assert [behaviour(live), behaviour(spacy.load(tmp_path / "rebuilt"))] == [
        same(behaviour(nlp), 0.01)
    ] * 2
    assert client.post("/api/relabel", json={"changes": {"Recall": "lay off"}}).status_code == 422


def test_editing_a_review_changes_only_what_it_checked_of_the_bases_example(blank, tmp_path):
    nlp, text = blank(), "It hired a chief and sued."
    spacy_icd.teach(nlp, [record(text, Hire="hired", Lawsuit="sued")])
    nlp.to_disk(tmp_path / "base")
    icd(
        "review",
        tmp_path / "work",
        "--pipeline",
        tmp_path / "base",
        "--export",
        tmp_path / "none.jsonl",
    )
    with serving(tmp_path / "work") as client:
        for word in ("hired a", "hired"):
            review = record(text, Hire=word) | {"checked_types": ["Hire"]}
            ok(client.post("/api/teach", json={"records": [review]}))
            assert predicted(client, text) == [(word, "Hire"), ("sued", "Lawsuit")]
