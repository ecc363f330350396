"""Scores of arguments and status, and how they are shown."""

import pytest
from helpers import record
from spacy.language import Language
from spacy.training import Example

import spacy_icd
from spacy_icd.data.docs import to_doc
from spacy_icd.data.records import Record
from spacy_icd.evaluation.metrics import evaluate
from spacy_icd.evaluation.reports import write_report
from spacy_icd.text.results import Argument, get_events, update_events


@Language.component("neighbours_as_arguments")
def neighbours_as_arguments(doc):
    def described(event):
        before, after = doc[: event.span.start], doc[event.span.end : -1]
        arguments = [Argument("who", before, 0.5), Argument("whom", after, 0.5)]
        return event._replace(
            status="negated" if "no" in after.text else "actual", arguments=arguments
        )

    update_events(doc, map(described, get_events(doc)))
    return doc


@pytest.fixture
def nlp(nlp):
    nlp.add_pipe("neighbours_as_arguments")
    return nlp


def labelled(text, trigger, status=None, **arguments):
    event = {"type": "Hire", "trigger": trigger, "status": status}
    if arguments:
        event["arguments"] = [{"role": role, "text": words} for role, words in arguments.items()]
    return Record.parse({"text": text, "events": [event]})


GOLD = [
    labelled("The bank hired a chief.", "hired", "actual", who="The bank", whom="chief"),
    labelled("The firm hired no chief.", "hired", "negated", who="The firm", when="no"),
    labelled("The mill hired a chief.", "hired", "possible"),
    # Neither is scored: nobody said, and the trigger is missed.
    labelled("The city hired no chief.", "hired"),
    labelled("The port is old.", "old", "actual", who="The port"),
]


def test_details_are_scored_where_they_are_labelled_and_the_trigger_is_found(nlp):
    scores = evaluate(nlp, GOLD)
    arguments, status = scores["arguments"]["all"], scores["status"]["all"]
    assert (arguments["arguments"], arguments["f1"], arguments["overlap_f1"]) == (4, 50, 75)
    roles = scores["arguments"]["types"]["Hire"]["roles"]
    assert {role: row["f1"] for role, row in roles.items()} == {"when": 0, "who": 100, "whom": 0}
    assert [row["f1"] for row in status["statuses"].values()] == [66.67, 100, 0]
    assert (status["events"], status["f1"]) == (3, 55.56)

    docs = [to_doc(gold, nlp.make_doc(gold.text)) for gold in GOLD]
    theirs = nlp.evaluate([Example(nlp.make_doc(doc.text), doc) for doc in docs])
    assert (theirs["arguments_f"], theirs["status_f"]) == pytest.approx((0.5, 0.5556))
    assert theirs["spans_sc_per_type"]["Hire: who"]["f"] == 1


def test_a_report_takes_arguments_that_start_in_a_later_round(nlp, tmp_path):
    first = evaluate(nlp, [Record.parse(record("The bank hired a chief.", Hire="hired"))])
    assert not first.keys() & {"arguments", "status"}
    rounds = [
        {"round": n, "split": "test", **scores}
        for n, scores in enumerate([first, evaluate(nlp, GOLD)], 1)
    ]
    lines = write_report(rounds, tmp_path).read_text("utf-8").splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")] for line in lines[2:6])
    assert [row[header.index("Argument F1, all")] for row in rows] == ["", "50.0"]
    assert "| Hire | who | 2 | 100.0 | 100.0 | 100.0 | 100.0 |" in lines
    assert "| (mean) |  | 3 |  |  | 55.6 |" in lines


def test_render_shows_status_and_arguments_as_text(nlp):
    html = spacy_icd.render(nlp("The <i> bank hired no chief."))
    assert "Hire (negated)" in html and "<small>who</small> The &lt;i&gt; bank" in html
    assert "<i>" not in html and "Incident" not in html
