"""What a program may rely on when it runs the recommender."""

import json

import pytest
import spacy
from helpers import events, python, record, results, same, sample

import spacy_icd
from spacy_icd.components.names import DEFAULT_COMPONENTS

TEXTS = [one.text for one in sample(3, "test")]


@pytest.fixture(params=["taught", "trained"])
def pipeline(request, trained):
    if request.param == "taught":
        return request.getfixturevalue("nlp")
    return spacy.load(trained / "model-final")


def test_suggestions_are_sorted_and_bounded(pipeline):
    groups = [group for doc in pipeline.pipe(TEXTS) for group in doc._.suggestions]
    assert max(map(len, groups)) == 3
    for group in groups:
        scores = [candidate.score for candidate in group]
        assert scores == sorted(scores, reverse=True) and 0 < scores[-1] <= scores[0] <= 1
        assert all(candidate.span.label_ == candidate.label for candidate in group)


def test_empty_texts_leave_their_neighbours_alone(pipeline):
    docs = list(pipeline.pipe(["", TEXTS[0], "  \n", ".", "\u200b", TEXTS[1]]))
    assert [(events(doc), doc._.suggestions) for doc in (docs[0], *docs[2:4])] == [([], [])] * 3
    assert results([docs[1], docs[5]]) == same(results(map(pipeline, TEXTS[:2])))
    assert [events(pipeline(text)) for text in ("", ".", " ")] == [[]] * 3


def test_k_is_a_setting_and_may_exceed_the_candidates(blank):
    nlp = blank(k=50)
    spacy_icd.teach(nlp, sample(1))
    assert [len(group) for group in nlp("hired")._.suggestions] == [2]


def test_long_texts_are_never_cut_off(nlp):
    report = "Nothing happened on that day. " * 700 + "The bank hired a new auditor."
    run_on = "and then " * 2_600 + "the bank hired a new auditor"
    for text in (report, run_on):
        assert events(nlp(text)) == [("hired", "Hire")]


def test_one_span_may_have_several_types(blank):
    nlp = blank()
    texts = [f"The {who} bought shares." for who in ("bank", "group", "firm")]
    both = [record(text, Purchase="bought", Investment="bought") for text in texts]
    spacy_icd.teach(nlp, [*both, record("It sold shares.", Sale="sold")])
    assert set(events(nlp("The company bought shares."))) == {
        ("bought", "Purchase"),
        ("bought", "Investment"),
    }


def test_other_annotations_stay_as_they_were(encoder):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "ORG", "pattern": "Acme"}])
    text = "Acme hired an auditor. It rained."
    before = nlp(text).to_json()
    spacy_icd.teach(spacy_icd.add_to(spacy_icd.add_to(nlp, encoder)), sample(1))
    doc = nlp(text)
    assert nlp.pipe_names == [
        "sentencizer",
        "entity_ruler",
        "icd_encoder",
        "examples",
        *DEFAULT_COMPONENTS,
    ]
    assert {key: value for key, value in doc.to_json().items() if key != "spans"} == before
    assert events(doc) == [("hired", "Hire")] and not doc.user_data


def test_a_failed_add_to_leaves_the_pipeline_as_it_was(tmp_path):
    nlp = spacy.blank("en")
    with pytest.raises(ValueError):
        spacy_icd.add_to(nlp, tmp_path / "absent")
    with pytest.raises(ValueError, match="List some of: trigger_recommender"):
        spacy_icd.add_to(nlp, components=["parser"])
    assert nlp.pipe_names == []


def test_newer_and_damaged_pipelines_are_refused(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    file = tmp_path / "trigger_recommender" / "arrays.safetensors"
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(ValueError, match="damaged or incomplete"):
        spacy.load(tmp_path)
    (tmp_path / "icd_encoder" / "state.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ValueError, match=r"format version 99.*Upgrade"):
        spacy.load(tmp_path)


def test_render_shows_events_and_keeps_text_as_text(blank):
    nlp = blank()
    spacy_icd.teach(nlp, [record("The bank hired an auditor.", **{"<i>Hire": "hired"})])
    html = spacy_icd.render(nlp("<script> The firm hired an auditor."))
    assert ">hired<small" in html and "&lt;i&gt;Hire" in html and "&lt;script&gt;" in html
    assert "<script>" not in html and "<i>" not in html and html._repr_html_() == html


def test_spacy_loads_little_of_the_plugin_for_those_who_dont_use_it():
    code = "import spacy, sys; spacy.blank('en'); print(*sys.modules)"
    loaded = {name for name in python("-c", code).split() if name.startswith("spacy_icd.")}
    assert loaded == {"spacy_icd.registry", "spacy_icd.components", "spacy_icd.components.names"}
