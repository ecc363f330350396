import math
import shutil

import pytest
import spacy
import torch
from helpers import (
    CONFIG,
    ROOT,
    SAMPLE,
    classifier,
    events,
    icd,
    icd_error,
    record,
    replayed,
    run_project,
    sample,
    sentence_f1,
    types_only,
    unchecked,
    write_lines,
)
from transformers import BertModel

import spacy_icd
from spacy_icd.classifier import losses
from spacy_icd.classifier.prompts import PROMPTS
from spacy_icd.classifier.towers import Attention
from spacy_icd.data.records import parse_records

ALONE = ["event_classifier"]
SETTING = "--components.event_classifier"
TOWERS_ALONE = [f"{SETTING}.prompt_weight", "0.5", f"{SETTING}.reading_weight", "0.5"]
FAST = [f"{SETTING}.layer_rate", "0.003", f"{SETTING}.learn_rate", "0.01"]
HIRE = "The bank hired an auditor."


def plain(**words):
    """The tiny encoder knows no synonyms, so each type has one word."""
    names = ("bank", "firm", "group", "company", "maker", "chain", "airline", "retailer")
    return parse_records(
        record(f"The {who} {word} a {what}.", **{name: None})
        for name, word in words.items()
        for who in names
        for what in ("chief", "rival")
    )


FIRST = plain(Hire="hired", Acquisition="acquired")


def cats(nlp, labels):
    docs = nlp.pipe(one.text for one in sample(3, "test"))
    return [doc.cats[label] for doc in docs for label in labels]


@pytest.fixture
def nlp(blank):
    nlp = blank(components=ALONE)
    spacy_icd.teach(nlp, [*FIRST, *(one for one in sample(3, "dev") if not one.types)])
    return nlp


@pytest.fixture
def headless(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "headless")
    BertModel.from_pretrained(encoder).save_pretrained(folder)
    return folder


@pytest.fixture
def train(encoder, tmp_path):
    def run(*options, config="classifier.cfg"):
        data = write_lines(tmp_path / "data" / "train.jsonl", FIRST).parent
        where = ["--output", tmp_path, "--lang", "en", "--encoder", encoder]
        icd("classifier", ROOT / "configs" / config, data, *where, *options)
        return spacy.load(tmp_path / "model-best")

    return run


@pytest.fixture
def with_towers(train):
    return train("--training.max_epochs", "2")


def test_towers_are_kept_only_if_they_raise_f1_on_dev(train, trained, tmp_path):
    assert not classifier(spacy.load(trained / "model-final")).model.towers
    assert classifier(train("--training.max_epochs", "1")).model.towers
    write_lines(tmp_path / "data" / "dev.jsonl", FIRST)
    nlp = train("--training.max_epochs", "1")
    assert not classifier(nlp).model.towers and sentence_f1(nlp, FIRST) == 100
    assert nlp.config["components"]["event_classifier"]["prompt_weight"] == 0


def test_the_workflow_trains_it_alone_from_types(encoder, tmp_path):
    output = run_project("classifier", output=tmp_path, encoder=encoder, lang="zh")
    assert "draft" not in output
    nlp = spacy.load(tmp_path / "classifier" / "model-best")
    assert nlp.pipe_names == ["icd_encoder", "examples", "event_classifier"]
    f1 = sentence_f1(nlp, spacy_icd.read(SAMPLE / "zh" / "dev.jsonl"))
    assert f1 > 60 and f"Sentence F1 on dev: {f1:.1f}" in output
    assert len(replayed(nlp)) in range(6, 13)


def test_a_text_has_several_types_or_none_and_each_its_best_sentence(nlp):
    def present(text):
        return {label for label, score in nlp(text).cats.items() if score >= 0.5}

    assert present("It hired a chief and acquired a rival.") == {"Hire", "Acquisition"}
    assert present("The weather was mild.") == set()
    doc = nlp.make_doc("The weather was mild. " * 300 + HIRE)
    doc.cats["Mine"] = 0.25
    assert nlp(doc).cats["Hire"] == pytest.approx(nlp(HIRE).cats["Hire"], abs=1e-3)
    assert doc.cats["Mine"] == 0.25


