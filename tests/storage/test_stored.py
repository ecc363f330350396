"""What earlier releases saved must keep opening. The fixtures are never regenerated."""

import shutil

import pytest
import spacy
from helpers import ROOT, events, icd, read_lines, record, results, same, sample, store

import spacy_icd
from spacy_icd import pipelines

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("release-*")), ids=lambda path: path.name)
def test_a_pipeline_of_each_release_opens_predicts_and_learns(folder, tmp_path):
    nlp = spacy.load(folder / "pipeline")
    expected = read_lines(folder / "expected.jsonl")
    assert any(one["events"] for one in expected)
    found = pipelines.predict(nlp, spacy_icd.read(folder / "expected.jsonl"))
    for old, new in zip(expected, found, strict=True):
        assert new["events"] == [
            one | {"score": pytest.approx(one["score"], abs=0.01)} for one in old["events"]
        ]
        assert new.get("cats", {}) == pytest.approx(old.get("cats", {}), abs=0.01)

    nlp.to_disk(tmp_path / "again")
    texts = [one["text"] for one in expected]
    assert results(spacy.load(tmp_path / "again").pipe(texts)) == same(results(nlp.pipe(texts)))

    text = "The company said workers will go."
    spacy_icd.teach(nlp, [record(text, Statement="said") | {"checked_types": ["Layoff"]}])
    nlp.to_disk(tmp_path / "taught")
    assert ("said", "Statement") in events(spacy.load(tmp_path / "taught")(text))


def test_a_workspace_of_format_1_opens_whole(tmp_path):
    workspace = shutil.copytree(FIXTURES / "workspace-1", tmp_path / "workspace")
    shutil.copytree(FIXTURES / "release-0.2.0" / "pipeline", workspace / "base")
    icd(
        "review", workspace, "--export", tmp_path / "a.jsonl", "--export-pipeline", tmp_path / "out"
    )
    (review,) = spacy_icd.read(tmp_path / "a.jsonl")
    assert (review["id"], review.triggers) == (7, [(12, 16, "Statement")])
    assert ("said", "Statement") in events(spacy.load(tmp_path / "out")(review.text))


def test_an_example_of_format_1_can_still_be_forgotten():
    nlp = spacy.load(FIXTURES / "release-0.2.0" / "pipeline")
    lawsuits = [one for one in sample(3) if "Lawsuit" in one.types]
    assert "Lawsuit" in dict(map(reversed, events(nlp(lawsuits[0].text))))
    report = spacy_icd.forget(nlp, lawsuits)
    assert "Lawsuit" not in dict(map(reversed, events(nlp(lawsuits[0].text))))
    assert not any("Lawsuit" in one.types for one in store(nlp).excerpts)
    assert "remove one with relabel" in report.notes[0]


@pytest.mark.parametrize("file", ["tokenizer.json", "model.safetensors"])
def test_an_encoder_with_a_missing_or_zeroed_file_is_refused(nlp, tmp_path, file):
    nlp.to_disk(tmp_path)
    path = tmp_path / "icd_encoder" / file
    content = path.read_bytes()
    path.unlink()
    if file.endswith("safetensors"):
        path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    with pytest.raises(ValueError, match="damaged or incomplete"):
        spacy.load(tmp_path)
