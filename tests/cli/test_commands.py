import csv
import json
from pathlib import Path

import pytest
import spacy
from helpers import (
    events,
    icd,
    icd_error,
    read_lines,
    recommender,
    record,
    run_project,
    sample,
    sample_path,
    write_lines,
)

HIRE = "The bank hired an auditor."


@pytest.fixture
def predict(trained, tmp_path):
    def run(source, *options, name="out.jsonl"):
        icd("predict", trained / "model-final", source, "--output", tmp_path / name, *options)
        return read_lines(tmp_path / name) if name.endswith(".jsonl") else tmp_path / name

    return run


def test_predict_writes_a_line_for_each_text_in_order(predict, trained, tmp_path):
    texts = [f"😀 It rained.  {HIRE} ", "", *(one.text for one in sample(3, "test") * 12)]
    given = [{"text": text, "id": i, "checked_types": ["A"]} for i, text in enumerate(texts)]
    lines = predict(write_lines(tmp_path / "in.jsonl", given))
    assert [(line["id"], line["text"]) for line in lines] == list(enumerate(texts))
    assert list(lines[1]) == ["text", "id", "events", "suggestions", "cats", "novelty"]
    (event,) = lines[0]["events"]
    assert texts[0][event["start"] : event["end"]] == event["trigger"] == "hired"
    assert texts[0][event["sentence"]["start"] : event["sentence"]["end"]] == HIRE
    assert any(first.items() <= event.items() for first, *_ in lines[0]["suggestions"])
    docs = spacy.load(trained / "model-final").pipe(texts)
    assert [[(e["trigger"], e["type"]) for e in line["events"]] for line in lines] == [
        events(doc) for doc in docs
    ]


def test_predict_reads_lines_and_folders(predict, tmp_path):
    (tmp_path / "a.txt").write_text(f"{HIRE}\r\n\r\n公司宣布裁员。\r\n", "gb18030", newline="")
    assert [line["text"] for line in predict(tmp_path / "a.txt")] == [HIRE, "公司宣布裁员。"]
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "one.txt").write_text(f"Title\r\n\r\n{HIRE}", "utf-8-sig", newline="")
    (line,) = predict(tmp_path / "docs")
    assert (line["id"], line["events"][0]["start"]) == ("one.txt", 18)


def test_min_score_moves_the_threshold_both_ways(predict):
    scores = {
        bar: [e["score"] for one in predict(sample_path(3, "test"), *bar) for e in one["events"]]
        for bar in (("--min-score", "0"), (), ("--min-score", "0.995"))
    }
    low, usual, high = scores.values()
    assert len(low) > len(usual) > len(high) > 0
    assert min(low) < 0.5 <= min(usual) < 0.995 <= min(high)


