"""The table of events, as CSV, as a workbook, as Parquet and in Python."""

import csv
import datetime
import zipfile

import pyarrow.parquet
import pytest
from helpers import icd, icd_error, write_lines
from python_calamine import CalamineWorkbook

import spacy_icd
from spacy_icd.data import formats
from spacy_icd.data.formats import Layout, table_rows
from spacy_icd.data.formats.table import writing
from spacy_icd.data.records import Record

FIRST = ["record", "id", "type", "trigger", "start", "end", "score", "sentence"]
SENTENCES = ["Acme cut Kim and Lee.", "The layoffs came on Monday.", "Borg may hire."]
TEXT = " ".join(SENTENCES)


def event(type, trigger, sentence, score, status, incident, *arguments):
    start = TEXT.index(SENTENCES[sentence])
    return {
        **{"type": type, "trigger": trigger, "score": score},
        **{"status": status, "incident": incident},
        "sentence": {"start": start, "end": start + len(SENTENCES[sentence])},
        "arguments": [{"role": role, "text": words} for role, words in arguments],
    }


EVENTS = [
    event("Layoff", "cut", 0, 0.75, "actual", 1, ("who", "Lee"), ("who", "Kim"), ("firm", "Acme")),
    event("Layoff", "layoffs", 1, 0.875, "actual", 1, ("when", "Monday"), ("firm", "Acme")),
    event("Hire", "hire", 2, 0.5, "possible", 2, ("firm", "Borg")),
]


def predicted(**keys):
    return Record.parse({"text": TEXT, "events": EVENTS, "suggestions": [], **keys})


def cells(path):
    if path.suffix == ".parquet":
        table = pyarrow.parquet.read_table(path)
        return [table.column_names, *(list(row.values()) for row in table.to_pylist())]
    if path.suffix == ".xlsx":
        with CalamineWorkbook.from_path(path) as book:
            sheets = [book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names]
            rows = [row for sheet in sheets for row in sheet.to_python()]
        return [[None if cell == "" else cell for cell in row] for row in rows]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_a_row_for_each_mention_and_a_column_for_each_role():
    rows = table_rows([predicted(id="a", day="Tue")], Layout(roles=["firm", "place"]))
    assert list(rows[0]) == [*FIRST, "status", "incident", "firm", "place", "who", "when", "day"]
    cut, _, hire = (list(row.values()) for row in rows)
    assert cut[:8] == [1, "a", "Layoff", "cut", 5, 8, 0.75, SENTENCES[0]]
    assert cut[8:] == ["actual", 1, "Acme", None, "Kim; Lee", None, "Tue"]
    assert hire[7:] == [SENTENCES[2], "possible", 2, "Borg", None, None, None, "Tue"]


def test_an_incident_has_all_that_its_mentions_say():
    unnumbered = Record.parse({"text": "Go, go", "events": [{"type": "Go"}] * 2})
    layoff, hire, *others = table_rows([predicted(), unnumbered], Layout("incident"))
    assert layoff == {
        **{"record": 1, "id": None, "type": "Layoff", "trigger": "cut", "start": 5, "end": 8},
        **{"score": 0.875, "sentence": " … ".join(SENTENCES[:2]), "mentions": 2, "incident": 1},
        **{"status": "actual", "firm": "Acme", "who": "Kim; Lee", "when": "Monday"},
    }
    assert (hire["mentions"], [row["record"] for row in others]) == (1, [2, 2])


