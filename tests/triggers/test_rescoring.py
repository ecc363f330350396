"""Word sense and phrase boundaries, which need the default encoders and their shipped weights."""

import copy

import pytest
import spacy
from helpers import events, record, results, same

import spacy_icd
from spacy_icd.triggers import learning

EXAMPLES = {
    "PatchVulnerability": [
        ("Microsoft patched a flaw in its mail server on Tuesday.", "patched"),
        ("The vendor released a patch for the router bug.", "released a patch"),
        ("Apple has fixed two vulnerabilities in Safari.", "fixed"),
        ("The hole was patched in version 4.2 of the library.", "patched"),
        ("Google issued an update that closes the Chrome zero-day.", "issued an update"),
    ],
    "DataBreach": [
        ("Hackers leaked the records of two million customers.", "leaked"),
        ("Credit card numbers were stolen from the hotel chain.", "stolen"),
        ("The insurer disclosed a data breach affecting 80,000 patients.", "data breach"),
        ("Attackers stole login details from the forum.", "stole"),
        ("A misconfigured server exposed employee files.", "exposed"),
    ],
    "Recall": [
        ("Toyota recalled 40,000 cars over faulty brakes.", "recalled"),
        ("The bakery is recalling its rye bread because of glass fragments.", "recalling"),
        ("Regulators ordered a recall of the heaters.", "recall"),
        ("The toy was pulled from shelves over a choking risk.", "pulled"),
        ("The firm recalled two batches of infant formula.", "recalled"),
    ],
    "DiscoverVulnerability": [
        ("Researchers found a flaw in the VPN client.", "found"),
        ("A student discovered a bug in the payment app.", "discovered"),
        ("The vulnerability was found by a security firm in May.", "found"),
        ("Analysts identified three weaknesses in the firmware.", "identified"),
        ("An audit uncovered a hole in the login page.", "uncovered"),
    ],
}
MENTIONS = {
    "Adobe patched a critical bug in Reader.": ("patched", "PatchVulnerability"),
    "Oracle issued a patch for its database.": ("issued a patch", "PatchVulnerability"),
    "Cisco released a fix for the switch flaw.": ("released a fix", "PatchVulnerability"),
    "Millions of passwords were stolen.": ("stolen", "DataBreach"),
    "Ford recalls 9,000 trucks.": ("recalls", "Recall"),
    "Experts found a bug in the browser.": ("found", "DiscoverVulnerability"),
}
OTHER_SENSES = [
    "Grandma patched my jeans.",
    "The pipe leaked all night.",
    "She recalled her childhood in Ohio.",
    "Police found the missing dog.",
]


def records_of(name, examples):
    return [record(text, **{name: trigger}) for text, trigger in examples]


def behaviour(nlp):
    return results(nlp.pipe([*MENTIONS, *OTHER_SENSES]))


@pytest.fixture(scope="module")
def taught():
    nlp = spacy_icd.blank("en", components=["trigger_recommender"])
    spacy_icd.teach(nlp, [new for pair in EXAMPLES.items() for new in records_of(*pair)])
    return nlp


@pytest.fixture
def nlp(taught):
    """The same pipeline, since a copy of its encoder is slow. What a test teaches is undone."""
    recommender = taught.get_pipe("trigger_recommender")
    model, store = recommender.model, recommender.fitted_on
    yield taught
    recommender.model, recommender.fitted_on = model, store
    recommender.examples.replace_store(store)


@pytest.mark.parametrize("text", OTHER_SENSES)
def test_a_taught_word_in_another_sense_is_no_event(nlp, text):
    assert events(nlp(text)) == []


@pytest.mark.parametrize("text", MENTIONS)
def test_a_true_mention_is_found_with_its_whole_phrase(nlp, text):
    assert events(nlp(text)) == [MENTIONS[text]]


def test_line_breaks_move_neither_a_phrase_nor_its_score(nlp):
    plain, broken = map(nlp, ["Cisco released a fix today.", "Cisco\nreleased a\nfix\ntoday."])
    assert events(broken) == [("released a\nfix", "PatchVulnerability")]
    scores = [doc.spans["events"].attrs["scores"] for doc in (plain, broken)]
    assert scores[0] == same(scores[1])


