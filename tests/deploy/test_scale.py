"""Faster pipelines, and corpora of any size."""

import os
import re
import signal
import sys
from types import SimpleNamespace

import processes
import pytest
import spacy
from helpers import (
    SAMPLE,
    behaviour,
    events,
    f1,
    icd,
    icd_error,
    read_lines,
    record,
    results,
    same,
    sample,
    sample_path,
    store,
    write_lines,
)

import spacy_icd
from spacy_icd import pipelines
from spacy_icd.deploy.optimizing import Search, Trial, Variant, best_of
from spacy_icd.encoder import precision
from spacy_icd.pipelines import extras, predicting, streaming

TEXTS = [one.text for one in sample(3, "test")]


@pytest.fixture
def final(trained):
    return trained / "model-final"


@pytest.mark.usefixtures("steady_clock")
def test_optimize_prints_the_trade_off_and_saves_an_ordinary_pipeline(final, tmp_path):
    output = icd("optimize", final, sample_path(3, "test"), "-o", tmp_path, "--max-drop", "5")
    assert "float32         2" in output and "int8            2" in output and "  1  " in output
    (layers,) = re.findall(r"Saved int8 with (\d) layers", output)
    assert f"{5 / int(layers):.1f} times as fast" in output
    assert f1(spacy.load(tmp_path), sample(3, "test")) > 60


def test_fewer_layers_keep_what_was_taught_and_learn_nothing_from_the_data(final):
    nlp = spacy.load(final)
    lighter = Search(nlp, sample(1, "test"), "data").build(Variant("float32", 1, True))
    assert store(lighter).examples.keys() == store(nlp).examples.keys()
    assert f1(lighter, sample(3)) > 90


@pytest.mark.usefixtures("steady_clock")
def test_a_pipeline_without_its_examples_keeps_its_layers(final, tmp_path):
    spacy.load(final).to_disk(tmp_path / "bare", exclude=["examples"])
    output = icd(
        "optimize", tmp_path / "bare", SAMPLE / "en", "-o", tmp_path / "out", "--max-drop", "50"
    )
    assert "keep its layers" in output and "Saved int8 with 2 layers" in output


def test_no_variant_is_timed_on_a_cache(nlp, tmp_path):
    nlp.get_pipe("icd_encoder").cache.file = tmp_path / "cache.sqlite"
    first = next(Search(nlp, sample(2, "test"), "data").trials(1))
    assert first.texts_a_second > 0 and not (tmp_path / "cache.sqlite").exists()


def test_the_fastest_trial_within_the_drop_wins():
    f1s = {"as it is": (80, 70), "fair": (79.2, 70), "poor": (78.9, 71), "unfair": (81, 67.5)}
    trials = [Trial(name, *f1s[name], speed) for speed, name in enumerate(f1s)]
    assert [best_of(trials, drop).variant for drop in (0, 1, 2, 3)] == list(f1s)


@pytest.mark.parametrize("variant", [Variant("int8", 2, False), Variant("int8", 1, True)])
def test_a_lighter_pipeline_saves_small_runs_anywhere_and_learns(
    final, tmp_path, monkeypatch, variant
):
    original = spacy.load(final)
    nlp = Search(original, sample(3, "test"), "data").build(variant)
    assert behaviour(original) == behaviour(spacy.load(final))
    nlp.to_disk(tmp_path)
    sizes = [
        sum(f.stat().st_size for f in one.glob("icd_encoder/*.safetensors"))
        for one in (tmp_path, final)
    ]
    assert sizes[0] < 0.3 * sizes[1]

    loaded, expected = spacy.load(tmp_path), behaviour(nlp)
    assert results(map(loaded, TEXTS)) == same(expected, 0.02)
    assert results(loaded.pipe(TEXTS, n_process=2, batch_size=8)) == same(expected, 0.02)
    spacy_icd.teach(loaded, [record("It fired Lee.", Dismiss="fired")])
    assert ("fired", "Dismiss") in events(loaded("The bank fired Lee."))
    # Another kind of processor has no integer kernels.
    monkeypatch.setattr(precision.torch.cpu, "get_capabilities", lambda: {"architecture": "arm64"})
    elsewhere = spacy.load(tmp_path)
    assert elsewhere.get_pipe("icd_encoder").network.layers.twins is None
    assert f1(elsewhere, sample(3, "test")) == pytest.approx(f1(nlp, sample(3, "test")), abs=2)


def until_killed(command):
    streaming.BATCH_CHARACTERS, run = 500, predicting._results

    def results(nlp, records):
        if records[0]["id"] > 20:
            os.kill(os.getpid(), signal.SIGKILL)
        return run(nlp, records)

    predicting._results = results
    icd(*command)


def test_predict_goes_on_after_a_kill_with_no_line_lost_or_doubled(final, tmp_path, monkeypatch):
    source = write_lines(tmp_path / "in.jsonl", [{"text": t, "id": i} for i, t in enumerate(TEXTS)])
    command = ["predict", final, source, "--output", tmp_path / "out" / "events.jsonl"]
    monkeypatch.setattr(streaming, "BATCH_CHARACTERS", 500)

    def kill():
        process = processes.context.Process(target=until_killed, args=[command])
        process.start()
        process.join()
        with (tmp_path / "out" / ".events.jsonl.partial").open("a") as file:
            file.write('{"text": "cut off')

    kill()
    assert not command[-1].exists() and "Going on after" in icd(*command)
    assert [line["id"] for line in read_lines(command[-1])] == list(range(len(TEXTS)))
    assert {one.name for one in (tmp_path / "out").iterdir()} == {
        "events.jsonl",
        ".events.jsonl.written",
    }
    kill()
    assert "Going on" not in icd(*command, "--min-score", "0.9")


def predict_on_ray(pipeline, mark):
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", OMP_NUM_THREADS="1")
    streaming.BATCH_CHARACTERS = 500
    nlp, records, run = spacy.load(pipeline), sample(3, "test"), predicting._results

    def dying_once(nlp, batch):
        if batch[0].text != records[0].text and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return run(nlp, batch)

    here = list(pipelines.predict(nlp, records))
    return here, [found for _, found in streaming.run_batches(nlp, dying_once, records, "local")]


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="Ray has no build for this Python")
def test_ray_gives_the_same_output_though_a_worker_is_killed(final, tmp_path):
    with processes.pool() as pool:
        here, there = pool.submit(predict_on_ray, final, tmp_path / "killed").result()
    assert there == here and len(here) == len(TEXTS) and (tmp_path / "killed").exists()
    assert {"status", "incident", "arguments"} < there[0]["events"][0].keys()


def test_asking_for_ray_where_it_has_no_build_says_what_is_needed(final, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setattr(extras, "sys", SimpleNamespace(version_info=(3, 15, 1)))
    command = ["predict", final, sample_path(2), "-o", tmp_path / "a.jsonl", "--ray", "local"]
    assert "on Python 3.14" in icd_error(*command)
