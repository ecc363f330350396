import html
import json
import random
import re
import shlex

import numpy as np
import pytest
import spacy
import torch
from helpers import icd, icd_error, read_lines, record, run_project, sample, write_lines
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.preprocessing import normalize

import spacy_icd
from spacy_icd.discovery import clustering
from spacy_icd.novelty.autoencoder import constraint_loss, whitening

BOTH = ["novelty_detector", "trigger_recommender"]
NAMES = ["bank", "firm", "group", "company", "maker", "chain", "airline", "retailer", "insurer"]
# The tiny encoder can't tell a new event from none, so tests of that use a real one.
EVERYTHING = {"everything": True}


def heap(*words):
    return [f"The {name} {word} {word} {word}." for word in words for name in NAMES]


@pytest.fixture
def nlp(blank):
    nlp = blank(components=BOTH)
    spacy_icd.teach(nlp, sample(1))
    return nlp


def test_each_sentence_has_a_verdict_and_the_doc_the_highest(nlp):
    nlp.add_pipe("sentencizer", first=True)
    doc = nlp(f"{sample(1)[0].text} " + "... " * 3 + "The weather was mild. " * 12)
    first, *_, last = (sentence._.novelty for sentence in doc.sents)
    assert (first.verdict, {first.label}) == ("known", sample(1)[0].types)
    assert last.verdict != "known" and last.label is None
    assert doc._.novelty.score == max(sentence._.novelty.score for sentence in doc.sents)
    assert nlp("")._.novelty.verdict == "no_event"


@pytest.mark.parametrize("components", [BOTH, BOTH[:1]])
def test_a_type_just_taught_is_no_longer_novel(blank, components):
    nlp = blank(components=components)
    spacy_icd.teach(nlp, sample(1))
    texts = [f"{name} workers sued" for name in NAMES]
    before = [doc._.novelty for doc in nlp.pipe(texts)]
    spacy_icd.teach(nlp, [record(text, Lawsuit="sued") for text in texts[:5]])
    after = [doc._.novelty for doc in nlp.pipe(texts)]
    assert {one[1:] for one in after} == {("known", "Lawsuit")}
    assert all(new.score < old.score for old, new in zip(before, after, strict=True))


def test_a_detector_added_later_knows_what_the_recommender_was_taught(blank):
    nlp = blank()
    spacy_icd.teach(nlp, sample(1))
    spacy_icd.add_to(nlp, components=["novelty_detector"])
    assert nlp.get_pipe("novelty_detector").fitted.labels == ["Acquisition", "Hire"]
    assert nlp("The bank hired an auditor.")._.novelty.label == "Hire"


def test_the_papers_scorer_needs_only_types_and_is_saved(blank, tmp_path):
    nlp = blank(components=BOTH[:1], method={"@misc": "spacy_icd.reconstruction_novelty.v1"})
    rng = random.Random(0)

    def texts(word, n):
        return [f"{' '.join(rng.sample(NAMES, 2))} {word} {word} {word}" for _ in range(n)]

    examples = [
        record(text, **{word: None}) for word in ("hired", "sued") for text in texts(word, 40)
    ]
    spacy_icd.teach(nlp, examples)
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    known, new = ([d._.novelty for d in loaded.pipe(texts(w, 20))] for w in ("sued", "recalled"))
    assert roc_auc_score([0] * 20 + [1] * 20, [one.score for one in (*known, *new)]) > 0.8
    assert {one.label for one in known} - {None} == {"sued"}
    # A text is judged whole, as it was fitted, however its words fall into sentences.
    (first,), (second,) = texts("sued", 1), texts("hired", 1)
    doc = loaded(f"{first}. {second}.")
    assert len(scores := doc.spans["icd_novelty"].attrs["scores"]) == 2
    assert scores[0] == pytest.approx(scores[1], abs=1e-4) and loaded("...")._.novelty.score == 0


def test_whitening_shrinks_what_varies_within_a_type_and_not_what_parts_them():
    types = torch.arange(2).repeat(50)
    vectors = 0.01 * torch.randn(100, 64, generator=torch.Generator().manual_seed(0))
    vectors[:, 0] += types
    vectors[:, 1] += torch.linspace(-1, 1, 100)
    directions = whitening(vectors, types)
    kept = (torch.eye(64) - directions.T @ directions).diagonal()
    assert kept[0] > 0.9 and kept[1] < 0.2


def test_the_constraints_join_a_type_and_part_the_others():
    types = torch.tensor([0, 0, 1])
    assert constraint_loss(torch.tensor([[0.0], [0.0], [2.0]]), types) == 0
    assert constraint_loss(torch.tensor([[0.0], [2.0], [4.0]]), types) > 0
    assert constraint_loss(torch.zeros(3, 1), types) > 0


