import json
import shutil
from concurrent.futures.process import BrokenProcessPool

import processes
import pytest
import spacy
import torch
from filelock import FileLock
from helpers import (
    CONFIG,
    ROOT,
    SAMPLE,
    behaviour,
    events,
    f1,
    icd,
    icd_error,
    recommender,
    record,
    replayed,
    same,
    sample,
    sample_path,
    sentence_f1,
    spacy_cli,
    store,
    unchecked,
    write_lines,
)
from spacy.util import load_config

import spacy_icd
from spacy_icd.data.records import Record
from spacy_icd.training.corpus import make_example

RECOMMENDER, ENCODER = "--components.trigger_recommender", "--components.icd_encoder"
HEADS_ONLY = [f"{RECOMMENDER}.exemplars_in_rounds", "false"]
QUICK = ["--training.max_epochs", "1"]


@pytest.fixture
def data(tmp_path):
    """A folder with the first two rounds, and no dev or test files."""
    for number in (1, 2):
        write_lines(tmp_path / "data" / sample_path(number).name, sample(number))
    return tmp_path / "data"


@pytest.fixture
def command(encoder, tmp_path):
    def make(data, *options, lang="en", config=CONFIG, output=tmp_path / "out"):
        source = [] if "--base" in options else ["--encoder", encoder]
        if "--components" not in options:
            source += ["--components", "trigger_recommender"]
        return ["rounds", config, data, "--output", output, "--lang", lang, *source, *options]

    return make


@pytest.fixture
def train(command, tmp_path):
    def run(*options, **keywords):
        icd(*command(*options, **keywords))
        return spacy.load(keywords.get("output", tmp_path / "out") / "model-final")

    return run


def test_the_workflow_trains_every_round_and_reports(trained):
    rounds = json.loads((trained / "report.json").read_bytes())
    assert [len(one["types"]) for one in rounds] == [2, 4, 6]
    assert rounds[2]["types"]["Hire"]["age"] == "old"
    assert rounds[2]["types"]["Lawsuit"]["age"] == "new"
    assert rounds[2]["sentences"]["old"]["f1"] > 60 and rounds[2]["sentences"]["new"]["f1"] > 50
    assert rounds[2]["old"]["f1"] > 60 and rounds[2]["new"]["f1"] > 50
    assert f"| {rounds[2]['all']['f1']:.1f} |" in (trained / "report.md").read_text("utf-8")
    assert (trained / "report.png").read_bytes().startswith(b"\x89PNG")
    nlp = spacy.load(trained / "model-final")
    assert nlp.config["system"]["seed"] == 3
    assert f1(nlp, sample(3, "test")) == rounds[2]["all"]["f1"]
    assert len(store(nlp).examples) == sum(len(sample(number)) for number in (1, 2, 3))
    assert len(replayed(nlp)) <= 2 * 6
    assert {name for one in replayed(nlp) for name in one.types} == set(recommender(nlp).labels)


def test_only_what_changed_is_trained_again(command, data, tmp_path):
    def skipped(*options):
        return icd(*command(data, *QUICK, *options)).count("Skipping")

    assert (skipped(), skipped()) == (0, 2)
    shutil.copy(sample_path(3), data)
    assert skipped() == 2
    shutil.copy(sample_path(3, "test"), data)
    assert skipped() == 3 and "| 3 | test |" in (tmp_path / "out" / "report.md").read_text()
    write_lines(data / "round-2.train.jsonl", sample(2)[1:])
    assert skipped() == 1
    assert skipped("--system.seed", "1") == 0
    (data / "round-3.train.jsonl").unlink()
    (data / "round-3.test.jsonl").unlink()
    assert skipped("--system.seed", "1") == 2
    assert len(recommender(spacy.load(tmp_path / "out" / "model-final")).labels) == 4


