"""Types from a name and a definition. The tiny encoder finds just the lexicon's words."""

from contextlib import closing

import pytest
import spacy
from helpers import behaviour, events, icd, icd_error, record, results, same, sample, sample_path
from serving import ok, predicted, serving

import spacy_icd
from spacy_icd.data.formats import read_definitions
from spacy_icd.review.model import Model
from spacy_icd.review.workspace import Workspace

SUING = {"Case": "someone sues another party"}
BUYING = {"Case": "a company buys another company"}
SUED, BOUGHT = "The firm sued a rival.", "The firm bought a rival."


def scores(nlp):
    return results(nlp.pipe([SUED, BOUGHT, "Prices fell, and they sued."]))


@pytest.fixture
def defined(blank):
    nlp = blank()
    spacy_icd.teach(nlp, descriptions=SUING)
    return nlp


def test_a_definition_or_a_name_finds_events_at_once(blank):
    nlp = blank()
    report = spacy_icd.teach(nlp, descriptions={**SUING, "Purchase": ""})
    assert report.added == ["Case", "Purchase"] and report.types["Case"].triggers == 0
    assert "Case: no examples yet, so it goes by its definition alone" in str(report)
    assert "Purchase: no examples yet, so it goes by its name alone" in str(report)
    assert events(nlp(SUED)) == [("sued", "Case")]
    assert events(nlp(BOUGHT)) == [("bought", "Purchase")]


def test_what_a_definition_denies_is_no_trigger(blank):
    spacy_icd.teach(nlp := blank(), descriptions={"Case": "a firm that sues, and doesn't buy"})
    assert events(nlp(SUED)) and not events(nlp(BOUGHT))


def test_a_new_definition_replaces_the_old(defined, blank):
    spacy_icd.teach(defined, descriptions=BUYING)
    spacy_icd.teach(fresh := blank(), descriptions=BUYING)
    assert not events(defined(SUED)) and events(defined(BOUGHT))
    assert scores(defined) == same(scores(fresh))


def test_examples_add_to_a_definition_and_overrule_it(defined, blank):
    before, examples = scores(defined), [record(BOUGHT, Case="bought")]
    examples.append({"text": SUED, "rejected": [{"type": "Case", "trigger": "sued"}]})
    spacy_icd.teach(defined, examples)
    assert not events(defined(SUED)) and events(defined("They bought it.")) == [("bought", "Case")]
    assert events(defined("They filed a lawsuit.")) == [("lawsuit", "Case")]
    spacy_icd.teach(at_once := blank(), examples, SUING)
    assert scores(defined) == same(scores(at_once))
    spacy_icd.forget(defined, examples)
    assert scores(defined) == same(before)


def test_a_defined_type_leaves_the_others_alone_and_can_be_removed(nlp):
    def others():
        return {
            key: score
            for key, score in behaviour(nlp).items()
            if key[1] == "event" and key[-1] != "Case"
        }

    before, everything = others(), behaviour(nlp)
    spacy_icd.teach(nlp, descriptions=SUING)
    assert others() == same(before) and events(nlp(SUED)) == [("sued", "Case")]
    spacy_icd.relabel(nlp, {"Case": None})
    assert behaviour(nlp) == same(everything)


def test_defined_types_keep_their_events_where_they_overlap(blank):
    definitions = {"Layoff": "an employer dismisses workers", "Lay": "a hen lays eggs"}
    found = {}
    for names in (["Layoff"], ["Lay"], ["Layoff", "Lay"]):
        spacy_icd.teach(nlp := blank(), descriptions={name: definitions[name] for name in names})
        found[*names] = set(events(nlp("The firm laid off staff.")))
    assert found["Layoff", "Lay"] == found["Layoff",] | found["Lay",]
    assert {words for words, _ in found["Layoff", "Lay"]} == {"laid off", "laid"}