@pytest.mark.parametrize("pipeline", ["nlp", "with_towers"])
def test_teaching_a_type_leaves_the_others_scores_alone(request, pipeline):
    nlp = request.getfixturevalue(pipeline)
    old = classifier(nlp).labels
    before = cats(nlp, old)
    texts = [f"The {who} hired Kim and fired Lee." for who in ("bank", "firm", "group")]
    checked = [*old, "Fired"]
    examples = [{"text": t, "events": [{"type": "Fired"}], "checked_types": checked} for t in texts]
    report = spacy_icd.teach(nlp, examples)
    assert cats(nlp, old) == pytest.approx(before, abs=1e-4)
    assert nlp("It fired Lee.").cats["Fired"] > 0.5
    assert "Fired: 3 texts; " in str(report) and not report.notes


def test_the_order_of_types_doesnt_matter(blank):
    one, other = blank(components=ALONE), blank(components=ALONE)
    for nlp, numbers in ((one, (2, 3)), (other, (3, 2))):
        for number in numbers:
            records = [r for r in sample(number) if len(r.types) == 1]
            spacy_icd.teach(nlp, unchecked(types_only(records)))
    labels = classifier(one).labels
    assert cats(one, labels) == pytest.approx(cats(other, labels), abs=1e-3)


def test_type_tokens_dont_see_each_other(with_towers):
    towers = classifier(with_towers).model.towers
    states = [torch.randn(9, 96, generator=torch.Generator().manual_seed(0))]
    for attention in (Attention.READERS, Attention.SENTENCE):
        many = towers(states, torch.tensor([[2, 0, 1]]), attention)
        one = towers(states, torch.tensor([[1]]), attention)
        assert torch.allclose(many.reading[0, 2], one.reading[0, 0], atol=1e-5)
        assert torch.allclose(many.prompt, one.prompt, atol=1e-5)


def test_an_unchecked_text_is_no_negative_and_a_correction_is_followed(with_towers):
    nlp = with_towers
    text = "The school hired a hall for the party."
    assert nlp(text).cats["Hire"] > 0.5
    spacy_icd.teach(nlp, [{"text": text, "events": [], "checked_types": ["Acquisition"]}])
    assert nlp(text).cats["Hire"] > 0.5
    spacy_icd.teach(nlp, [{"text": text, "events": [], "checked_types": ["Hire"]}])
    assert nlp(text).cats["Hire"] < 0.5


def test_a_description_gives_a_head_start(blank):
    examples = [{"text": "The bank fired Lee.", "events": [{"type": "X"}]}]
    bare, described = blank(components=ALONE), blank(components=ALONE)
    spacy_icd.teach(bare, examples)
    spacy_icd.teach(described, examples, descriptions={"X": "was dismissed"})
    assert described("It dismissed Kim.").cats["X"] > 2 * bare("It dismissed Kim.").cats["X"]
    assert "Y: no examples yet, so it is found nowhere" in str(
        spacy_icd.teach(bare, descriptions={"Y": "other"})
    )
    assert bare("It dismissed Kim.").cats["Y"] == 0


def test_render_shows_the_words_that_a_type_attended_to(trained):
    doc = spacy.load(trained / "model-final")(f"It rained <b>. {HIRE}")
    assert next(one for one in doc.spans["icd_attention"] if one.label_ == "Hire").text == "hired"
    html = spacy_icd.render(doc)
    assert "<b>Hire</b>" in html and ">hired</mark> " in html and "rained <b>" not in html


@pytest.mark.parametrize("attention", list(Attention))
@pytest.mark.parametrize("tower", ["prompt", "reading"])
def test_each_tower_learns_alone(train, tower, attention):
    weights = [f"{SETTING}.{name}_weight={int(name == tower)}" for name in ("prompt", "reading")]
    nlp = train(*weights, *FAST, f"{SETTING}.attention", attention, "--training.max_epochs", "15")
    assert sentence_f1(nlp, FIRST) > 90


