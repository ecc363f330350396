import gzip
import json

import pytest
import spacy
from helpers import icd, icd_error, record, sample, sample_path, write_lines
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin

import spacy_icd
from spacy_icd.data import formats
from spacy_icd.data.labels import infer_checked
from spacy_icd.data.records import Record, parse_records
from spacy_icd.data.types import name_words

FIRED = {"type": "Dismiss", "start": 5, "end": 10, "trigger": "fired"}
TEXT = "Acme fired Lee."


@pytest.mark.parametrize(
    "event",
    [
        {"type": "Dismiss", "trigger": "fired"},
        {"type": "Dismiss", "start": 5, "end": 10},
        {"type": " Dismiss ", "start": 5.0, "end": "10"},
        {"Type": "Dismiss", "start": None, "end": None, "TRIGGER": "fired"},
    ],
)
def test_an_event_is_completed(event, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"text": TEXT, "events": [event], "id": 7}])
    assert spacy_icd.read(path) == [{"text": TEXT, "events": [FIRED], "id": 7}]


def test_a_trigger_alone_means_the_whole_word():
    assert Record.parse(record("The fired staff saw a fire.", Fire="fire")).triggers[0].start == 22


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"text": TEXT, "events": [FIRED | {"end": 99}]}, "no span of this text"),
        ({"text": TEXT, "events": [FIRED | {"start": -1}]}, "no span of this text"),
        ({"text": TEXT, "events": [FIRED | {"start": 4}]}, "give ' fired', not the trigger"),
        ({"text": TEXT, "events": [FIRED | {"start": "five"}]}, "whole number"),
        ({"text": TEXT, "events": [FIRED | {"type": ""}]}, "must be a name"),
        ({"text": TEXT, "events": [{"trigger": "fired"}]}, 'no "type"'),
        ({"text": TEXT, "events": FIRED}, "must be a list"),
        ({"text": TEXT, "events": [FIRED], "rejected": [FIRED]}, "both an event and rejected"),
        ({"text": TEXT, "rejected": [{"type": "Dismiss"}]}, "has no span"),
        (record("fired and fired", Dismiss="fired"), "occurs 2 times"),
        (record(TEXT, Dismiss="sacked"), "not in the text"),
        ({"sentence": TEXT}, '"text" is missing.*--text-column'),
        ({"text": "x" * 1_000_001}, "Split it"),
        ({"text": "\ud83d"}, "Save it as UTF-8"),
        ('{"text": "a",', "broken JSON"),
        ('{"text": ' + "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: str(value)[-25:].encode("ascii", "replace").decode(),
)
def test_bad_data_is_named_with_its_line(line, message, tmp_path):
    path = tmp_path / "bad.jsonl"
    bad = line if isinstance(line, str) else json.dumps(line)
    path.write_text(f"{json.dumps(record(TEXT))}\n\n{bad}\n")
    with pytest.raises(ValueError, match=f"bad.jsonl:3: .*{message}"):
        spacy_icd.read(path)


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("gb18030"),
        lambda text: text.replace("\n", "\r\n\r\n").encode(),
        lambda text: text.rstrip().encode(),
        lambda text: json.dumps(list(map(json.loads, text.splitlines())), indent=2).encode(),
    ],
)
def test_files_as_people_save_them(lang, save, tmp_path):
    path = tmp_path / "DATA.JSON"
    path.write_bytes(save(sample_path(1, lang=lang).read_text("utf-8")))
    assert spacy_icd.read(path) == sample(1, lang=lang)


def test_gzip_is_read_and_a_cut_one_refused(tmp_path):
    path, packed = tmp_path / "a.jsonl.gz", gzip.compress(sample_path(1).read_bytes())
    path.write_bytes(packed)
    assert spacy_icd.read(path) == sample(1)
    path.write_bytes(packed[:-50])
    with pytest.raises(ValueError, match="gzip file is damaged"):
        spacy_icd.read(path)