@pytest.mark.parametrize("method", list(clustering.METHODS))
def test_each_method_finds_the_number_of_clusters(method):
    rng, gold = np.random.RandomState(0), np.repeat(np.arange(6), [15, 20, 30, 30, 45, 60])
    vectors = normalize(np.eye(64)[gold] + 0.08 * rng.randn(len(gold), 64))
    assert adjusted_rand_score(gold, clustering.cluster(vectors, method, 5)) > 0.9
    assert set(clustering.cluster(vectors[gold == 5], method, 5)) - {-1} == {0}


def test_texts_like_no_others_stay_out_of_every_cluster():
    rng, gold = np.random.RandomState(0), np.repeat(np.arange(3), 20)
    vectors = np.concatenate([np.eye(256)[gold] + 0.04 * rng.randn(60, 256), rng.randn(60, 256)])
    groups = clustering.cluster(normalize(vectors), "linkage", 5)
    assert adjusted_rand_score(gold, groups[:60]) == 1 and set(groups[60:]) == {-1}
    assert set(clustering.cluster(normalize(vectors[:60]), "linkage", 5, size=2)) - {-1} == {0, 1}


@pytest.mark.filterwarnings("error")
@settings(max_examples=25)
@given(st.integers(5, 30), st.integers(1, 4), st.sampled_from(list(clustering.METHODS)))
def test_no_small_heap_breaks_the_clustering(size, distinct, method):
    vectors = normalize(np.random.RandomState(size).randn(distinct, 8))[np.arange(size) % distinct]
    groups = clustering.cluster(vectors, method, 5)
    assert len(groups) == size and (np.bincount(groups[groups >= 0]) >= 5).all()


@pytest.mark.parametrize(
    "texts", [[], heap("sued")[:1], heap("sued")[:4], ["It sued.", "IT  SUED."] * 15]
)
def test_too_few_texts_give_a_clear_answer(nlp, texts):
    found = spacy_icd.discover(nlp, texts, **EVERYTHING)
    assert found == [] and "Too few novel texts" in str(found)
    assert len(found.strays) == len({" ".join(text.lower().split()) for text in texts})


def test_a_clusters_records_go_straight_into_teach(blank):
    nlp = blank()
    found = spacy_icd.discover(nlp, heap("sued", "recalled"))
    assert sorted(one.triggers[0] for one in found) == ["recalled", "sued"]
    (sued,) = (one for one in found if "sued" in one.keywords)
    assert sorted(sued.texts) == sorted(heap("sued")) and 0.8 < sued.cohesion <= 1
    assert spacy_icd.teach(nlp, sued.records("Lawsuit")).added == ["Lawsuit"]
    assert spacy_icd.discover(nlp, heap("sued")) == []


def test_bad_options_are_refused(nlp):
    with pytest.raises(ValueError, match="gmm, kmeans"):
        spacy_icd.discover(nlp, [], method="spectral")
    with pytest.raises(ValueError, match="list of texts"):
        spacy_icd.discover(nlp, "One text.")


def test_the_command_writes_its_folder_and_takes_deferred_texts_up_again(encoder, tmp_path):
    pipeline, output = tmp_path / "pipeline", tmp_path / "it's found"
    texts = [f"{text} <i>" for text in heap("sued", "recalled")]
    source = write_lines(tmp_path / "in.jsonl", [{"text": text} for text in texts])
    spacy_icd.blank("en", encoder).to_disk(pipeline)
    assert "18 novel" in icd("discover", pipeline, source, "--output", output)
    clusters = json.loads((output / "clusters.json").read_bytes())
    assert [len(spacy_icd.read(output / one["file"])) for one in clusters] == [9, 9]
    page = (output / "report.html").read_text("utf-8")
    assert page.count("<circle") == 18 and "<mark>sued</mark>" in page
    assert page.count("<mark>") == 18
    assert "<i>" not in page and "http" not in page

    edited = output / "cluster-2.jsonl"
    edited.write_text(edited.read_text("utf-8").replace('"type": "', '"type": "My '), "utf-8")
    assert "cluster-2.jsonl was changed" in icd_error(
        "discover", pipeline, source, "--output", output
    )
    edited.unlink()
    for command in re.findall("<pre>(.*)</pre>", page)[:2]:
        icd(*shlex.split(html.unescape(command))[2:])
    taught = read_lines(output / "cluster-1.jsonl")[0]["text"]
    write_lines(output / "deferred.jsonl", [{"text": taught, "id": 7}])
    write_lines(source, [{"text": "Other."}])
    icd("discover", pipeline, source, "--output", output, "--overwrite")
    assert "also the input" in icd_error("discover", pipeline, output / "known.jsonl", "-o", output)
    (known,) = read_lines(output / "known.jsonl")
    assert (known["id"], known["events"]) == (7, [{"type": "YourName"}])
    assert not list(output.glob("cluster-*"))
    (output / "notes.txt").write_text("mine")
    assert "notes.txt was added" in icd_error("discover", pipeline, source, "--output", output)


def test_the_workflow_runs_on_the_sample(trained, tmp_path):
    output = run_project("discover", pipeline=trained / "model-final", output=tmp_path)
    assert "Round" not in output
    assert "60 distinct texts" in output and read_lines(tmp_path / "discovery" / "known.jsonl")
