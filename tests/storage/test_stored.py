"""What earlier releases saved must keep opening. The fixtures are never regenerated."""

import shutil

import pytest
import spacy
from helpers import ROOT, events, icd, read_lines, record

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

    text = "The company said workers will go."
    spacy_icd.teach(nlp, [record(text, Statement="said") | {"checked_types": ["Layoff"]}])
    nlp.to_disk(tmp_path)
    assert ("said", "Statement") in events(spacy.load(tmp_path)(text))


def test_a_workspace_of_format_1_opens_whole(tmp_path):
    workspace = shutil.copytree(FIXTURES / "workspace-1", tmp_path / "workspace")
    shutil.copytree(FIXTURES / "release-0.2.0" / "pipeline", workspace / "base")
    icd(
        "review", workspace, "--export", tmp_path / "a.jsonl", "--export-pipeline", tmp_path / "out"
    )
    (review,) = spacy_icd.read(tmp_path / "a.jsonl")
    assert (review["id"], review.triggers) == (7, [(12, 16, "Statement")])
    assert ("said", "Statement") in events(spacy.load(tmp_path / "out")(review.text))