@st.composite
def records(draw):
    text = draw(st.text("ab 裁员😀é.\r\n\u2028-", min_size=1, max_size=30))
    edges = st.integers(0, len(text))
    spans = [sorted(pair) for pair in draw(st.lists(st.tuples(edges, edges), max_size=4))]
    events = [
        {"type": draw(st.sampled_from(["A", "乙"])), "start": start, "end": end, "note": end}
        for start, end in spans
        if text[start:end].strip()
    ]
    events += draw(st.sampled_from([[], [{"type": "C"}]]))
    labels = draw(st.sampled_from([{}, {"events": events, "checked_types": ["A"]}]))
    return Record.parse({"text": text, "id": 1, **labels})


@pytest.mark.parametrize("format", ["jsonl", "docbin", "duee", "fewfc"])
@given(st.lists(records(), max_size=4))
def test_every_format_gives_back_what_it_was_given(tmp_path_factory, format, given):
    path = tmp_path_factory.mktemp("formats") / ("a.spacy" if format == "docbin" else "a.json")
    assert formats.write(given, path, format) == len(given)
    assert spacy_icd.read(path) == given


@pytest.mark.parametrize(
    "line",
    [
        {
            "text": TEXT,
            "event_list": [{"event_type": "Dismiss", "trigger": "fired", "trigger_start_index": 5}],
        },
        {
            "content": TEXT,
            "events": [
                {
                    "type": "Dismiss",
                    "mentions": [
                        {"word": "Acme", "span": [0, 4], "role": "sub"},
                        {"word": "fired", "span": [5, 10], "role": "trigger"},
                    ],
                }
            ],
        },
        {
            "context": TEXT,
            "annotations": [
                {
                    "events": [
                        {"event_type": "Dismiss", "Trigger": {"text": [["fired"]], "start": [[5]]}}
                    ]
                }
            ],
        },
    ],
)
def test_corpus_formats_are_recognised(line, tmp_path):
    (found,) = spacy_icd.read(write_lines(tmp_path / "a.json", [line]))
    assert (found.text, found.triggers) == (TEXT, [(5, 10, "Dismiss")])


def test_triggers_kept_elsewhere_in_a_docbin_are_pointed_out(blank, tmp_path):
    doc = spacy.blank("en")(TEXT)
    doc.ents = doc.spans["evnets"] = [doc.char_span(5, 10, "Dismiss")]
    DocBin(docs=[doc]).to_disk(tmp_path / "a.spacy")
    with pytest.raises(ValueError, match=r"doc.ents, doc.spans\['evnets'\].*spans\[\"events\"\]"):
        spacy_icd.teach(blank(), spacy_icd.read(tmp_path / "a.spacy"))


def test_convert_writes_all_or_nothing(tmp_path):
    output = tmp_path / "out.json"
    assert "46 records" in icd("convert", sample_path(1), output, "--to", "DuEE")
    bad = write_lines(tmp_path / "bad.jsonl", [record(TEXT), record(TEXT, A="absent")])
    assert "bad.jsonl:2" in icd_error("convert", bad, output)
    assert "jsonl, docbin, duee" in icd_error("convert", bad, output, "--from", "xml")
    assert "no such file" in icd_error("convert", tmp_path / "absent.jsonl", output)
    assert spacy_icd.read(output) == sample(1)
    assert {path.name for path in tmp_path.iterdir()} == {
        "bad.jsonl",
        "out.json",
        ".out.json.written",
    }


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ({"New": 5}, ["New"]),
        ({"New": 5, "Old": 2}, ["New"]),
        ({"New": 70, "Old": 4}, ["New"]),
        ({"New": 5, "Old": 5}, ["New", "Old"]),
        ({"Old": 1}, ["Old"]),
        ({}, ["Old", "Other"]),
    ],
)
def test_which_types_a_file_is_taken_as_checked_for(marks, expected):
    given = [record(TEXT, **{name: "fired"}) for name, n in marks.items() for _ in range(n)]
    assert infer_checked(parse_records([*given, record(TEXT)]), ["Old", "Other"]) == expected


@pytest.mark.parametrize(
    ("label", "words"),
    [("Personnel:End-Position", "end position"), ("LayOff", "lay off"), ("组织关系-裁员", "裁员")],
)
def test_a_types_name_is_read_as_words(label, words):
    assert name_words(label) == words
