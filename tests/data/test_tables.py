"""Tables. The files in `sheets/` were saved by LibreOffice Calc from `sheets/events.fods`."""

import csv
import datetime
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

import spacy_icd
from spacy_icd.data import formats
from spacy_icd.data.records import Record, Trigger, event_of

SHEETS = Path(__file__).parent / "sheets"
TEXT = "Acme fired Lee."
FIRED = {"type": "Dismiss", "start": 5, "end": 10, "trigger": "fired"}


@pytest.mark.parametrize("name", ["events.xlsx", "events.xls", "events.txt", "events.csv"])
def test_a_spreadsheet_reads_alike_however_it_is_saved(name):
    file = formats.Input(SHEETS / name)
    assert [(r["id"], r.text, [e["trigger"] for e in r["events"]]) for r in file] == [
        ("1", 'Müller & Co. fired Lee, then "hired" Kim.', ["fired", "hired"]),
        ("2", "公司宣布裁员。\n股价下跌。", ["裁员"]),
        ("4", "It rained; nobody came.", []),
    ]
    report = file.report()
    assert "2 with events, 1 with no event" in report
    assert all(remark in report for remark in ("no text (1", "above the header (1", "Joined rows"))


def test_a_merged_cell_stands_in_each_of_its_rows():
    (record,) = spacy_icd.read(SHEETS / "events.xlsx", text_column="Body")
    assert record.types == {"Fine", "Recall"}


def test_parquet_holds_a_table_or_whole_records(tmp_path):
    def read(rows, **options):
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "a.parquet")
        return spacy_icd.read(tmp_path / "a.parquet", **options)

    row = {"id": 7, "body": TEXT, "day": datetime.date(2026, 1, 2), "size": float("nan")}
    assert read([row], text_column="body") == [{"id": 7, "text": TEXT, "day": "2026-01-02"}]
    labelled = {"text": TEXT, "events": [FIRED]}
    assert read([{"text": TEXT, **FIRED}]) == read([labelled]) == [labelled]


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_a_damaged_table_is_named(name, read):
    with pytest.raises(ValueError, match=f"{name}: .*can't be opened"):
        read((SHEETS / "events.xlsx").read_bytes()[:999], name=name)


def test_the_text_column_can_be_named_or_numbered(read):
    found = read("id,body,text\n1,Hi,no\n", name="a.csv", text_column="body")
    assert found == [{"id": "1", "text": "Hi", "source_text": "no"}]
    for name, separator in (("a.csv", ";"), ("a.txt", "\t")):
        content = f"1{separator}Hi, you\n2{separator}Bye\n"
        with pytest.raises(ValueError, match="if it has no header"):
            read(content, name=name)
        assert [r.text for r in read(content, name=name, text_column=2)] == ["Hi, you", "Bye"]
    assert read({"body": "Hi"}, text_column="body") == [{"text": "Hi"}]


def test_a_renamed_column_replaces_no_other(read):
    (found,) = read("text,events,source_events\nHi,1,2\n", name="a.csv", texts_only=True)
    assert found == {"text": "Hi", "source_source_events": "1", "source_events": "2"}


def test_a_table_can_give_the_status(read):
    (found,) = read(f"text,type,trigger,Status\n{TEXT},Dismiss,fired,Negated\n", name="a.csv")
    assert found == {"text": TEXT, "events": [FIRED | {"status": "negated"}]}


def test_lines_with_a_stray_tab_are_still_texts(read):
    lines = ["\tIndented, as a paragraph.", "One\ttwo.", "Three."]
    assert [record.text for record in read("\n".join(lines), name="a.txt")] == lines


def test_a_quotation_across_two_rows_does_not_join_them(read):
    assert len(read('id\ttext\tnote\n1\t"Go\n\n2\tnow."\n', name="a.tsv")) == 2
    found = read('id\ttext\n1\t"Go home\n2\tand rest."\n', name="a.tsv")
    assert [record.text for record in found] == ['"Go home', 'and rest."']


