import json
from pathlib import Path

import pytest
from helpers import WHOLE_FORMATS, icd, icd_error
from hypothesis import given, settings
from hypothesis import strategies as st

import spacy_icd
from spacy_icd.data import formats
from spacy_icd.data.formats.label_studio import result_of
from spacy_icd.data.records import STATUSES, Record

TEXT = "Acme fired Lee."
FIRED = {"type": "Dismiss", "start": 5, "end": 10, "trigger": "fired"}
LABELLED = {"text": TEXT, "events": [FIRED]}
TRIPLE = [5, 10, "Dismiss"]
ENTITY = {"start_offset": 5, "end_offset": 10, "label": "Dismiss"}
SPAN = {"start": 5, "end": 10, "label": "Dismiss"}
VALUE = {"start": 5, "end": 10, "text": "fired", "labels": ["Dismiss"]}
ITEM = {"type": "labels", "to_name": "text", "value": VALUE}
CHOICE = {"type": "choices", "from_name": "types", "value": {"choices": ["Hire"]}}
TOKENS = ["Acme", "fired", "Lee", "."]
MENTION = {"trigger_word": "fired", "sent_id": 0, "offset": [1, 2]}
OUTPUTS = dict.fromkeys(WHOLE_FORMATS, "a.json") | {
    "brat": "folder",
    "conll": "a.conll",
    "csv": "a.csv",
    "docbin": "a.spacy",
}


def task(*result, text=TEXT, **annotation):
    return {"data": {"text": text}, "annotations": [{"result": list(result), **annotation}]}


OBJECTS = {
    "label_studio": task(ITEM),
    "json-min": {"body": TEXT, "tags": [VALUE], "annotation_id": 1, "lead_time": 2.5},
    "doccano": {"text": TEXT, "label": [TRIPLE]},
    "doccano-data": {"data": TEXT, "label": [TRIPLE]},
    "doccano-labels": {"text": TEXT, "labels": [TRIPLE]},
    "doccano-entities": {"text": TEXT, "entities": [ENTITY], "relations": []},
    "doccano-legacy": {"text": TEXT, "annotations": [ENTITY | {"user": n} for n in (1, 2)]},
    "prodigy": {"text": TEXT, "spans": [SPAN], "answer": "accept"},
    "duee-offset-as-text": {
        "text": TEXT,
        "event_list": [{"event_type": "Dismiss", "trigger": "fired", "trigger_start_index": "5"}],
    },
    "fewfc-role-as-typed": {
        "content": TEXT,
        "events": [
            {
                "type": "Dismiss",
                "mentions": [{"word": "fired", "span": [5, 10], "role": "Trigger "}],
            }
        ],
    },
    "phee-offset-with-point": {
        "context": TEXT,
        "annotations": [
            {
                "events": [
                    {"event_type": "Dismiss", "Trigger": {"text": [["fired"]], "start": [[5.0]]}}
                ]
            }
        ],
    },
    "omnievent": {
        "text": TEXT,
        "events": [
            {"type": "Dismiss", "triggers": [{"trigger_word": "fired", "position": [5, 10]}]}
        ],
    },
    "textee": {
        "text": TEXT,
        "tokens": TOKENS,
        "event_mentions": [
            {"event_type": "Dismiss", "trigger": {"text": "fired", "start": 1, "end": 2}}
        ],
    },
    "maven": {
        "content": [{"sentence": TEXT, "tokens": TOKENS}],
        "events": [{"type": "Dismiss", "mention": [MENTION]}],
    },
}


@pytest.fixture(scope="module")
def brat(save):
    return lambda text, ann: save(ann, name="a.ann", folder=save(text, name="a.txt").parent)


@pytest.mark.parametrize("data", OBJECTS.values(), ids=OBJECTS)
def test_json_formats_are_recognised(data, read):
    assert [(r.text, r.triggers) for r in read(data)] == [(TEXT, [(5, 10, "Dismiss")])]


