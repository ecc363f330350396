"""The tiny encoder is not the one that the weights know, so the network goes by words alone."""

import pytest
import spacy
from helpers import record, sample
from safetensors.numpy import load_file

import spacy_icd
from benchmarks import status as probes
from spacy_icd.encoder.layers import Layers
from spacy_icd.pipelines import describe

BOTH = ("trigger_recommender", "event_status")


def status(nlp, text, trigger, name="Event"):
    return describe(nlp, text, [{"type": name, "trigger": trigger}])[0]["status"]


def marked(text, trigger, status, name="Hire"):
    return {"text": text, "events": [{"type": name, "trigger": trigger, "status": status}]}


@pytest.fixture
def taught(blank):
    nlp = blank(components=BOTH)
    spacy_icd.teach(nlp, sample(1))
    return nlp


@pytest.mark.parametrize(
    ("lang", "lines"),
    [
        (
            "en",
            "Acme [hired|a] Kim but did not [fire|n] Lee. It may [close|p] the mill.\n"
            "She did not deny [firing|a] him.\nNo one doubts that it [closed|a].\n"
            "They failed to prevent the [layoffs|a].\nThey prevented the [layoffs|n].\n"
            "ACME DIDN’T [HIRE|n] KIM.\nAcme did **not**\n[hire|n] Kim.",
        ),
        (
            "zh",
            "公司[聘请|a]了王敏，但没有[解雇|n]李强。工厂可能[关闭|p]。\n"
            "工会未能阻止[裁员|a]。\n工会阻止了[裁员|n]。\n"
            "无锡的工厂不久就[关闭|a]了。",
        ),
    ],
    ids=["en", "zh"],
)
def test_status_follows_the_scope_with_nothing_taught(blank, lang, lines):
    records = list(map(probes.parse_marked, lines.replace("**\n", "**\r").split("\n")))
    assert probes.statuses(blank(lang, ["event_status"]), records) == probes.labels(records)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_default_pipeline_reads_the_development_probes_in_one_pass(lang, monkeypatch):
    nlp = spacy_icd.blank(lang)
    records = probes.read_marked(probes.PROBES / f"dev.{lang}.txt")[:30]
    assert probes.f1_scores(records, probes.statuses(nlp, records))["macro F1"] > 85
    text, name, word = {
        "en": ("It may hire Kim.", "Hire", "hire"),
        "zh": ("公司或将裁员。", "裁员", "裁员"),
    }[lang]
    spacy_icd.teach(nlp, [record(f"{text} ", **{name: word})])
    nlp.get_pipe("icd_encoder").cache.clear()
    passes, run = [], Layers.run
    monkeypatch.setattr(Layers, "run", lambda *a, **k: passes.append(a) or run(*a, **k))
    assert [event.status for event in nlp(text)._.events] == ["possible"] and len(passes) == 1


def test_it_annotates_the_spans_of_any_pipe_and_leaves_other_docs_alone(encoder):
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("span_ruler", config={"spans_key": "events"})
    ruler.add_patterns([{"label": "Strike", "pattern": "strike"}])
    spacy_icd.add_to(nlp, encoder, ["event_status"])
    doc = nlp("Pilots may strike. Drivers did not strike.")
    assert [(e.status, e.incident) for e in doc._.events] == [("possible", 1), ("negated", 2)]
    assert list(nlp("It rained.").spans) == ["events"]


def test_a_span_without_words_and_a_very_long_sentence_get_a_status(blank):
    nlp = blank(components=["event_status"])
    doc = nlp.make_doc("It did not \n\n " + "very " * 3_000 + "and it did not close")
    doc.spans["events"] = [doc[3:4], doc[-1:], doc[:]]
    assert [event.status for event in nlp(doc)._.events][:2] == ["actual", "negated"]


def test_a_correction_holds_for_other_types_until_it_is_forgotten(taught):
    other = ("The firm agreed to acquire a rival.", "acquire", "Acquisition")
    unlike = ("The firm may acquire a rival.", "acquire", "Acquisition")
    correction = marked("The bank agreed to hire an auditor.", "hire", "actual")
    assert status(taught, *other) == "possible"
    spacy_icd.teach(taught, [correction])
    assert (status(taught, *other), status(taught, *unlike)) == ("actual", "possible")
    spacy_icd.forget(taught, [correction])
    assert status(taught, *other) == "possible"


def test_a_confirmed_status_stands_beside_a_correction(taught):
    texts = {
        "The bank agreed to hire Kim.": "actual",
        "The firm agreed to hire a driver.": "possible",
    }
    spacy_icd.teach(taught, [marked(text, "hire", own) for text, own in texts.items()])
    assert {text: status(taught, text, "hire") for text in texts} == texts


@pytest.mark.parametrize("exclude", [[], ["examples"]])
def test_a_saved_correction_holds_and_can_be_overruled(taught, tmp_path, exclude):
    text, trigger = "The bank hired an auditor.", "hired"
    spacy_icd.teach(taught, [marked(text, trigger, "possible")])
    taught.to_disk(tmp_path, exclude=exclude)
    loaded = spacy.load(tmp_path)
    spacy_icd.teach(loaded, sample(2))
    assert loaded(text)._.events[0].status == "possible"
    spacy_icd.teach(loaded, [marked(text, trigger, "actual")])
    assert status(loaded, text, trigger) == "actual"


def test_only_a_correction_is_shipped_and_in_too_few_dimensions_for_a_word(blank, tmp_path):
    nlp, text = blank(components=["event_status"]), "Quorvath hired Marlene."

    def shipped():
        nlp.to_disk(tmp_path, exclude=["examples", "icd_encoder"])
        files = [file for file in tmp_path.rglob("*") if file.is_file()]
        assert not any(b"uorvath" in file.read_bytes() for file in files)
        arrays = load_file(tmp_path / "event_status" / "arrays.safetensors")
        return sum(array.size for array in arrays.values())

    untaught = shipped()
    spacy_icd.teach(nlp, [marked(text, "hired", "actual")])
    assert shipped() == untaught
    spacy_icd.teach(nlp, [marked(text, "hired", "negated")])
    assert shipped() == untaught + 80 + 2


def test_a_negated_event_is_an_example_of_its_trigger(taught):
    spacy_icd.teach(taught, [marked("The bank never fined Lee.", "fined", "negated", "Fine")])
    (event,) = taught("The firm fined Lee.")._.events
    assert (event.type, event.status) == ("Fine", "actual")


def test_another_language_has_no_status_until_one_is_taught(blank):
    nlp, text = blank("de", ["event_status"]), "Die Bank hat nicht gekauft."
    assert "status" not in describe(nlp, text, [{"type": "Kauf", "trigger": "gekauft"}])[0]
    spacy_icd.teach(nlp, [marked(text, "gekauft", "negated", "Kauf")])
    assert status(nlp, "Die Bank hat nicht verkauft.", "verkauft") == "negated"
    assert status(nlp, "Er kaufte es gestern.", "kaufte") == "actual"


def test_a_status_without_a_trigger_is_reported(taught):
    unlocated = {"text": "No jobs here.", "events": [{"type": "Hire", "status": "negated"}]}
    assert "its status is not learned" in str(spacy_icd.teach(taught, [unlocated, *sample(2)]))