def test_a_result_does_not_depend_on_its_batch(nlp):
    assert results(map(nlp, [*MENTIONS, *OTHER_SENSES])) == same(behaviour(nlp))


def test_a_rejection_spares_the_word_where_it_is_right(nlp):
    text = "No customer records were stolen."
    report = spacy_icd.teach(
        nlp, [{"text": text, "rejected": [{"type": "DataBreach", "trigger": "stolen"}]}]
    )
    assert len(report.overruled) == 1 and report.types["DataBreach"].estimated_f1 is None
    assert events(nlp(text)) == events(nlp("No passwords were stolen.")) == []
    assert events(nlp("Millions of passwords were stolen.")) == [("stolen", "DataBreach")]


def test_an_odd_example_holds_on_its_own_text_and_can_be_forgotten(nlp):
    before, odd = behaviour(nlp), record(OTHER_SENSES[2], Recall="recalled her")
    spacy_icd.teach(nlp, [odd])
    assert events(nlp(odd["text"])) == [("recalled her", "Recall")]
    spacy_icd.forget(nlp, [odd])
    assert behaviour(nlp) == same(before)


def test_a_new_type_and_a_merger_leave_the_other_types_alone(nlp):
    def patches():
        found = behaviour(nlp).items()
        return {key: score for key, score in found if {"event", "PatchVulnerability"} <= set(key)}

    before = patches()
    spacy_icd.teach(nlp, [record("The court fined the landlord.", Fine="fined")])
    spacy_icd.relabel(nlp, {"Recall": "Trouble", "DataBreach": "Trouble"})
    assert patches() == same(before, 0.01)
    assert events(nlp("The judge fined a builder.")) == [("fined", "Fine")]
    assert events(nlp("Ford recalls 9,000 trucks.")) == [("recalls", "Trouble")]


def test_a_saved_pipeline_has_its_own_weights_and_goes_on_learning(nlp, tmp_path, monkeypatch):
    before, more = behaviour(nlp), [record("Nestle withdrew its noodles.", Recall="withdrew")]
    nlp.to_disk(tmp_path)
    monkeypatch.setattr(learning, "find_weights", lambda encoder: None)
    whole, bare = spacy.load(tmp_path), spacy.load(tmp_path, exclude=["examples"])
    assert behaviour(whole) == same(before)
    for pipeline in (nlp, whole, bare):
        spacy_icd.teach(pipeline, more)
        found = [
            event for doc in pipeline.pipe([*MENTIONS, *OTHER_SENSES]) for event in events(doc)
        ]
        assert found == list(MENTIONS.values())
    assert behaviour(whole) == same(behaviour(nlp))


def test_eight_bits_keep_the_sense_layer(nlp):
    light = copy.deepcopy(nlp)
    encoder = light.get_pipe("icd_encoder")
    encoder.lighten("int8", encoder.network.read[-1])
    assert events(light(OTHER_SENSES[0])) == []
    assert events(light("Ford recalls 9,000 trucks.")) == [("recalls", "Recall")]


def test_other_layers_than_the_default_get_the_detectors_alone():
    nlp = spacy_icd.blank("en", config={"icd_encoder": {"layers": [0, 1, 2, 3]}})
    spacy_icd.teach(nlp, records_of("PatchVulnerability", EXAMPLES["PatchVulnerability"]))
    assert events(nlp(OTHER_SENSES[0])) == [("patched", "PatchVulnerability")]


def test_chinese_senses_are_told_apart():
    nlp = spacy_icd.blank("zh", components=["trigger_recommender"])
    examples = [
        ("警方昨天抓获了三名盗窃嫌疑人。", "抓获"),
        ("这名逃犯在车站被民警抓了。", "抓"),
        ("检察机关依法逮捕了涉案会计。", "逮捕"),
        ("两名毒贩在边境落网。", "落网"),
        ("民警连夜抓住了持刀抢劫的男子。", "抓住"),
    ]
    spacy_icd.teach(nlp, records_of("拘捕", examples))
    assert events(nlp("警察当场抓住了两名小偷。")) == [("抓住", "拘捕")]
    assert events(nlp("写作文要抓住重点。")) == events(nlp("这个发球擦边落网，对手得分。")) == []