@pytest.mark.parametrize("name", ["label-studio", "LabelStudio", "label_studio"])
def test_label_studio_is_spelled_three_ways(name, read):
    assert read(task(ITEM), name="export", format=name) == [LABELLED]


@pytest.mark.parametrize(
    "keys",
    [
        {"label": "sports"},
        {"labels": ["sports"], "answer": "accept"},
        {"label": [[1, 2, 3]]},
        {"spans": [SPAN]},
        {"data": {"source": "wire"}},
        {"entities": [TRIPLE], "events": []},
    ],
)
def test_unrelated_keys_still_pass_through(keys, read):
    assert read({"text": TEXT, **keys}) == [{"text": TEXT, **keys}]


def test_a_later_line_may_tell_the_format(read):
    empty = {"text": "It rained.", "events": []}
    assert read(empty, OBJECTS["omnievent"]) == [empty, LABELLED]
    unopened = [{"text": "It rained.", "label": []}, OBJECTS["doccano"]]
    assert read(*unopened) == [{"text": "It rained."}, LABELLED]
    assert read(*unopened, empty_is_negative=True) == [empty, LABELLED]
    assert read(OBJECTS["doccano"], LABELLED) == [OBJECTS["doccano"], LABELLED]
    with pytest.raises(ValueError, match=r"1 looks like doccano, .*2 looks like prodigy.*--from"):
        read(OBJECTS["doccano"], OBJECTS["prodigy"])


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"data": {"body": TEXT}, "id": 3}, {"id": 3}),
        ({"data": {"text": TEXT}, "predictions": [{"result": [ITEM]}]}, {}),
        (task(ITEM, was_cancelled=True), {}),
        (task(), {"events": []}),
        (task(CHOICE, ITEM), {"events": [FIRED, {"type": "Hire"}]}),
        (
            task() | {"annotations": [{"result": [ITEM], "ground_truth": True}, {"result": []}]},
            {"events": [FIRED]},
        ),
        ({"text": TEXT, "annotation_id": "", "lead_time": ""}, {}),
        (
            {"text": TEXT, "types": "Hire", "annotation_id": 1, "lead_time": 1},
            {"events": [{"type": "Hire"}]},
        ),
        (OBJECTS["prodigy"] | {"answer": "ignore"}, {}),
        (OBJECTS["prodigy"] | {"answer": "reject"}, {"rejected": [FIRED]}),
        (OBJECTS["prodigy"] | {"_view_id": "ner"}, {"events": [FIRED], "checked_types": []}),
        (OBJECTS["prodigy"] | {"rejected": [FIRED]}, {"events": [FIRED], "rejected": []}),
        ({"text": TEXT, "answer": "accept", "_view_id": "ner_manual"}, {"events": []}),
        ({"text": TEXT, "spans": [], "_view_id": "ner_manual"}, {}),
        (
            {"text": TEXT, "answer": "reject", "label": "Hire", "_view_id": "classification"},
            {"events": [], "checked_types": ["Hire"]},
        ),
        (
            {"text": TEXT, "answer": "accept", "_view_id": "choice", "accept": [0]}
            | {"options": [{"id": 0, "text": "Hire"}, {"id": 1, "text": "Quit"}]},
            {"events": [{"type": "Hire"}]},
        ),
    ],
)
def test_what_a_task_says_of_its_text(data, expected, read):
    assert read(data) == [{"text": TEXT, **expected}]


