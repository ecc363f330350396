import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spacy_icd
from spacy_icd.data import formats
from spacy_icd.data.formats.label_studio import events_of, result_of
from spacy_icd.data.records import Record, Trigger, event_of

TEXT = "Acme fired Lee."
FIRED = {"type": "Dismiss", "start": 5, "end": 10, "trigger": "fired"}
LABELLED = {"text": TEXT, "events": [FIRED]}
TRIPLE = [5, 10, "Dismiss"]
ENTITY = {"start_offset": 5, "end_offset": 10, "label": "Dismiss"}
SPAN = {"start": 5, "end": 10, "label": "Dismiss"}
VALUE = {"start": 5, "end": 10, "text": "fired", "labels": ["Dismiss"]}
ITEM = {"type": "labels", "to_name": "text", "value": VALUE}
CHOICE = {"type": "choices", "value": {"choices": ["Hire"]}}
TOKENS = ["Acme", "fired", "Lee", "."]
MENTION = {"trigger_word": "fired", "sent_id": 0, "offset": [1, 2]}
OUTPUTS = {"brat": "folder", "conll": "a.conll"} | dict.fromkeys(
    ("label_studio", "doccano", "prodigy"), "a.json"
)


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
def save(tmp_path_factory):
    """Write text, bytes or JSON objects to a new file."""

    def save(*content, name="a.json", folder=None):
        path = (folder or tmp_path_factory.mktemp("files")) / name
        parts = [c if isinstance(c, str | bytes) else json.dumps(c) + "\n" for c in content]
        path.write_bytes(b"".join(p if isinstance(p, bytes) else p.encode() for p in parts))
        return path

    return save


@pytest.fixture(scope="module")
def read(save):
    return lambda *content, name="a.json", format=None: spacy_icd.read(
        save(*content, name=name), format
    )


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
    assert read({"text": "It rained.", "label": []}, OBJECTS["doccano"]) == [empty, LABELLED]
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
        (task(CHOICE, ITEM, {"type": "relation"}), {"events": [FIRED, {"type": "Hire"}]}),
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
        ("label_studio", task(ITEM | {"type": "spans"}), "'spans' results can't be read"),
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


def test_results_and_events_convert_both_ways():
    (item,) = result_of([FIRED | {"score": 0.5}, {"type": "Hire"}], "tags", "body")
    assert item.items() >= {"from_name": "tags", "to_name": "body", "score": 0.5}.items()
    assert item["value"] == VALUE
    assert events_of(TEXT, [item], "task 7") == [FIRED]
    with pytest.raises(ValueError, match="task 7: the offsets 5-10"):
        events_of("Hi", [item], "task 7")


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


def test_brat_takes_entities_only_where_there_are_no_events(brat, save):
    folder = brat(TEXT, "T1\tOrg 0 4\tAcme\r\n#1\tAnnotatorNotes T1\tsure\r\n").parent
    assert spacy_icd.read(folder)[0].triggers == [(0, 4, "Org")]
    save("Acme let Lee go.", name="b.txt", folder=folder)
    save("E1\tJob:End:T2 \nT2\tJob:End 5 8;13 15\tlet go\n", name="b.ann", folder=folder)
    save("It rained.", name="c.TXT", folder=folder)
    a, b, c = spacy_icd.read(folder)
    assert (a["events"], b.triggers, c.is_labelled) == ([], [(5, 15, "Job:End")], False)
    assert spacy_icd.read(folder / "b.ann") == spacy_icd.read(folder / "b.txt", "brat") == [b]


@pytest.mark.parametrize(
    ("ann", "message"),
    [("T1\tA 4 9\tfired", "not 'fired'"), ("E1\tA:T9", "trigger T9"), ("T1\tA 5", "no brat")],
)
def test_bad_brat_lines_are_named(ann, message, brat):
    with pytest.raises(ValueError, match=f"a.ann:2: .*{message}"):
        spacy_icd.read(brat(TEXT, f"\n{ann}"))


def test_brat_replaces_only_its_own_folder(brat, tmp_path):
    record, ours = Record.parse(LABELLED), tmp_path / "ours"
    formats.write([record, record], ours, "brat")
    formats.write([record], ours, "brat")
    alike = Record.parse({"text": TEXT, "events": [FIRED | {"type": n} for n in ("A B", "A_B")]})
    with pytest.raises(ValueError, match="alike in brat"):
        formats.write([record, alike], ours, "brat")
    assert spacy_icd.read(ours) == [record]
    (ours / "notes.txt").touch()
    for taken in (ours, ours / "notes.txt", brat(TEXT, "").parent):
        with pytest.raises(ValueError, match="holds other things"):
            formats.write([record], taken, "brat")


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
        ("a,b\n", ': no header has a "text" column.*--from'),
        ("text,trigger\n", ":1: the columns are"),
        ('text,type\n"a\nb",A\nOne, two,A\n', ":4: .*more cells"),
        ("text,type\n,A\n", ":2: .*no text"),
        ("text,type,trigger\ngo,,go\n", ":2: .*no type"),
        ('text,type\n"go,A\nstop,B\n', ":2: the quotes are broken"),
    ],
)
def test_bad_tables_are_named(content, message, read):
    with pytest.raises(ValueError, match=f"a.csv{message}"):
        read(content, name="a.csv")


def test_our_own_csv_reads_back_by_sentence(tmp_path):
    event = {"type": "Dismiss", "trigger": "fired", "sentence": {"start": 4, "end": 20}}
    formats.write([Record.parse({"text": f"Hi. ={TEXT}", "events": [event]})], tmp_path / "a.csv")
    (found,) = spacy_icd.read(tmp_path / "a.csv")
    assert (found.text, found.triggers) == (f"={TEXT}", [(6, 11, "Dismiss")])


PIECES = ["a", "b", " ", "裁员", "😀", "𠮷", "e\u0301", "\r\n", "\n", "\t", "\u2028", "#", '"']
texts = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
words = texts.map(str.strip).filter(bool)


@st.composite
def records(draw, overlap):
    text, events = draw(texts), []
    for word in draw(st.lists(words, max_size=3)):
        span = {"start": len(text), "end": len(text) + len(word)}
        names = st.sets(st.sampled_from(["A", "乙", "Job:End"]), min_size=1, max_size=1 + overlap)
        events += [span | {"type": name} for name in sorted(draw(names))]
        text += word + draw(texts)
    labels = {"events": events + draw(st.sampled_from([[], [{"type": "C"}]]))}
    review = {"checked_types": ["A"], "rejected": [e | {"type": "No"} for e in events[:1]]}
    clashing = {"id": 1, "label": "x", "spans": 2, "answer": "reject", "event_types": None}
    keys = draw(st.sampled_from([labels, labels | review, labels | clashing, review, {}]))
    return Record.parse({"text": text, **keys})


@pytest.mark.parametrize("format", OUTPUTS)
@settings(max_examples=40)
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
    assert spacy_icd.read(brat(text, f"T1\tDismiss {at} {at + 5}\tfired"))[0].triggers == expected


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