@pytest.mark.parametrize("exclude", [[], ["examples"]])
@pytest.mark.parametrize("has_examples", [False, True])
def test_a_saved_definition_can_be_changed(defined, tmp_path, exclude, has_examples):
    if has_examples:
        spacy_icd.teach(defined, [record("Prices fell in May.", Case="fell")])
    defined.to_disk(tmp_path, exclude=exclude)
    loaded = spacy.load(tmp_path)
    assert bool(loaded.get_pipe("trigger_recommender").inherited_labels) == (
        has_examples and bool(exclude)
    )
    assert events(loaded(SUED)) == [("sued", "Case")]
    spacy_icd.teach(loaded, descriptions=BUYING)
    assert not events(loaded(SUED)) and events(loaded(BOUGHT))
    assert bool(events(loaded("Prices fell in May."))) == has_examples


def test_the_other_components_follow_the_recommender(blank, tmp_path):
    nlp = blank(components=("trigger_recommender", "event_classifier", "novelty_detector"))
    spacy_icd.teach(nlp, descriptions=SUING)
    nlp.to_disk(tmp_path)
    spacy_icd.teach(nlp, sample(1))
    alone = spacy.load(tmp_path)
    for own in (alone, nlp):
        assert own(SUED).cats["Case"] > 0.5 > own(BOUGHT).cats["Case"]
    assert alone(SUED)._.novelty[1:] == ("known", "Case")
    # Beside types that have examples, a definition keeps a text from being novel, and no more.
    assert nlp(SUED)._.novelty.verdict == "deferred"


@pytest.mark.parametrize(("lang", "name"), [("en", "???"), ("en", "E7"), ("de", "Entlassung")])
def test_a_name_that_no_lexicon_has_matches_little(blank, lang, name):
    spacy_icd.teach(nlp := blank(lang), descriptions={name: ""})
    assert nlp.get_pipe("trigger_recommender").labels == (name,) and not events(nlp(SUED))


@pytest.mark.parametrize(
    ("descriptions", "message"),
    [
        ({"case": "x"}, "letter case"),
        ({" ": "x"}, "must be a name"),
        ({"Fine": 3}, "must be a text"),
        (["Fine"], "must be a dict"),
        ({}, "no records"),
    ],
)
def test_bad_definitions_are_refused(defined, descriptions, message):
    with pytest.raises(ValueError, match=message):
        spacy_icd.teach(defined, descriptions=descriptions)
    assert defined.get_pipe("trigger_recommender").labels == ("Case",)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "# Ours\nLife:Die: dies, or: is killed\n\n裁员：公司辞退员工\nHire\n"),
        ("a.txt", "Life:Die\tdies, or: is killed\r\n裁员:公司辞退员工\r\nHire:\r\n"),
        ("a.csv", 'Life:Die,"dies, or: is killed"\n裁员,公司辞退员工\nHire\n'),
        (
            "a.csv",
            "Id;Description;Type\n1;dies, or: is killed;Life:Die\n2;公司辞退员工;裁员\n3;;Hire\n",
        ),
        ("a.tsv", "name\tdefinition\nLife:Die\tdies, or: is killed\n裁员\t公司辞退员工\nHire\t\n"),
        ("a.json", '{\n"Life:Die": "dies, or: is killed", "裁员": "公司辞退员工", "Hire": null}'),
        (
            "a.json",
            '[{"type": "Life:Die", "definition": "dies, or: is killed"}, '
            '{"裁员": "公司辞退员工"}, "Hire"]',
        ),
    ],
)
def test_a_file_of_definitions_is_read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode("utf-8-sig"))
    expected = {"Life:Die": "dies, or: is killed", "裁员": "公司辞退员工", "Hire": ""}
    assert read_definitions(tmp_path / name) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "Hire: takes on\nHire: lets go\n", "a.txt:2: 'Hire' has another"),
        ("a.txt", "Hire - a firm takes on staff\n", "a.txt:1: the line has no colon"),
        ("a.txt", "\n", "no types"),
        ("a.csv", "Hire,takes on\nFine,a court, or a regulator\n", "a.csv:2: there are cells"),
        ("a.csv", "text,type\nIt hired Lee.,Hire\n", 'a.csv:2: expected "type" and "definition"'),
        ("a.jsonl", '{"text": "It hired Lee.", "events": []}\n', 'a.jsonl:1: expected "type"'),
    ],
)
def test_a_bad_file_of_definitions_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match=message):
        read_definitions(tmp_path / name)