@pytest.mark.parametrize(
    ("format", "data", "message"),
    [
        ("doccano", {"body": TEXT, "label": [TRIPLE]}, r"keys: \['body', 'label'\]"),
        ("doccano", {"text": TEXT, "tags": [TRIPLE]}, r"keys: \['text', 'tags'\]"),
        ("doccano", {"text": TEXT, "label": [[5, 99, "A"]]}, "no span of this text"),
        ("doccano", {"text": "😀 go on now", "label": [[3, 5, "A"]]}, "'o ' .* 'go' .*offset_unit"),
        ("label_studio", task(ITEM, text=f" {TEXT}"), "give ' fire', not 'fired'"),
        ("label_studio", {"data": {"title": "A", "body": TEXT}}, "which of .* is the text"),
        ("label_studio", {"text": TEXT, "kind": "Hire", "annotation_id": 1}, "Export as JSON"),
        ("prodigy", {"text": TEXT, "answer": "maybe"}, "accept, reject, ignore"),
        ("textee", OBJECTS["textee"] | {"tokens": TOKENS[1:]}, "give 'Lee', not 'fired'"),
        ("maven", OBJECTS["maven"] | {"content": []}, "no sentence 0"),
    ],
)
def test_bad_objects_are_named_with_their_line(format, data, message, read):
    with pytest.raises(ValueError, match=f"a.json:2: .*{message}"):
        read("\n", data, format=format)


def test_predictions_are_not_written_as_annotations(tmp_path):
    event = FIRED | {"score": 0.75}
    path = tmp_path / "tasks.json"
    record = Record.parse({"text": TEXT, "events": [event], "suggestions": [[event]]})
    formats.write([record], path, "label_studio")
    (written,) = json.loads(path.read_bytes())
    assert written.keys() == {"data", "predictions"}
    assert written["predictions"][0]["result"] == result_of([event])
    assert spacy_icd.read(path) == [{"text": TEXT}]


@pytest.mark.parametrize(
    "keys",
    [
        {"text": TEXT, "label": ["Hire"]},
        {"text": TEXT, "entities": [SPAN]},
        {"content": TEXT, "marks": [SPAN]},
    ],
)
def test_labels_that_were_not_understood_are_no_success(keys, save, tmp_path):
    path, output = save(keys), tmp_path / "out.jsonl"
    assert f"['{list(keys)[1]}'] may hold labels" in icd_error("convert", path, output)
    assert not output.exists()
    format = "fewfc" if "content" in keys else "jsonl"
    assert "1 unlabelled" in icd("convert", path, output, "--from", format)


def test_doccanos_other_shapes_are_read_once_it_is_named(read):
    found = read(
        {"text": TEXT, "label": ["Hire"]}, {"text": TEXT, "entities": [SPAN]}, format="doccano"
    )
    assert [record["events"] for record in found] == [[{"type": "Hire"}], [FIRED]]


ORG = {"start": 0, "end": 4, "label": "ORG"}


@pytest.mark.parametrize(
    "data",
    [
        {
            "entities": [
                ENTITY | {"id": 7},
                {"id": 8, "start_offset": 0, "end_offset": 4, "label": "ORG"},
            ],
            "relations": [{"from_id": 7, "to_id": 8, "type": "employer"}],
        },
        {
            "spans": [SPAN, ORG],
            "relations": [{"head_span": SPAN, "child_span": ORG, "label": "employer"}],
            "answer": "accept",
        },
    ],
    ids=["doccano", "prodigy"],
)
def test_linked_entities_are_arguments_once_the_events_are_named(data, read):
    with pytest.raises(ValueError, match=r"not all of \['Dismiss', 'ORG'\].*--event-labels"):
        read({"text": TEXT, **data})
    argument = {"role": "employer", "start": 0, "end": 4, "text": "Acme"}
    (found,) = read({"text": TEXT, **data}, event_labels=["Dismiss"])
    assert found["events"] == [FIRED | {"arguments": [argument]}]
    with pytest.raises(ValueError, match="no label is one of --event-labels"):
        read({"text": TEXT, **data}, event_labels=["Dismis"])


def test_a_trigger_with_no_certain_place_leaves_its_type(read, caplog):
    event = {
        "event_type": "质押",
        "trigger": "质押",
        "arguments": [{"role": "方", "argument": "甲"}],
    }
    (found,) = read({"text": "甲质押股份，甲再次质押。", "event_list": [event]})
    assert (found.unlocated_types, found.triggers) == ({"质押"}, [])
    assert "only the type" in caplog.text and "source_arguments" in caplog.text


