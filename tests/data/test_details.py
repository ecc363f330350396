"""An event's arguments, status and incident: in the record, and through the formats."""

import pytest
from helpers import WHOLE_FORMATS, read_lines, write_lines

import spacy_icd
from spacy_icd.data import formats
from spacy_icd.data.records import Record

TEXT = "Acme fired Lee and Kim, and Kim left."
FIRED = {"type": "Dismiss", "start": 5, "end": 10, "trigger": "fired"}
ACME = {"role": "employer", "start": 0, "end": 4, "text": "Acme"}
LEE = {"role": "person", "start": 11, "end": 14, "text": "Lee"}
KIM = {"role": "person", "start": 19, "end": 22, "text": "Kim"}


def parsed(**details):
    return Record.parse({"text": TEXT, "events": [FIRED | details]})["events"][0]


def test_details_get_their_normal_form():
    arguments = [
        {"Role": " employer", "text": "Acme"},
        {"role": "person", "start": "11", "end": 14},
    ]
    assert parsed(arguments=arguments, status="Negated ", incident=2.0) == FIRED | {
        "arguments": [ACME, LEE],
        "status": "negated",
        "incident": 2,
    }
    assert parsed(arguments=None, status=None, incident=None) == FIRED
    assert parsed(arguments=[]) == FIRED | {"arguments": []}


@pytest.mark.parametrize(
    ("details", "message"),
    [
        ({"arguments": {"employer": "Acme"}}, "must be a list"),
        ({"arguments": ["Acme"]}, 'an object like {"role"'),
        ({"arguments": [{"text": "Acme"}]}, 'no "role"'),
        ({"arguments": [{"role": "employer"}]}, "has no span"),
        ({"arguments": [{"role": "person", "text": "Kim"}]}, "argument 'Kim' occurs 2 times"),
        ({"arguments": [{"role": "person", "text": "Bo"}]}, "not in the text"),
        ({"arguments": [ACME | {"end": 3}]}, "give 'Acm', not the argument"),
        ({"status": "maybe"}, "actual, negated, possible"),
        ({"incident": "first"}, "whole number"),
    ],
)
def test_bad_details_are_refused(details, message):
    with pytest.raises(ValueError, match=message):
        parsed(**details)


@pytest.mark.parametrize(
    "theirs",
    [
        {"argument_start_index": 0, "role": "employer", "argument": "Acme", "alias": []},
        {"role": "employer", "mentions": [{"mention": "Acme", "position": [0, 4]}]},
        {"entity_id": "e1", "role": "employer", "text": "Acme", "start": 0, "end": 1},
    ],
)
def test_a_corpus_s_own_shape_still_passes_through(theirs):
    event = parsed(arguments=[theirs], status="Asserted")
    assert event == FIRED | {"source_arguments": [theirs], "source_status": "Asserted"}
    assert parsed(**event) == event


@pytest.mark.parametrize("format", WHOLE_FORMATS)
def test_details_come_back_from_every_format(format, tmp_path):
    events = [
        FIRED | {"arguments": [ACME, LEE], "status": "actual", "incident": 1},
        FIRED | {"arguments": [ACME, KIM], "status": "possible", "incident": 2},
        {"type": "Quit", "trigger": "left", "arguments": [], "status": "negated"},
        {"type": "Change", "arguments": [ACME]},
    ]
    records = [Record.parse({"text": TEXT, "events": events})]
    formats.write(records, tmp_path / "out", format)
    assert spacy_icd.read(tmp_path / "out", format) == records


def test_details_of_an_event_that_the_tool_changed_are_reported(tmp_path, caplog):
    path = tmp_path / "a.jsonl"
    formats.write(
        [Record.parse({"text": TEXT, "events": [FIRED | {"status": "negated"}]})], path, "doccano"
    )
    path.write_text(path.read_text().replace('10, "Dismiss"]', '10, "Quit"]'))
    assert spacy_icd.read(path) == [{"text": TEXT, "events": [FIRED | {"type": "Quit"}]}]
    assert "changed or deleted in the tool" in caplog.text


TRIGGER = {"trigger_word": "fired", "position": [5, 10]}
MENTION = {"mention": "Acme", "position": [0, 4]}
CORPORA = {
    "duee": {
        "text": TEXT,
        "event_list": [
            {
                "event_type": "Dismiss",
                "trigger": "fired",
                "arguments": [{"role": "employer", "argument": "Acme"}],
            }
        ],
    },
    "omnievent": {
        "text": TEXT,
        "events": [
            {
                "type": "Dismiss",
                "triggers": [
                    TRIGGER | {"arguments": [{"role": "employer", "mentions": [MENTION]}]}
                ],
            }
        ],
    },
    "textee": {
        "tokens": ["Acme", "fired", "Lee"],
        "event_mentions": [
            {
                "event_type": "Dismiss",
                "trigger": {"text": "fired", "start": 1, "end": 2},
                "arguments": [
                    {"entity_id": "e1", "role": "employer", "text": "Acme", "start": 0, "end": 1}
                ],
            }
        ],
    },
}


@pytest.mark.parametrize("data", CORPORA.values(), ids=CORPORA)
def test_a_corpus_s_arguments_become_ours(data, tmp_path):
    (record,) = spacy_icd.read(write_lines(tmp_path / "a.json", [data]))
    assert record["events"] == [FIRED | {"arguments": [ACME]}]


def test_phee_gives_roles_and_status(tmp_path):
    event = {
        "event_type": "Dismiss",
        "Trigger": {"text": [["fired"]], "start": [[5]]},
        "Subject": {"text": [["Lee"], ["Kim"]], "start": [[11], [19]]},
        "Speculated": {"text": [["and"]], "start": [[15]], "value": True},
    }
    data = {"context": TEXT, "annotations": [{"events": [event]}]}
    (found,) = spacy_icd.read(write_lines(tmp_path / "a.json", [data]))[0]["events"]
    assert found["arguments"] == [LEE | {"role": "Subject"}, KIM | {"role": "Subject"}]
    assert found["status"] == "possible"


def test_arguments_are_relations_that_can_be_changed_in_prodigy(tmp_path, caplog):
    path, event = tmp_path / "a.jsonl", FIRED | {"arguments": [ACME, LEE], "status": "negated"}
    formats.write([Record.parse({"text": TEXT, "events": [event]})], path, "prodigy_relations")
    assert '"status" as extra data' in caplog.text
    (task,) = read_lines(path)
    words = [token["text"] for token in task["tokens"]]
    assert "".join(token["text"] + " " * token["ws"] for token in task["tokens"]) == TEXT
    links = [(words[r["head"]], r["label"], words[r["child"]]) for r in task["relations"]]
    assert links == [("fired", "employer", "Acme"), ("fired", "person", "Lee")]
    task["relations"][1] = {"head": 1, "child": 4, "label": "person"}
    (record,) = spacy_icd.read(write_lines(path, [task]))
    assert record["events"] == [event | {"arguments": [ACME, KIM]}]