def test_a_killed_run_resumes_to_the_same_pipeline(command, trained, tmp_path):
    arguments = list(map(str, command(SAMPLE / "en", "--system.seed", "3", "--components", "")))
    with processes.pool() as pool, pytest.raises(BrokenProcessPool):
        pool.submit(processes.kill_on, "Round 2", "icd", *arguments).result()
    assert icd(*arguments).count("Skipping") == 1
    resumed, whole = (spacy.load(one / "model-final") for one in (tmp_path / "out", trained))
    assert behaviour(resumed) == same(behaviour(whole), 0.02)


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("round-2.train.jsonl", [record("a"), record("a", B="c")], "round-2.train.jsonl:2: "),
        ("round-2.test.jsonl", [{"text": "a"}], 'no record has "events"'),
        ("round-1.train.jsonl", [record("a")], "no record has a trigger"),
        ("round-2.train.jsonl", [], "there are no records"),
        ("round-4.train.jsonl", sample(3), "round-3.train.jsonl is missing"),
        ("round-3.trian.jsonl", sample(3), "fits no round"),
        ("Round-02.TRAIN.json", sample(3), "the same part"),
    ],
)
def test_bad_data_stops_before_training(command, data, tmp_path, name, lines, message):
    write_lines(data / name, lines)
    assert message in icd_error(*command(data))
    assert not (tmp_path / "out").exists()


def test_spacy_train_names_a_missing_file(encoder, tmp_path):
    options = [f"{ENCODER}.model.name", encoder, "--paths.train", tmp_path / "absent.jsonl"]
    with pytest.raises(ValueError, match=r"absent\.jsonl: there is no such file"):
        spacy_cli("train", CONFIG, *options)


def test_other_work_in_the_output_is_not_overwritten(command, data, tmp_path):
    icd(*command(data, *QUICK))
    with FileLock(tmp_path / "out" / ".model-final.lock"):
        assert "another run" in icd_error(*command(data, *QUICK))
    (tmp_path / "out" / "report.md").write_text("Mine.")
    assert "report.md was changed" in icd_error(*command(data, *QUICK))
    for name in ("round-2/model", "model-final"):
        icd("teach", tmp_path / "out" / name, sample_path(3), "--output", tmp_path / "out" / name)
        assert f"{name} exists, and would be lost" in icd_error(*command(data, *QUICK))
    assert icd(*command(data, *QUICK, "--overwrite")).count("Skipping") == 1
    assert icd(*command(data, *QUICK)).count("Skipping") == 2


def test_plain_spacy_train_grows_a_sourced_pipeline(encoder, tmp_path):
    def spacy_train(config, number, *options):
        paths = ["--paths.train", sample_path(number), "--paths.dev", sample_path(number, "dev")]
        output = tmp_path / str(number)
        assert spacy_cli("train", config, "--output", output, *paths, *options)[0] == 0
        return output / "model-last"

    first = spacy_train(CONFIG, 1, f"{ENCODER}.model.name", encoder)
    config = load_config(CONFIG)
    config["components"] = {name: {"source": str(first)} for name in config["components"]}
    config.to_disk(tmp_path / "next.cfg", interpolate=False)
    nlp = spacy.load(spacy_train(tmp_path / "next.cfg", 2))
    assert recommender(nlp).labels == ("Hire", "Acquisition", "Layoff", "Recall")
    assert min(f1(nlp, sample(1)), f1(nlp, sample(2))) > 90
    assert min(sentence_f1(nlp, sample(1)), sentence_f1(nlp, sample(2))) > 70
    assert {name for one in replayed(nlp) for name in one.types} >= {"Hire", "Recall"}
    assert not {"auditor", "workers"}.intersection(spacy.load(nlp.path).vocab.strings)


def test_replay_and_distillation_keep_the_heads_from_forgetting(train, data, tmp_path):
    distil = "--initialize.after_init.*.distil"
    plain = [f"{RECOMMENDER}.memory_size", "0"]
    plain += [f"{distil}.feature_weight", "0", f"{distil}.prediction_weight", "0"]
    kept = train(data, *HEADS_ONLY)
    tuned = train(data, *HEADS_ONLY, *plain, output=tmp_path / "tuned")
    assert min(f1(kept, sample(2)), f1(tuned, sample(2))) > 85
    assert f1(kept, sample(1)) > f1(tuned, sample(1)) + 20


def test_the_heads_respect_checked_types(train, data):
    texts = [f"It hired {n} staff and sued a rival." for n in range(30)]
    write_lines(data / "round-2.train.jsonl", [record(text, Lawsuit="sued") for text in texts])
    assert events(train(data, *HEADS_ONLY)(texts[0])) == [("hired", "Hire"), ("sued", "Lawsuit")]


