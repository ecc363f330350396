"""Teaching, adding, correcting, renaming and forgetting roles."""

import pytest
import spacy
from helpers import icd, icd_error, record, sample, write_lines

import spacy_icd
from spacy_icd.arguments import features
from spacy_icd.encoder.layers import Layers
from spacy_icd.pipelines import describe

TEXT = "The bank fired an auditor on Monday."


def event(text, trigger="fired", name="Dismiss", **roles):
    arguments = [
        {"role": role, "text": words}
        for role, own in roles.items()
        for words in ([own] if isinstance(own, str) else own)
    ]
    return {"text": text, "events": [{"type": name, "trigger": trigger, "arguments": arguments}]}


EXAMPLES = [
    event(TEXT, boss="The bank", staff="an auditor"),
    event("The firm fired a chief on Friday.", boss="The firm", staff="a chief"),
    event("A rival fired the engineers.", boss="A rival", staff="the engineers"),
]


@pytest.fixture
def nlp(encoder):
    nlp = spacy_icd.blank("en", encoder)
    spacy_icd.teach(nlp, EXAMPLES)
    return nlp


def filled(nlp, text=TEXT, trigger="fired", name="Dismiss"):
    (found,) = describe(nlp, text, [{"type": name, "trigger": trigger}])
    return found.get("arguments") and [(own["role"], own["text"]) for own in found["arguments"]]


def scores(nlp, text="The firm fired the engineers on Friday."):
    return [(own.span.text, own.score) for found in nlp(text)._.events for own in found.arguments]


def test_roles_are_filled_in_a_new_text_and_reported(encoder):
    nlp = spacy_icd.blank("en", encoder)
    assert "roles: boss (3), staff (3)" in str(spacy_icd.teach(nlp, EXAMPLES))
    (found,) = nlp("It rained. The firm fired an auditor.")._.events
    assert [(own.role, own.span.text) for own in found.arguments] == [
        ("boss", "The firm"),
        ("staff", "an auditor"),
    ]
    assert all(0 < own.score <= 1 for own in found.arguments)


def test_a_type_without_roles_has_no_arguments_and_costs_no_pass(nlp, monkeypatch):
    spacy_icd.teach(nlp, [record("It hired Lee.", Hire="hired")])
    monkeypatch.delattr(Layers, "run")
    with nlp.select_pipes(enable="event_arguments"):
        assert filled(nlp, "It hired a new one.", "hired", "Hire") is None


def test_an_event_without_the_key_teaches_nothing_and_an_empty_list_does(nlp):
    before, text = scores(nlp), "The firm fired an auditor."
    spacy_icd.teach(nlp, [record(text, Dismiss="fired"), record(TEXT, Dismiss="fired")])
    assert scores(nlp) == before
    spacy_icd.teach(nlp, [event(text)])
    assert scores(nlp) != before


def test_other_types_and_the_order_of_teaching_change_nothing(nlp, encoder):
    before, other = scores(nlp), spacy_icd.blank("en", encoder)
    spacy_icd.teach(nlp, sample(1))
    assert scores(nlp) == before
    for example in EXAMPLES[::-1]:
        spacy_icd.teach(other, [example])
    assert dict(scores(other)) == pytest.approx(dict(before), abs=0.02)


def test_a_role_that_is_added_later_is_not_denied_by_the_earlier_examples(nlp):
    later = event("The board fired Lee on Monday.", boss="The board", staff="Lee", day="Monday")
    spacy_icd.teach(nlp, [later])
    assert ("day", "Monday") in filled(nlp)
    before = dict(scores(nlp, TEXT))["Monday"]
    # Given again, they say that they lack it.
    assert spacy_icd.teach(nlp, EXAMPLES).examples == 0
    assert dict(scores(nlp, TEXT)).get("Monday", 0) < min(0.5, before - 0.1)


def test_a_correction_replaces_the_arguments_and_forgetting_it_brings_them_back(nlp):
    before, text = scores(nlp), "The bank fired Kim and the firm fired Lee."
    report = spacy_icd.teach(nlp, [event(TEXT, staff="auditor")])
    assert "no longer has its boss" in str(report) and ("staff", "auditor") in filled(nlp)
    spacy_icd.teach(nlp, EXAMPLES[:1])
    assert scores(nlp) == before
    spacy_icd.teach(nlp, [event(text.replace("firm fired", "firm kept"), reason="kept Lee")])
    report = spacy_icd.forget(nlp, [{"text": text.replace("firm fired", "firm kept")}])
    assert list(report.types["Dismiss"].roles) == ["boss", "staff"] and scores(nlp) == before


def test_a_role_may_have_several_fillers_and_a_span_several_roles(nlp):
    text = "Kim fired Lee and Park."
    spacy_icd.teach(nlp, [event(text, boss="Kim", signer="Kim", staff=["Lee", "Park"])])
    expected = {("boss", "Kim"), ("signer", "Kim"), ("staff", "Lee"), ("staff", "Park")}
    assert set(filled(nlp, text)) == expected


