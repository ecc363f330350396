"""Rounds with enough data train an adapter. Here a word far away decides what is an event."""

import random

import pytest
import spacy
from helpers import CONFIG, events, f1, icd, recommender, record, results, same, write_lines

import spacy_icd
from spacy_icd.data.records import parse_records
from spacy_icd.triggers.adapting import training

FILLERS = ["the", "bank", "a", "chief", "of", "its", "staff", "in", "an", "auditor", "and", "with"]
VERBS = {"Hire": ["hired", "recruited"], "Layoff": ["dismissed", "fired"]}
SHORT = ["--training.max_steps", "80"]
NO_DISTILLATION = ["--initialize.after_init.*.distil.prediction_weight", "0"]


def corpus(name, seed, size=200, cue="workers"):
    """The verb is an event only in a sentence that opens with the cue."""
    rng, records = random.Random(seed), []
    for _ in range(size):
        is_event, (verb,) = rng.random() < 0.6, rng.choices(VERBS[name], [7, 1])
        words = [cue if is_event else "company", *rng.sample(FILLERS, 5), verb, rng.choice(FILLERS)]
        own = record(" ".join(words) + ".", **{name: verb} if is_event else {})
        records.append(own | {"checked_types": [name]})
    return parse_records(records)


def first_round(encoder):
    options = ["--encoder", encoder, "--components", "trigger_recommender"]
    return [*options, "--components.trigger_recommender.adapt_from", "100"]


def run_round(folder, records, *options):
    write_lines(folder / "data" / "round-1.train.jsonl", records)
    output = folder / "out"
    said = icd("rounds", CONFIG, folder / "data", "-o", output, "--lang", "en", *SHORT, *options)
    return spacy.load(output / "model-final"), said


@pytest.fixture(scope="module")
def first(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapted")
    nlp, said = run_round(folder, corpus("Hire", 0), *first_round(encoder))
    assert "which was kept" in said
    return nlp.path


@pytest.fixture
def adapted(first):
    return spacy.load(first)


TEST = corpus("Hire", 1, 60)
EVENT = next(own for own in TEST if own.triggers and "hired" in own.text)
NO_EVENT = next(own for own in TEST if not own.triggers)


def test_a_round_learns_what_teaching_cannot(adapted, blank):
    spacy_icd.teach(taught := blank(), corpus("Hire", 0))
    assert f1(adapted, TEST) > 97 and f1(taught, TEST) < 90


def test_a_result_depends_on_neither_the_batch_nor_line_breaks(adapted):
    texts = [own.text for own in TEST[:12]]
    assert results(adapted.pipe(texts)) == same(results(map(adapted, texts)))
    wrapped, plain = adapted(EVENT.text.replace(" ", "\n")), adapted(EVENT.text)
    assert wrapped._.events[0].score == pytest.approx(plain._.events[0].score, abs=0.01)
    assert [events(doc) for doc in adapted.pipe(["", " ", "<p>"])] == [[], [], []]


def test_corrections_hold_against_the_adapter_and_can_be_taken_back(adapted, tmp_path):
    text, event = EVENT.text.replace("hired", "recruited"), {"type": "Hire", "trigger": "recruited"}
    spacy_icd.teach(adapted, [{"text": text, "rejected": [event]}])
    adapted.to_disk(tmp_path)
    assert events(adapted(text)) == events(spacy.load(tmp_path)(text)) == []
    assert events(adapted(EVENT.text)) == [("hired", "Hire")]
    spacy_icd.forget(adapted, [{"text": text}])
    assert events(adapted(text)) == [("recruited", "Hire")]
    missed = record("company the bank appointed a chief.", Hire="appointed")
    spacy_icd.teach(adapted, [missed])
    assert events(adapted(missed["text"])) == [("appointed", "Hire")]


def test_new_and_renamed_types_leave_the_adapted_ones_alone(adapted):
    spacy_icd.teach(adapted, [record("It fined Lee.", Fine="fined")])
    assert events(adapted("The bank fined Kim.")) == [("fined", "Fine")] and f1(adapted, TEST) > 97
    spacy_icd.relabel(adapted, {"Hire": "Staffing"})
    assert events(adapted(EVENT.text)) == [("hired", "Staffing")]
    assert events(adapted(NO_EVENT.text)) == []
    spacy_icd.relabel(adapted, {"Staffing": None})
    assert events(adapted(EVENT.text)) == [] and not recommender(adapted).model.adapter


def test_optimize_on_the_training_data_keeps_the_adapter(first, steady_clock, tmp_path):
    data = write_lines(tmp_path / "data.jsonl", corpus("Hire", 0)[:30])
    icd("optimize", first, data, "-o", tmp_path / "fast", "--max-drop", "100")
    assert f1(spacy.load(tmp_path / "fast"), TEST) > 97


def test_replay_keeps_the_old_type(first, tmp_path):
    later = corpus("Layoff", 2, cue="rival")
    kept, _ = run_round(tmp_path, later, "--base", first, *NO_DISTILLATION)
    assert min(f1(kept, TEST), f1(kept, corpus("Layoff", 3, 60, "rival"))) > 97


def test_distillation_keeps_the_old_type_of_a_base_without_examples(adapted, tmp_path):
    adapted.to_disk(tmp_path / "base", exclude=["examples"])
    # Its texts hold the old type's events, unmarked.
    later = [
        own.changed(text=f"{own.text} {old.text}")
        for own, old in zip(corpus("Layoff", 2, cue="rival"), corpus("Hire", 4), strict=True)
    ]
    kept, _ = run_round(tmp_path / "a", later, "--base", tmp_path / "base")
    lost, _ = run_round(tmp_path / "b", later, "--base", tmp_path / "base", *NO_DISTILLATION)
    assert f1(kept, TEST) > 97 and f1(lost, TEST) < 80


def test_an_adapter_that_gains_nothing_is_dropped(encoder, tmp_path):
    plain = [own for own in corpus("Hire", 0) if own.triggers]
    nlp, said = run_round(tmp_path, plain, *first_round(encoder), "--training.max_steps", "3")
    assert "which was dropped" in said and not recommender(nlp).model.adapter
    assert events(nlp(EVENT.text)) == [("hired", "Hire")]


def test_a_stopped_round_goes_on_from_its_checkpoint(encoder, adapted, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_CHECKPOINT_STEPS", 20)
    steps, clip = [], training.clip_grad_norm_

    def counted(*arguments):
        steps.append(clip(*arguments))
        if len(steps) == 63:
            raise OSError("stopped")

    monkeypatch.setattr(training, "clip_grad_norm_", counted)
    with pytest.raises(AssertionError, match="stopped"):
        run_round(tmp_path, corpus("Hire", 0), *first_round(encoder))
    resumed, _ = run_round(tmp_path, corpus("Hire", 0), *first_round(encoder))
    assert len(steps) == 63 + 21
    texts = [own.text for own in TEST]
    assert results(resumed.pipe(texts)) == same(results(adapted.pipe(texts)))
