"""Status, incidents and arguments on a Doc."""

import pickle

import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Doc, DocBin

from spacy_icd import to_record
from spacy_icd.pipelines import describe, predicting
from spacy_icd.text.results import Argument, Candidate, get_events, set_results, update_events

TEXT = "The old mill hired Kim and Lee, and it may close."


def details(doc):
    return [
        (e.span.text, e.status, e.incident, [(a.role, a.span.text, a.score) for a in e.arguments])
        for e in get_events(doc)
    ]


def find_triggers(doc):
    triggers = [(3, "Hire"), (3, "Hire"), (11, "Closure")]
    spans = [(doc.char_span(doc[i].idx, doc[i].idx + len(doc[i]), t), t) for i, t in triggers]
    set_results(doc, [Candidate(span, name, 0.9) for span, name in spans], [])


@pytest.fixture
def doc():
    doc = spacy.blank("en")(TEXT)
    find_triggers(doc)
    kim, lee, closure = get_events(doc)
    mill = Argument("employer", doc[:3], 0.75)
    events = [
        kim._replace(status="actual", incident=1, arguments=[mill, Argument("who", doc[4:5], 0.5)]),
        lee._replace(incident=2, arguments=[mill, Argument("who", doc[6:7], 0.25)]),
        closure._replace(status="possible"),
    ]
    update_events(doc, events)
    return doc


EXPECTED = [
    ("hired", "actual", 1, [("employer", "The old mill", 0.75), ("who", "Kim", 0.5)]),
    ("hired", None, 2, [("employer", "The old mill", 0.75), ("who", "Lee", 0.25)]),
    ("close", "possible", None, []),
]


def test_details_survive_copying_saving_and_retokenising(doc):
    vocab = spacy.blank("en").vocab
    copies = [
        doc.copy(),
        pickle.loads(pickle.dumps(doc)),
        Doc(vocab).from_json(doc.to_json()),
        *DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(spacy.blank("en").vocab),
        doc,
    ]
    record = to_record(doc)
    for copy in copies:
        with copy.retokenize() as retokenizer:
            retokenizer.merge(copy[:2])
        assert details(copy) == EXPECTED and to_record(copy) == record


def test_joined_texts_share_no_incident(doc):
    joined = Doc.from_docs([doc, doc.copy()])
    assert [event.incident for event in get_events(joined)] == [1, 2, None, 3, 4, None]
    assert [event[3] for event in details(joined)] == 2 * [event[3] for event in EXPECTED]
    assert get_events(joined)[3].arguments[0].span.start_char == len(TEXT) + 1


def test_a_key_is_absent_until_a_component_has_said(doc):
    first, second, third = to_record(doc)["events"]
    who = {"role": "who", "start": 19, "end": 22, "text": "Kim", "score": 0.5}
    assert first["arguments"][1] == who and first["score"] == 0.9
    assert "status" not in second and not {"incident", "arguments"} & third.keys()
    update_events(doc, [event._replace(arguments=[]) for event in get_events(doc)])
    assert [event["arguments"] for event in to_record(doc)["events"]] == [[], [], []]


def test_details_follow_their_event_and_go_when_triggers_are_found_again(doc):
    doc.spans["events"] = list(doc.spans["events"])[:2]
    assert details(doc) == EXPECTED[:2]
    find_triggers(doc)
    assert details(doc) == [(words, None, None, []) for words, *_ in EXPECTED]


@Language.component("last_word_as_argument")
def last_word_as_argument(doc):
    last = [Argument("last", doc[-1:], 0.5)]
    update_events(doc, [event._replace(arguments=last) for event in get_events(doc)])
    return doc


def test_describe_keeps_the_callers_triggers_and_order(nlp, monkeypatch):
    nlp.add_pipe("last_word_as_argument")
    monkeypatch.setattr(predicting, "DESCRIBERS", ["last_word_as_argument"])
    given = [{"type": "B", "start": 18, "end": 21}, {"type": "A", "trigger": "Acme", "status": 0}]
    events = describe(nlp, "Acme hired and unhired Kim", given)
    assert [(event["trigger"], event["arguments"][0]["text"]) for event in events] == [
        ("ire", "Kim"),
        ("Acme", "Kim"),
    ]
    with pytest.raises(ValueError, match="no span"):
        describe(nlp, "Acme hired Kim", [{"type": "Hire"}])