def test_a_column_whose_name_is_taken_gets_a_prefix():
    roles = [{"role": role, "text": "Acme"} for role in ("Type", "place", "status", "role_status")]
    events = [EVENTS[0] | {"arguments": roles}]
    (row,) = table_rows([predicted(events=events, status="read", place="Oslo", Score=3)])
    assert list(row.items())[8:] == [
        *[("status", "actual"), ("incident", 1), ("role_Type", "Acme"), ("place", "Acme")],
        *[("role_status", "Acme"), ("role_role_status", "Acme")],
        *[("source_status", "read"), ("source_place", "Oslo"), ("source_Score", 3)],
    ]


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_each_file_has_the_same_table_and_text_stays_text(suffix, tmp_path):
    texts = ["=1+1", "{=1}", "007", "https://example.com", "<r>a</r>", " a\x0b_x0041_", "裁员😀"]
    records = [
        predicted(id=2**62 + n, note=text, size=n / 2 or 1, new=True, mixed=n or "no", tags=["a"])
        for n, text in enumerate(texts)
    ]
    formats.write(records, path := tmp_path / f"a.{suffix}")
    rows = table_rows(records)
    assert cells(path) == [list(rows[0]), *(list(row.values()) for row in rows)]
    assert [row["note"] for row in rows[::3]] == texts and rows[3]["id"] == str(2**62 + 1)
    if suffix == "xlsx":
        assert b"<f" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_with_no_event_the_columns_are_still_there(suffix, tmp_path):
    layout = Layout(has_status=True, roles=["firm"])
    formats.write([predicted(events=[], day=1)], path := tmp_path / f"a.{suffix}", layout=layout)
    assert cells(path) == [[*FIRST, "status", "incident", "firm", "day"]]


def test_a_csv_runs_no_role_or_filler_as_a_formula(tmp_path):
    given = {"type": "A", "trigger": "go", "arguments": [{"role": "@who", "text": "=A1"}]}
    record = Record.parse({"text": "go =A1", "events": [given]})
    formats.write([record], tmp_path / "a.csv", layout=Layout())
    assert [row[-1] for row in cells(tmp_path / "a.csv")] == ["'@who", "'=A1"]


def test_what_a_sheet_cannot_hold_is_reported(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(writing, "MAX_ROWS", 3)
    formats.write([predicted(note="x" * 40_000)], tmp_path / "a.xlsx")
    rows = cells(tmp_path / "a.xlsx")
    assert [row[3] for row in rows] == ["trigger", "cut", "layoffs", "trigger", "hire"]
    assert "new sheet" in caplog.text and "32,767 characters (3," in caplog.text


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_table_reads_back_as_sentences_with_their_status(suffix, tmp_path):
    formats.write([predicted(status="read")], path := tmp_path / f"a.{suffix}")
    assert [
        (r.text, r["source_status"], r["events"][0]["status"]) for r in spacy_icd.read(path)
    ] == [(text, "read", event["status"]) for text, event in zip(SENTENCES, EVENTS, strict=True)]


def test_convert_makes_the_table_of_any_records(tmp_path):
    source = write_lines(tmp_path / "in.jsonl", [{"text": TEXT, "events": EVENTS}])
    icd("convert", source, tmp_path / "a.csv", "--per", "incident")
    assert [row[3] for row in cells(tmp_path / "a.csv")] == ["trigger", "cut", "hire"]
    assert "is for a table" in icd_error("convert", source, tmp_path / "a.json", "--per", "mention")
    assert "Name a .xlsx file" in icd_error("convert", source, tmp_path / "a.ods")


def test_python_gets_the_table_that_predict_writes(nlp, tmp_path):
    day, hire = datetime.date(2027, 1, 5), "The bank hired a chief."
    texts = ["It rained.", {"text": hire, "id": 7, "day": day, "size": float("nan")}]
    (row,) = spacy_icd.table(nlp, texts, per="incident")
    assert (row["record"], row["trigger"], row["day"], row["size"]) == (2, "hired", str(day), None)
    nlp.to_disk(tmp_path / "nlp")
    lines = [{"text": texts[0]}, texts[1] | {"day": str(day), "size": None}]
    source, output = write_lines(tmp_path / "in.jsonl", lines), tmp_path / "a.parquet"
    options = ["--output", output, "--per", "incident", "--show", 5]
    assert " hired " in icd("predict", tmp_path / "nlp", source, *options)
    assert cells(output) == [list(row), list(row.values())]
    with pytest.raises(ValueError, match="Put a single text in a list"):
        spacy_icd.table(nlp, hire)