def test_every_prompt_fits_its_language_and_the_papers_config_trains(train):
    assert PROMPTS["en"].keys() == PROMPTS["zh"].keys()
    lengths = set()
    for prompt in ("soft", "prompt_2", "[MASK]: [SENTENCE]"):
        options = ["--training.max_epochs", "1", f"{SETTING}.prompt", prompt]
        trunk = classifier(train(*options, config="classifier_paper.cfg")).model.towers.trunk
        assert len(trunk.blocks) == 4
        lengths.add(len(trunk.prompt))
    assert len(lengths) == 3 and {2, 5} < lengths


def test_a_prompt_without_a_mask_and_an_encoder_without_a_head_are_refused(blank, headless):
    with pytest.raises(ValueError, match=r"has \[MASK\] 0 times"):
        blank(components=ALONE, prompt="[SENTENCE] What happened?")
    with pytest.raises(ValueError, match="no masked-language head"):
        spacy_icd.blank("en", headless, ALONE, config={"event_classifier": {"prompt_weight": 0.3}})
    spacy_icd.blank("en", headless, ALONE)


def test_a_mixed_file_trains_it_and_gives_the_recommender_no_negatives(encoder, tmp_path):
    typed = [{"text": f"Shop {n} hired a chief.", "events": [{"type": "Hire"}]} for n in range(30)]
    write_lines(tmp_path / "data" / "round-1.train.jsonl", [*sample(1)[:9], *typed])
    write_lines(tmp_path / "data" / "round-2.train.jsonl", types_only(sample(2)))
    where = ["-o", tmp_path / "out", "--lang", "en", "--encoder", encoder]
    icd("rounds", CONFIG, tmp_path / "data", *where, "--training.max_epochs", "2")
    nlp = spacy.load(tmp_path / "out" / "model-final")
    assert events(nlp(typed[0]["text"])) == [("hired", "Hire")]
    assert sentence_f1(nlp, sample(2)) > 80
    assert nlp(sample(2)[0].text)._.novelty.verdict != "novel"
    alone = ["--components", "trigger_recommender"]
    assert "types but no triggers" in icd_error("rounds", CONFIG, tmp_path / "data", *where, *alone)


def test_replay_and_distillation_keep_trained_layers_from_drifting(encoder, tmp_path):
    write_lines(tmp_path / "data" / "round-1.train.jsonl", FIRST)
    write_lines(tmp_path / "data" / "round-2.train.jsonl", plain(Suit="sued", Recall="recalled"))

    def drift(name, *options):
        where = [
            "-o",
            tmp_path / name,
            "--lang",
            "en",
            "--encoder",
            encoder,
            "--components",
            *ALONE,
        ]
        always = ["--components.icd_encoder.train_every_round", "true"]
        icd("rounds", CONFIG, tmp_path / "data", *where, *TOWERS_ALONE, *FAST, *always, *options)
        first, second = (
            torch.tensor(cats(spacy.load(tmp_path / name / one / "model"), ["Hire", "Acquisition"]))
            for one in ("round-1", "round-2")
        )
        return (first - second).abs().mean()

    unheld = [f"{SETTING}.memory_size=0", "--initialize.after_init.*.distil.prediction_weight=0"]
    assert drift("kept") < 0.8 * drift("tuned", *unheld)


def test_the_ranking_losses_are_cross_entropies_against_none():
    logits, present = torch.tensor([[2.0, -1.0, 0.5, 9.0]]), torch.tensor([[1.0, 0, 0, 0]])
    loss = losses.ranking_loss(logits, present, torch.tensor([[0, 1.0, 1.0, 0]]))
    gold = -math.log(math.exp(2) / (math.exp(2) + 1))
    none = -math.log(1 / (1 + math.exp(-1) + math.exp(0.5)))
    assert float(loss) == pytest.approx(gold + none)


def test_hundreds_of_types_work(blank):
    nlp = blank(components=ALONE)
    words = sorted({word for one in sample(3, "test") for word in one.text.lower().split()})
    words = [word for word in words if word.isalpha() and not nlp.vocab[word].is_stop][:200]
    spacy_icd.teach(nlp, [record(f"It is {word}.", **{word: None}) for word in words])
    found = [max(doc.cats, key=doc.cats.get) for doc in nlp.pipe(f"A {word}." for word in words)]
    assert len(words) == 200 and found == words