def test_a_folder_is_read_through_its_links(save, tmp_path, caplog):
    (tmp_path / "more").symlink_to(save(TEXT, name="a.txt").parent)
    (tmp_path / "again").symlink_to(tmp_path)
    (tmp_path / "gone.txt").symlink_to("nowhere")
    assert spacy_icd.read(tmp_path) == [{"id": "more/a.txt", "text": TEXT}]
    assert "again" in caplog.text and "gone.txt" in caplog.text


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.html"])
@pytest.mark.parametrize("format", [None, "text"])
def test_documents_are_not_taken_for_their_source(name, format, read):
    with pytest.raises(ValueError, match="Save it as plain text"):
        read("%PDF-1.4", name=name, format=format)


@pytest.mark.parametrize("form", ["{}\n", "[{}]", "[\n{}\n]"])
def test_records_come_before_the_rest_of_the_file_is_read(form, save):
    items = [json.dumps(LABELLED)] * 30_000 + ["{broken"]
    path = save(form.format((",\n" if "\n]" in form else "," if "]" in form else "\n").join(items)))
    records = formats.stream(path)
    assert next(records) == LABELLED
    line = {"{}\n": 30_001, "[{}]": 1}.get(form, 30_002)
    with pytest.raises(ValueError, match=f"a.json:{line}: broken JSON"):
        list(records)


def test_prodigys_tokens_settle_the_unit(read):
    token = {"start": 2, "end": 4, "text": "go"}
    data = {"text": "😀 go on", "spans": [SPAN | {"start": 2, "end": 4}], "tokens": [token]}
    assert read(data, format="prodigy")[0].triggers == [(2, 4, "Dismiss")]


def test_maven_gives_a_record_a_sentence(read):
    quoted = {"sentence": 'He said "go".', "tokens": ["He", "said", "``", "go", "''", "."]}
    mention = {"trigger_word": "go", "sent_id": "1", "offset": [3.0, "4"]}
    document = {"content": [{"sentence": "Hi!", "tokens": ["Hi", "!"]}, quoted]}
    found = read(document | {"events": [{"type": "Go", "mention": [mention]}]}, document)
    assert [r.text for r in found] == ["Hi!", 'He said "go".'] * 2
    assert [r.triggers for r in found[:2]] == [[], [(9, 11, "Go")]]
    assert [r.is_labelled for r in found] == [True, True, False, False]


def test_brat_takes_entities_for_triggers_only_if_told(brat, save):
    folder = brat(TEXT, "T1\tOrg 0 4\tAcme\r\n#1\tAnnotatorNotes T1\tsure\r\n").parent
    with pytest.raises(ValueError, match="may be entities: Org"):
        spacy_icd.read(folder)
    assert spacy_icd.read(folder, event_labels=["Org"])[0].triggers == [(0, 4, "Org")]
    save("Acme let Lee go.", name="b.txt", folder=folder)
    save("E1\tJob:End:T2 \nT2\tJob:End 5 8;13 15\tlet go\n", name="b.ann", folder=folder)
    save("It rained.", name="c.TXT", folder=folder)
    save("", name="c.ann", folder=folder)
    a, b, c = spacy_icd.read(folder)
    assert (a["events"], b.triggers, c.is_labelled) == ([], [(5, 15, "Job:End")], False)
    assert spacy_icd.read(folder / "b.ann") == spacy_icd.read(folder / "b.txt", "brat") == [b]


@pytest.mark.parametrize(
    ("ann", "message"),
    [
        ("T1\tA 4 9\tfired\nE1\tA:T1", "not 'fired'"),
        ("E1\tA:T9", "span T9"),
        ("T1\tA 5", "no brat"),
    ],
)
def test_bad_brat_lines_are_named(ann, message, brat):
    with pytest.raises(ValueError, match=f"a.ann:2: .*{message}"):
        spacy_icd.read(brat(TEXT, f"\n{ann}"))