def test_a_pipeline_of_heads_alone_can_be_taught_and_corrected(train, data):
    nlp = train(data, *HEADS_ONLY)
    before, taught = f1(nlp, sample(2)), sample(2)[0]
    spacy_icd.teach(nlp, unchecked(sample(3)))
    assert f1(nlp, only(sample(3), "Lawsuit")) > 90 and f1(nlp, sample(2)) == before
    event = taught["events"][0]
    assert (event["trigger"], event["type"]) in events(nlp(taught.text))
    spacy_icd.teach(nlp, [{"text": taught.text, "rejected": [event]}])
    assert (event["trigger"], event["type"]) not in events(nlp(taught.text))


def only(records, name):
    return [one.changed(checked_types=[name]) for one in records if one.types == {name}]


@pytest.mark.parametrize("memory_size", [2, 0])
def test_a_round_keeps_what_was_taught(train, blank, tmp_path, memory_size):
    nlp = blank(memory_size=memory_size)
    nlp.add_pipe("sentencizer", first=True)
    nlp.meta |= {"name": "news", "license": "CC BY 4.0"}
    spacy_icd.teach(nlp, sample(1))
    nlp.to_disk(tmp_path / "taught")
    write_lines(tmp_path / "data" / "round-1.train.jsonl", unchecked(sample(2)))
    after = train(tmp_path / "data", "--base", tmp_path / "taught")
    assert after.pipe_names == nlp.pipe_names and len(recommender(after).labels) == 4
    assert (after.meta["name"], after.meta["license"]) == ("news", "CC BY 4.0")
    assert len(after.meta["labels"]["trigger_recommender"]) == 4
    assert f1(after, sample(1, "test")) >= f1(nlp, sample(1, "test")) - 2


def weights(output, number):
    nlp = spacy.load(output / f"round-{number}" / "model")
    return nlp.get_pipe("icd_encoder").model.transformer.state_dict()


def changed_layers(one, other):
    # The checkpoint has no pooler, so each load draws another.
    changed = [n for n in one if "pooler" not in n and not torch.equal(one[n], other[n])]
    return {name.split(".")[2] if "layer" in name else "embeddings" for name in changed}


def test_top_layers_train_in_the_first_round_only(train, blank, data, tmp_path):
    nlp = train(data, *QUICK, f"{ENCODER}.trainable_layers", "1")
    pretrained = blank().get_pipe("icd_encoder").model.transformer.state_dict()
    first, second = weights(tmp_path / "out", 1), weights(tmp_path / "out", 2)
    assert (changed_layers(pretrained, first), changed_layers(first, second)) == ({"1"}, set())
    assert min(f1(nlp, sample(1)), f1(nlp, sample(2))) > 90


def test_exemplars_are_refitted_when_the_encoder_trains_again(train, data, tmp_path):
    always = [f"{ENCODER}.trainable_layers", "9", f"{ENCODER}.train_every_round", "true"]
    nlp = train(data, *QUICK, *always, f"{ENCODER}.rate_scale", "1.0")
    first, second = weights(tmp_path / "out", 1), weights(tmp_path / "out", 2)
    assert changed_layers(first, second) == {"embeddings", "0", "1"}
    assert min(f1(nlp, sample(1)), f1(nlp, sample(2))) > 90


@pytest.fixture(scope="module")
def pkuseg_pipeline(tmp_path_factory):
    """A pkuseg model trained on the Chinese sample, as jieba segments it."""
    import rjieba
    import spacy_pkuseg

    tmp_path = tmp_path_factory.mktemp("pkuseg")
    corpus = tmp_path / "words.txt"
    lines = (" ".join(rjieba.cut(one.text)) for one in sample(1, lang="zh"))
    corpus.write_text("\n".join(lines), "utf-8")
    spacy_pkuseg.train(str(corpus), str(corpus), str(tmp_path / "pkuseg"), train_iter=5)
    nlp = spacy.blank("zh", config={"nlp": {"tokenizer": {"segmenter": "pkuseg"}}})
    nlp.tokenizer.initialize(pkuseg_model=str(tmp_path / "pkuseg"))
    nlp.to_disk(tmp_path / "segmenter")
    return tmp_path / "segmenter"