def test_the_command_takes_definitions_with_examples_or_without(encoder, tmp_path):
    file, folder = tmp_path / "types.txt", tmp_path / "pipeline"
    file.write_text(f"Case: {SUING['Case']}\n")
    output = icd("teach", "blank:en", "--definitions", file, "--encoder", encoder, "-o", folder)
    assert "Case: no examples yet" in output
    assert events(spacy.load(folder)(SUED)) == [("sued", "Case")]
    file.write_text("Purchase\n")
    icd("teach", folder, sample_path(2), "--definitions", file, "-o", folder)
    nlp = spacy.load(folder)
    assert {"Case", "Purchase", "Recall"} <= set(nlp.pipe_labels["trigger_recommender"])
    assert ("bought", "Purchase") in events(nlp(BOUGHT))
    assert "missing.txt" in icd_error("teach", folder, "--definitions", "missing.txt", "-o", folder)


def test_the_workspace_keeps_definitions(workspace):
    with serving(workspace) as client:
        ok(client.post("/api/teach", json={"descriptions": BUYING}))
        assert predicted(client, BOUGHT) == [("bought", "Case")]
        ok(client.post("/api/types", json={"name": "Case", "definition": SUING["Case"]}))
        ok(client.post("/api/types", json={"name": "Purchase"}))
        assert predicted(client, SUED) == [("sued", "Case")] and not predicted(client, BOUGHT)
        examples = [record("Prices fell in May.", Drop="fell")]
        clash = {"records": examples, "descriptions": {"case": ""}}
        assert client.post("/api/teach", json=clash).status_code == 422
        assert ok(client.get("/api/status"))["types"] == ["Case", "Purchase"]
        ok(client.post("/api/teach", json={"records": examples, "descriptions": {"Purchase": ""}}))
        ok(client.post("/api/relabel", json={"changes": {"Case": "Suit"}}))
        listed = {own["name"]: own["definition"] for own in ok(client.get("/api/types"))}
        assert listed == {"Suit": SUING["Case"], "Purchase": "", "Drop": None}
    with closing(Workspace(workspace)) as opened:
        resumed, rebuilt = Model(opened), Model(opened, rebuild=True)
        assert resumed.position > rebuilt.position
        rebuilt.catch_up()
        assert events(rebuilt.nlp(SUED)) == [("sued", "Suit")]
        assert scores(rebuilt.nlp) == same(scores(resumed.nlp))


def test_english_definitions_find_synonyms_and_phrases_in_the_defined_sense():
    nlp = spacy_icd.blank("en")
    layoff, strike = "an employer dismisses workers", "workers stop work to press their demands"
    spacy_icd.teach(nlp, descriptions={"Layoff": layoff, "Strike": strike})
    doc = nlp("Nurses walked out on Friday, after the clinic had laid off nine of them.")
    assert events(doc) == [("walked out", "Strike"), ("laid off", "Layoff")]
    attack = "Jets attacked the port."
    assert not events(nlp(attack)) and not events(nlp("The workers ate lunch in the yard."))
    spacy_icd.teach(nlp, descriptions={"Strike": "a military attack from the air"})
    assert events(nlp(attack)) == [("attacked", "Strike")]


def test_chinese_types_can_be_defined_in_either_language():
    nlp = spacy_icd.blank("zh")
    spacy_icd.teach(nlp, descriptions={"坍塌": "", "Layoff": "an employer dismisses workers"})
    doc = nlp("厂房昨夜倒塌，公司随后辞退了两名主管。")
    assert events(doc) == [("倒塌", "坍塌"), ("辞退", "Layoff")]
    assert not events(nlp("今天天气很好，孩子们在公园里玩。"))
