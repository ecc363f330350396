"""What needs an encoder that knows the language: the default ones, downloaded on first use."""

import pytest
import spacy
from helpers import events, f1, record, sample, sentence_f1, types_only, unchecked, unlabelled

import spacy_icd
from spacy_icd.evaluation.metrics import evaluate


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_defaults_learn_the_sample(lang):
    nlp = spacy_icd.blank(lang)
    for number in (1, 2, 3):
        spacy_icd.teach(nlp, unchecked(sample(number, lang=lang)))
    scores = evaluate(nlp, sample(3, "test", lang))["all"]
    assert scores["recall_at_k"] > 85 and scores["suggestion_precision"] > 33 and scores["f1"] > 75
    assert min(f1(nlp, sample(number, lang=lang)) for number in (1, 2, 3)) > 90


def test_five_examples_find_synonyms_and_little_else():
    nlp = spacy_icd.blank("en")
    spacy_icd.teach(
        nlp,
        [
            record("The mill laid off 200 workers.", Layoff="laid off"),
            record("Forty clerks were dismissed in May.", Layoff="dismissed"),
            record("The airline has laid off its ground crew.", Layoff="laid off"),
            record("It dismissed a third of the staff.", Layoff="dismissed"),
            record("Drivers were laid off without notice.", Layoff="laid off"),
        ],
    )
    doc = nlp("The bank sacked ninety traders.")
    assert "sacked" in [one.span.text for group in doc._.suggestions for one in group]
    records = (*sample(1), *sample(3), *sample(3, "dev"), *sample(3, "test"))
    others = [one.text for one in records if "Layoff" not in one.types]
    assert sum(bool(events(doc)) for doc in nlp.pipe(others)) < 0.05 * len(others)


def test_a_rejected_sense_of_a_word_spares_the_other():
    nlp = spacy_icd.blank("en", components=["trigger_recommender", "event_classifier"])
    spacy_icd.teach(nlp, sample(2))
    text, similar = "The ministry recalled two ambassadors.", "France recalled three diplomats."
    assert events(nlp(text)) == events(nlp(similar)) == [("recalled", "Recall")]
    spacy_icd.teach(nlp, [{"text": text, "rejected": [{"type": "Recall", "trigger": "recalled"}]}])
    assert events(nlp(text)) == events(nlp(similar)) == []
    assert nlp(text).cats["Recall"] < 0.5 < nlp("The carmaker recalled 9,000 vans.").cats["Recall"]
    assert events(nlp("The carmaker recalled 9,000 vans.")) == [("recalled", "Recall")]


def test_moved_boundaries_and_changed_types_carry_over_to_similar_sentences():
    nlp = spacy_icd.blank("en")
    for number in (1, 2):
        spacy_icd.teach(nlp, sample(number))
    moved = record("The bank has hired away a trader.", Hire="hired away")
    changed = record("The bank hired a van for the day.", Acquisition="hired")
    for correction, similar in (
        (moved, "The fund has hired away an analyst."),
        (changed, "The firm hired a van for a week."),
    ):
        assert events(nlp(similar)) == [("hired", "Hire")]
        spacy_icd.teach(nlp, [correction])
        (event,) = correction["events"]
        assert events(nlp(similar)) == [(event["trigger"], event["type"])]
    assert events(nlp("The airline hired a new finance chief.")) == [("hired", "Hire")]


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_classifier_learns_the_sample_from_types_alone(lang):
    nlp = spacy_icd.blank(lang, components=["event_classifier"])
    for number in (1, 2, 3):
        spacy_icd.teach(nlp, types_only(sample(number, lang=lang)))
    assert sentence_f1(nlp, sample(3, "test", lang)) > 75


def test_discovery_finds_the_samples_new_types_and_not_again_once_named(tmp_path):
    nlp = spacy_icd.blank("en", components=["trigger_recommender", "novelty_detector"])
    for number in (1, 2, 3):
        spacy_icd.teach(nlp, sample(number))
    found = spacy_icd.discover(nlp, unlabelled())
    assert {one.triggers[0] for one in found} == {"fined", "fire", "bankruptcy"}
    assert found.verdicts["no_event"] >= 10 and len(found.known) >= 10
    assert nlp("Acme hired a new chief and was fined by regulators.")._.novelty.verdict == "novel"

    (fines,) = (one for one in found if "fined" in one.triggers)
    spacy_icd.teach(nlp, fines.records("Fine")[:5])
    nlp.to_disk(tmp_path)
    again = spacy_icd.discover(spacy.load(tmp_path), unlabelled())
    assert {one.triggers[0] for one in again} == {"fire", "bankruptcy"}