def test_for_texts_alone_other_columns_pass_through(read):
    content = "text,type,start,events\nHi,news,9 am,3\nHi,blog,noon,\n"
    assert read(content, name="a.csv", texts_only=True) == [
        {"text": "Hi", "type": "news", "start": "9 am", "source_events": "3"},
        {"text": "Hi", "type": "blog", "start": "noon"},
    ]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", ", "])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_tables_as_people_save_them(separator, encoding, read):
    chinese = "公司今天宣布裁员，随后再次裁员。"
    rows = [
        ["Events, by text"],
        ["", ""],
        ["TEXT", "Event Type", "Trigger ", "start", "end"],
        [TEXT, "Dismiss", "fired"],
        [chinese, "裁员", "", "13.0", "15"],
        [],
        ['"It rained;\r\n""hard"", too."', "", "", "", ""],
        [TEXT, "Hire", "NA"],
    ]
    content = "\r\n".join(map(separator.join, rows)).encode(encoding)
    assert read(content, name="a.csv") == [
        {"text": TEXT, "events": [FIRED, {"type": "Hire"}]},
        {"text": chinese, "events": [event_of(chinese, Trigger(13, 15, "裁员"))]},
        {"text": 'It rained;\r\n"hard", too.', "events": []},
    ]


def test_a_table_of_texts_is_unlabelled(read):
    assert read("Text\nOne, two\nOne, two\n", name="a.csv") == [{"text": "One, two"}] * 2
    assert read('ID\ttext\n1\t"Go," he said\n', name="a.tsv") == [
        {"id": "1", "text": '"Go," he said'}
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "a,b\n",
            ": no column is named 'text'.*--text-column NAME.*no header.*--text-column NUMBER",
        ),
        ("text,trigger\n", ": the columns are"),
        ('text,type\n"a\nb",A\nOne, two,A\n', ":4: .*more cells"),
        ("text,type,trigger\n,A,go\n", ":2: .*no text"),
        (
            "id,body,kind\n1,Hi,news\n\n2,Bye,text\n3,Go,news\n",
            r": no column.*\['id', 'body', 'kind'\]",
        ),
        ("text,type,trigger\ngo,,go\n", ":2: .*no type"),
        ('text,type\n"go,A\nstop,B\n', ":2: the quotes are broken"),
    ],
)
def test_bad_tables_are_named(content, message, read):
    with pytest.raises(ValueError, match=f"a.csv{message}"):
        read(content, name="a.csv")


def test_our_own_csv_can_be_rearranged_and_added_to(read):
    rows = ["Sentence,Record,ID,Type,Trigger,Start,End,Score", f"{TEXT},,,Person,Lee,,,"]
    rows += ["  ", "It rained.,2,b,,,,,", f"{TEXT},1,a,Dismiss,fired,5,10,"]
    found = read("\n".join(rows), name="a.csv")
    assert [(r["id"], r.types) for r in found] == [("a", {"Dismiss", "Person"}), ("b", set())]


def test_predicted_events_are_written_by_sentence_with_the_other_columns(tmp_path, caplog):
    event = {
        "type": "Dismiss",
        "trigger": "fired",
        "score": 0.5,
        "sentence": {"start": 4, "end": 20},
    }
    data = {"text": f"Hi. ={TEXT}", "type": "news", "events": [event], "suggestions": []}
    formats.write(map(Record.parse, [data, data | {"events": []}]), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[1:] == [
            ["1", "", "Dismiss", "fired", "10", "15", "0.5", f"'={TEXT}", "news"]
        ]
    assert "no row for texts with no event (1, at record 2)" in caplog.text
    (found,) = spacy_icd.read(tmp_path / "a.csv")
    assert (found.text, found.triggers) == (f"={TEXT}", [(6, 11, "Dismiss")])