@pytest.mark.parametrize("exclude", [[], ["examples"]])
def test_roles_are_renamed_merged_and_removed(nlp, tmp_path, exclude):
    before = scores(nlp)
    nlp.to_disk(tmp_path, exclude=exclude)
    nlp = spacy.load(tmp_path)
    spacy_icd.relabel(nlp, roles={"Dismiss": {"boss": "staff", "staff": "boss"}})
    assert filled(nlp) == [("staff", "The bank"), ("boss", "an auditor")]
    assert dict(scores(nlp)) == pytest.approx(dict(before), abs=1e-3)
    spacy_icd.relabel(nlp, {"Dismiss": "Exit"}, roles={"Dismiss": {"staff": None}})
    assert filled(nlp, name="Exit") == [("boss", "an auditor")]
    spacy_icd.teach(nlp, [event("It fired Lee.", name="Exit", person="Lee")])
    report = spacy_icd.relabel(nlp, roles={"Exit": {"boss": "person"}})
    assert list(report.types["Exit"].roles) == ["person"]
    spacy_icd.relabel(nlp, roles={"Exit": {"person": None}})
    assert filled(nlp, name="Exit") is None


def test_without_its_examples_it_predicts_the_same_and_learns_on(nlp, tmp_path):
    nlp.to_disk(tmp_path, exclude=["examples"])
    bare = spacy.load(tmp_path)
    assert scores(bare) == scores(nlp) != []
    later = event("The board fired Lee in May.", boss="The board", staff="Lee", day="May")
    spacy_icd.teach(bare, [later])
    assert filled(bare, later["text"]) == [("boss", "The board"), ("staff", "Lee"), ("day", "May")]
    assert filled(bare)[:2] == [("boss", "The bank"), ("staff", "an auditor")]
    spacy_icd.forget(bare, [later])
    assert scores(bare) == scores(nlp)


def test_a_saved_pipeline_encodes_no_example_again_and_keeps_none_that_was_forgotten(
    nlp, tmp_path, monkeypatch
):
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    with monkeypatch.context() as patch:
        patch.delattr(features, "read_words")
        spacy_icd.relabel(nlp, roles={"Dismiss": {"boss": "employer"}})
    spacy_icd.forget(nlp, [{"text": TEXT}])
    nlp.to_disk(tmp_path)
    assert b"Monday" not in (tmp_path / "examples" / ".examples.safetensors").read_bytes()


def test_the_command_line_relabels_roles(encoder, tmp_path):
    data = write_lines(tmp_path / "a.jsonl", [event(TEXT, name="HR:Exit", a="bank", b="auditor")])
    folder = tmp_path / "pipeline"
    assert "roles: a (1), b (1)" in icd(
        "teach", "blank:en", data, "-o", folder, "--encoder", encoder
    )
    command = "teach", folder, "-o", folder, "--relabel-role"
    assert "write TYPE:OLD=NEW" in icd_error(*command, "a=c")
    assert "Its roles are ['a', 'b']" in icd_error(*command, "HR:Exit:x=c")
    icd(*command, "HR:Exit:a=boss", "--relabel-role", "HR:Exit:b=")
    assert filled(spacy.load(folder), name="HR:Exit") == [("boss", "bank")]


def test_mistaken_roles_are_refused_and_what_cant_be_learned_is_noted(nlp, blank):
    with pytest.raises(ValueError, match=r"record 1: the role 'Boss' .* differs from 'boss'"):
        spacy_icd.teach(nlp, [event("It fired Lee.", Boss="It")])
    with pytest.raises(ValueError, match="over 100 roles"):
        spacy_icd.teach(nlp, [event("It fired Lee.", **{f"r{n}": "It" for n in range(99)})])
    with pytest.raises(ValueError, match="differs from 'boss'"):
        spacy_icd.relabel(nlp, roles={"Dismiss": {"staff": "Boss"}})
    with pytest.raises(ValueError, match="dict by type"):
        spacy_icd.relabel(nlp, roles={"boss": "employer"})
    apart = event("The bank is ill. It fired Lee.", boss="The bank")
    assert "'The bank' is not within the sentence" in str(spacy_icd.teach(nlp, [apart]))
    assert "has no event_arguments" in str(spacy_icd.teach(blank(), EXAMPLES))


def test_arguments_stay_on_their_words_in_messy_and_endless_sentences(nlp):
    assert filled(nlp, "<b>The  bank</b>\nfired an\nauditor.") == [
        ("boss", "The  bank"),
        ("staff", "an\nauditor"),
    ]
    assert ("staff", "an auditor") in filled(nlp, f"{'so ' * 700}the bank fired an auditor")
    assert filled(nlp, "It <b> did.", "<b>") == []