def test_brat_gives_arguments_and_status(brat):
    lines = ["T1\tDismiss 5 10\tfired", "T2\tOrg 0 4\tAcme", "T3\tPer 11 14\tLee"]
    lines += ["E1\tDismiss:T1 Party:T2 Party2:T3", "A1\tSpeculation E1"]
    (event,) = spacy_icd.read(brat(TEXT, "\n".join(lines)))[0]["events"]
    assert [(a["role"], a["text"]) for a in event["arguments"]] == [
        ("Party", "Acme"),
        ("Party", "Lee"),
    ]
    assert event["status"] == "possible"


def test_brat_gets_ascii_names_and_shows_the_true_ones(tmp_path):
    names = ["裁员", "招聘", "A B", "A_B", "Argument"]
    arguments = [{"role": role, "text": "Lee"} for role in ("员工", "ARG0")]
    events = [FIRED | {"type": name, "arguments": arguments} for name in names]
    formats.write([record := Record.parse({"text": TEXT, "events": events})], tmp_path, "brat")
    assert (tmp_path / "annotation.conf").read_text("utf-8").isascii()
    assert "Type_1 | 裁员" in (tmp_path / "visual.conf").read_text("utf-8")
    assert spacy_icd.read(tmp_path) == [record]


@pytest.mark.parametrize(
    ("content", "text", "words"),
    [
        ("-DOCSTART- O\n\n# id = 1\n# _ O\nlaid _ B-A\noff _ I-A\n", "# laid off", ["laid off"]),
        ("cut\tB-A\ncut\tB-A\r\nit\tO", "cut cut it", ["cut", "cut"]),
        ("1 cut I-A\n2 and O\n3 let B-A\n4 go L-A\n", "cut and let go", ["cut", "let go"]),
        ("裁 B-A\n员 E-A\n2 O\n0 O\n人 O\n", "裁员20人", ["裁员"]),
    ],
)
def test_conll_schemes(content, text, words, read):
    (found,) = read(content, name="a.conll")
    assert (found.text, [event["trigger"] for event in found["events"]]) == (text, words)


@pytest.mark.parametrize(
    ("other", "message"),
    [(FIRED | {"type": "Exit"}, "two types"), ({"type": "A B", "trigger": "Lee"}, "white space")],
)
def test_conll_refuses_what_it_cannot_hold(other, message, tmp_path):
    record = Record.parse({"text": TEXT, "events": [FIRED, other]}, "in.jsonl:4")
    with pytest.raises(ValueError, match=f"in.jsonl:4: .*{message}"):
        formats.write([record], tmp_path / "a.conll")
    assert not list(tmp_path.iterdir())


PIECES = [
    "a",
    "b",
    " ",
    "裁员",
    "😀",
    "𠮷",
    "e\u0301",
    "\r\n",
    "\n",
    "\t",
    "\u2028",
    "#",
    '"',
    "=",
    "'",
]
texts = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
words = texts.map(str.strip).filter(bool)


@st.composite
def records(draw, overlap):
    text, events = draw(texts), []
    for word in draw(st.lists(words, max_size=3)):
        span = {"start": len(text), "end": len(text) + len(word)}
        names = st.sets(
            st.sampled_from(["A", "乙", "Job:End", "NA"]), min_size=1, max_size=1 + overlap
        )
        events += [span | {"type": name} for name in sorted(draw(names))]
        text += word + draw(texts)
    spans = [{"start": event["start"], "end": event["end"]} for event in events]
    fillers = [span | {"role": role} for span in spans for role in ("who", "ARG0", "时间")]
    details = st.fixed_dictionaries(
        {},
        optional={
            "arguments": st.lists(st.sampled_from(fillers), max_size=3, unique_by=str)
            if fillers
            else st.just([]),
            "status": st.sampled_from(STATUSES),
            "incident": st.integers(0, 1),
        },
    )
    if events and draw(st.booleans()):
        events.insert(0, events[0] | {"incident": 2})
    events += draw(st.sampled_from([[], [{"type": "C"}], [{"type": "A"}]]))
    labels = {"events": [draw(details) | event for event in events]}
    review = {
        "checked_types": ["A"],
        "rejected": [e | {"type": "No"} for e in events[:1] if "start" in e],
    }
    clashing = {"id": 1, "label": "x", "spans": 2, "answer": "reject", "event_types": None}
    clashing |= {"type": "=x", "record": 2.5, "status": [""], "source": " '-a"}
    keys = draw(st.sampled_from([labels, labels | review, labels | clashing, review, {}]))
    return Record.parse({"text": text, **keys})