def test_the_papers_config_trains_with_pkuseg(command, train, pkuseg_pipeline, tmp_path):
    paper = {"lang": "zh", "config": ROOT / "configs" / "paper.cfg"}
    words = f"{RECOMMENDER}.words.pipeline"
    assert "spacy download" in icd_error(*command(SAMPLE / "zh", words, "absent", **paper))
    short = ["--training.max_steps", "70", "--training.optimizer.learn_rate.warmup_steps", "1"]
    for number in (1, 2):
        write_lines(tmp_path / "zh" / sample_path(number).name, sample(number + 1, lang="zh"))
    nlp = train(tmp_path / "zh", words, pkuseg_pipeline, *short, **paper)
    passage = nlp.make_doc(sample(1, lang="zh")[0].text)[:]
    found = [passage.text[word.start : word.end] for word in recommender(nlp).words(passage)]
    assert found == [token.text for token in spacy.load(pkuseg_pipeline)(passage.text)]
    assert len(found) < len(passage) and f1(nlp, sample(3, lang="zh")) > 60


def test_a_round_keeps_its_bases_tokenizer(train, encoder, pkuseg_pipeline, tmp_path):
    nlp = spacy_icd.add_to(spacy.load(pkuseg_pipeline), encoder)
    nlp.to_disk(tmp_path / "base")
    after = train(SAMPLE / "zh", "--base", tmp_path / "base", *QUICK, lang="zh")
    text = sample(1, lang="zh")[0].text
    assert [token.text for token in after(text)] == [token.text for token in nlp(text)]
    assert f1(after, sample(1, lang="zh")) > 80


def test_update_works_on_a_loaded_pipeline(trained):
    nlp = spacy.load(trained / "model-final")
    optimizer = nlp.resume_training()
    fired = Record.parse(record("Acme fired Lee.", Dismiss="fired"))
    losses = [nlp.update([make_example(nlp, fired)], sgd=optimizer) for _ in range(60)]
    assert losses[-1]["trigger_recommender"] < losses[0]["trigger_recommender"]
    assert nlp(fired.text).cats["Dismiss"] > 0.5 and sentence_f1(nlp, sample(1)) > 85
    assert ("fired", "Dismiss") in events(nlp(fired.text)) and f1(nlp, sample(1)) > 85


def test_forget_reaches_the_cache_and_the_saved_rounds(train, data, tmp_path):
    secret = record("Zorblatt hired an auditor.", Hire="hired")
    write_lines(data / "round-1.train.jsonl", [*sample(1), secret])
    train(data, *QUICK)
    output, final = tmp_path / "out", tmp_path / "out" / "model-final"

    def holders():
        return [
            one for one in output.rglob("*") if one.is_file() and b"Zorblatt" in one.read_bytes()
        ]

    assert len(holders()) == 3 and (output / "cache.sqlite").exists()
    said = icd(
        "teach", final, write_lines(tmp_path / "secret.jsonl", [secret]), "--forget", "-o", final
    )
    assert holders() == [] and not (output / "cache.sqlite").exists() and "round-1" in said
    shutil.rmtree(final)
    write_lines(data / "round-1.train.jsonl", sample(1))
    train(data, *QUICK)


def test_pipes_train_and_ship_under_any_names(train, encoder, data, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("icd_encoder", "vectors_of", config={"model": {"name": encoder}}).initialize()
    nlp.add_pipe("trigger_recommender", "triggers")
    spacy_icd.teach(nlp, sample(3))
    nlp.to_disk(tmp_path / "base")
    after = train(data, *QUICK, "--base", tmp_path / "base")
    assert "Layoff" in after.get_pipe("triggers").labels and f1(after, sample(2)) > 90
    assert "Built" in icd("package", after.path, "-o", tmp_path, "--name", "a", "--version", "1")


def test_a_round_on_a_base_without_examples_keeps_its_types(train, nlp, tmp_path):
    nlp.to_disk(tmp_path / "base", exclude=["examples"])
    write_lines(tmp_path / "later" / "round-1.train.jsonl", unchecked(sample(3)))
    after = train(tmp_path / "later", "--base", tmp_path / "base")
    assert (
        f1(after, sample(2, "test")) >= f1(nlp, sample(2, "test")) - 2 and f1(after, sample(3)) > 90
    )