def test_the_csv_has_a_row_for_each_event_and_no_formulas(predict, tmp_path):
    source = write_lines(
        tmp_path / "in.jsonl", [{"text": f"=SUM(1) {HIRE} It rained.", "id": "@a"}]
    )
    with predict(source, name="out.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["id"], row["type"], row["trigger"]) == ("'@a", "Hire", "hired")
    assert row["sentence"] == f"'=SUM(1) {HIRE}"


def test_evaluate_counts_only_what_was_checked(trained, tmp_path):
    text = "It hired a chief and acquired a rival."
    gold = [
        {**record(text, Hire="hired"), "checked_types": ["Hire"]},
        {**record(text, Hire="hired"), "checked_types": ["Hire", "Acquisition"]},
        {**record("It sued.", Lawsuit="sued", Other="It"), "checked_types": ["Lawsuit", "Other"]},
    ]
    data, output = write_lines(tmp_path / "gold.jsonl", gold), tmp_path / "scores.json"
    assert "doesn't know Other" in icd("evaluate", trained / "model-final", data, "-o", output)
    scores = json.loads(output.read_bytes())
    assert (scores["all"]["precision"], scores["all"]["recall"]) == (75, 75)
    assert (scores["old"]["f1"], scores["new"]["f1"]) == (80, 100)


def test_teach_forget_and_relabel_a_folder_in_place(encoder, tmp_path):
    folder = tmp_path / "pipeline"

    def labels(*args):
        icd("teach", *args, "--output", folder)
        return recommender(spacy.load(folder)).labels

    assert labels("blank:en", sample_path(1), "--encoder", encoder) == ("Hire", "Acquisition")
    assert labels(folder, sample_path(2)) == ("Hire", "Acquisition", "Layoff", "Recall")
    assert labels(folder, sample_path(2), "--forget") == ("Hire", "Acquisition")
    assert labels(folder, "--relabel", "Hire=Job", "--relabel", "Acquisition=") == ("Job",)
    assert "OLD=NEW" in icd_error("teach", folder, "--relabel", "Job", "--output", folder)
    assert "is no pipeline" in icd_error("teach", tmp_path, sample_path(1), "-o", tmp_path / "new")
    (folder / ".git").write_text("mine")
    assert "Hire" in labels(folder, sample_path(1)) and (folder / ".git").read_text() == "mine"


def test_teach_replaces_no_other_pipeline_unless_told(trained, encoder, tmp_path):
    new = ["teach", "blank:en", sample_path(1), "--encoder", encoder, "-o"]
    icd(*new, tmp_path / "a")
    for taken in (tmp_path / "a", trained / "model-final"):
        assert "would be lost" in icd_error(*new, taken)
    icd("teach", trained / "model-final", sample_path(1), "-o", tmp_path / "b")
    icd(*new, tmp_path / "b", "--overwrite")
    assert {p.name for p in (tmp_path / "b").iterdir()} == {
        p.name for p in (tmp_path / "a").iterdir()
    }


def test_teach_works_in_the_shells_own_folder_beside_its_data(blank, tmp_path, monkeypatch):
    blank().to_disk(tmp_path)
    monkeypatch.chdir(tmp_path)
    Path("new.csv").write_text("body,type,trigger\nAcme fired Lee.,Dismiss,fired\n")
    assert "Read 1 texts" in icd("teach", ".", "new.csv", "--text-column", "body", "-o", ".")
    assert recommender(spacy.load(".")).labels == ("Dismiss",) and Path("new.csv").exists()
    inside = write_lines(Path("examples/mine.jsonl"), sample(1))
    assert "would be lost" in icd_error("teach", ".", inside, "-o", ".")


def test_predict_passes_a_tables_other_columns_through(predict, tmp_path):
    (tmp_path / "in.csv").write_text(f"text,type,start,events\n{HIRE},news,9 am,3\n{HIRE},blog,,\n")
    first, second = predict(tmp_path / "in.csv")
    assert (first["start"], first["source_events"], second["type"]) == ("9 am", "3", "blog")
    assert first["events"][0]["trigger"] == "hired"


def test_teach_adds_a_recommender_to_a_pipeline_with_none_of_ours(encoder, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "ORG", "pattern": "bank"}])
    nlp.to_disk(tmp_path)
    command = ["teach", tmp_path, sample_path(1), "--encoder", encoder, "--output", tmp_path]
    icd(*command)
    doc = spacy.load(tmp_path)(HIRE)
    assert events(doc) == [("hired", "Hire")] and [one.text for one in doc.ents] == ["bank"]
    icd("teach", tmp_path, "--encoder", encoder, "--output", tmp_path)
    assert events(spacy.load(tmp_path)(HIRE)) == [("hired", "Hire")]


def test_a_pipeline_that_finds_nothing_is_flagged(trained, tmp_path):
    data = write_lines(tmp_path / "gold.jsonl", [record("It rained .", Hire="It rained")])
    assert "found none of the triggers" in icd("evaluate", trained / "model-final", data)


def test_the_project_makes_a_table_of_the_samples_articles(trained, tmp_path):
    table = tmp_path / "events.csv"
    assert "acquired" in run_project("table", output=trained, table=table, per="incident")
    with table.open(encoding="utf-8-sig", newline="") as file:
        row = next(row for row in csv.DictReader(file) if row["trigger"] == "acquired")
    assert (row["id"], row["published"], row["type"]) == ("n4", "2026-03-03", "Acquisition")
    assert (row["status"], row["mentions"]) == ("actual", "1") and {"buyer", "attacker"} < set(row)