@pytest.mark.parametrize("format", OUTPUTS)
@settings(max_examples=30)
@given(data=st.data())
def test_what_is_written_reads_back(format, data, tmp_path_factory):
    written = data.draw(st.lists(records(overlap=format != "conll"), min_size=1, max_size=3))
    path = tmp_path_factory.mktemp("trip") / OUTPUTS[format]
    assert formats.write(written, path, format) == len(written)
    assert spacy_icd.read(path) == written


@given(texts, texts, st.sampled_from(["code_points", "utf-16"]))
def test_a_span_is_placed_or_refused_but_never_shifted(read, brat, before, after, unit):
    text, expected = f"{before}fired{after}", [(len(before), len(before) + 5, "Dismiss")]
    start = len(before.encode("utf-16-le")) // 2 if unit == "utf-16" else len(before)
    bare = {"text": text, "label": [[start, start + 5, "Dismiss"]]}
    assert read(bare | {"offset_unit": unit})[0].triggers == expected
    try:
        assert read(bare)[0].triggers == expected
    except ValueError as error:
        assert "offset_unit" in str(error) and max(text) > "\uffff"
    for at in (start, start - before.count("\r\n")):
        item = ITEM | {"value": VALUE | {"start": at, "end": at + 5}}
        assert read(task(item, text=text))[0].triggers == expected
    assert (
        spacy_icd.read(brat(text, f"T1\tDismiss {at} {at + 5}\tfired\nE1\tDismiss:T1"))[0].triggers
        == expected
    )


def assert_read_or_refused(path: Path, format=None):
    try:
        spacy_icd.read(path, format)
    except ValueError as error:
        assert str(path) in str(error)


def damaged(value):
    """Every copy of a JSON value with one part removed or replaced by junk."""
    yield from (None, True, -1, 1e999, "", [], {}, [[]], [{}])
    if isinstance(value, dict):
        for key in value:
            yield {k: v for k, v in value.items() if k != key}
            yield from (value | {key: part} for part in damaged(value[key]))
    elif isinstance(value, list):
        for n, item in enumerate(value):
            yield from ([*value[:n], part, *value[n + 1 :]] for part in damaged(item))


@pytest.mark.parametrize("name", OBJECTS)
def test_damaged_objects_are_read_or_refused(name, save, tmp_path):
    for data in damaged(OBJECTS[name]):
        assert_read_or_refused(save(data, OBJECTS[name], folder=tmp_path))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ann", "T1\tDismiss 0 4;5 10\tAcme fired\nE1\tDismiss:T1\n"),
        ("a.conll", '# record = {"text": "a b", "rejected": []}\na\tO\nb\tB-A\n'),
        ("a.csv", f'text,type,trigger,start,end\n"{TEXT}",Dismiss,fired,5,10\n'),
    ],
)
@given(st.integers(0, 70), st.integers(0, 9), st.text('\t\r\n\0 ",;:-19TE[{😀', max_size=4))
def test_damaged_lines_are_read_or_refused(name, content, save, at, cut, junk):
    folder = save(TEXT, name="a.txt").parent
    assert_read_or_refused(save(content[:at], junk, content[at + cut :], name=name, folder=folder))
