"""A wheel gives away trigger words and type names, and no other word of the examples."""

import shutil

import pytest
import spacy
import torch
from helpers import ROOT, behaviour, events, f1, icd, record, sample, spacy_cli, store
from lookup import files_of, found, vectors_in

import spacy_icd
from spacy_icd.components.names import COMPONENTS
from spacy_icd.data.records import parse_records
from spacy_icd.storage.checksums import digest
from spacy_icd.training.corpus import make_example

PLANTED = [
    record(
        "Patient Marlene Quorvath was diagnosed with leukemia in Denver after her divorce.",
        Diagnosis="diagnosed",
    ),
    record("Doctors in Toledo diagnosed Fitzgerald with diabetes.", Diagnosis="diagnosed"),
    record("Gonzalez got a diagnosis of epilepsy in Tucson.", Diagnosis="diagnosis"),
]
NAMES = ["Marlene", "Quorvath", "Denver", "Toledo", "Fitzgerald", "Gonzalez", "Tucson"]
WORDS = [*NAMES, "leukemia", "divorce", "diabetes", "epilepsy"]


def files_in(folder, hidden=False):
    files = (one for one in folder.rglob("*") if one.is_file())
    return {
        one.as_posix(): one.read_bytes() for one in files if hidden or not one.name.startswith(".")
    }


def test_no_planted_word_can_be_looked_up_in_any_component_on_the_real_encoder(tmp_path):
    nlp = spacy_icd.blank("en", components=COMPONENTS)
    encoder = nlp.get_pipe("icd_encoder")

    def revealed(hidden=False):
        # The heads are trained on Docs that spaCy made, whose words only a round takes out again.
        nlp.to_disk(tmp_path, exclude=["icd_encoder", *["vocab"] * is_trained])
        return found([*WORDS, "diagnosed"], files_in(tmp_path, hidden), encoder, k=3)

    is_trained = False
    spacy_icd.teach(nlp, PLANTED[:1])
    assert revealed() == {"diagnosed"}
    shutil.rmtree(tmp_path)
    is_trained, optimizer = True, nlp.resume_training()
    examples = [make_example(nlp, one) for one in parse_records(PLANTED)]
    for step in range(40):
        nlp.update(examples, sgd=optimizer, exclude=["event_classifier"] * (step > 2))
    assert revealed() == {"diagnosed"}
    assert revealed(hidden=True) >= set(WORDS)


@pytest.mark.parametrize("in_rounds", [True, False])
def test_plain_spacy_package_ships_no_text_string_or_hash(blank, tmp_path, in_rounds):
    nlp = blank(components=COMPONENTS, exemplars_in_rounds=in_rounds)
    spacy_icd.teach(nlp, PLANTED)
    nlp.to_disk(tmp_path / "pipeline")
    private = tmp_path / "pipeline" / "examples" / ".examples.safetensors"
    assert private.stat().st_mode & 0o777 == 0o600 and b"Quorvath" in private.read_bytes()
    assert spacy_cli("package", tmp_path / "pipeline", tmp_path, "--build", "wheel")[0] == 0
    (wheel,) = tmp_path.rglob("*.whl")
    everything = b"".join(
        data for name, data in files_of(wheel).items() if "icd_encoder/" not in name
    )
    hashes = [digest(one["text"]) for one in PLANTED] + [digest(word.lower()) for word in WORDS]
    secrets = [word.encode() for word in WORDS] + [str(one).encode() for one in hashes]
    secrets += [one.to_bytes(8, "little") for one in hashes]
    assert b"Diagnosis" in everything and not [one for one in secrets if one in everything]


def test_the_words_in_a_pipeline_of_format_1_are_not_in_its_wheel(tmp_path):
    folder = ROOT / "tests" / "fixtures" / "release-0.2.0" / "pipeline"
    nlp = spacy.load(folder)
    excerpt = store(nlp).excerpts[0]
    doc = nlp.make_doc(excerpt.text)
    marked = [any(a <= token.idx < b for a, b, _ in excerpt.triggers) for token in doc]
    is_word = torch.tensor([t.is_alpha and not mark for t, mark in zip(doc, marked, strict=True)])
    words = nlp.get_pipe("icd_encoder").encode([doc[:]])[is_word]

    def share_found(files):
        return ((vectors_in(files, words.shape[1]) @ words.T).amax(0) > 0.95).float().mean()

    icd("package", folder, "-o", tmp_path, "--name", "a", "--version", "1")
    wheel = files_of(tmp_path / "en_a-1-py3-none-any.whl")
    assert (share_found(files_in(folder)), share_found(wheel)) == (1, 0)
    assert not any(excerpt.text.encode() in data for data in wheel.values())


def test_without_its_examples_a_pipeline_predicts_alike_and_goes_on_learning(trained, tmp_path):
    whole = spacy.load(trained / "model-final")
    spacy_icd.teach(whole, [record("It fined Lee.", Fine="fined")])
    whole.to_disk(tmp_path)
    spacy_icd.relabel(whole, {"Fine": None})
    # The examples that the folder has are now of an older pipeline.
    whole.to_disk(tmp_path, exclude=["examples"])
    bare = spacy.load(tmp_path)
    assert store(bare).examples == {}
    assert f1(bare, sample(3, "test")) == pytest.approx(f1(whole, sample(3, "test")), abs=0.5)

    def old_events():
        return {
            key: score
            for key, score in behaviour(bare).items()
            if key[1] == "event" and "Dismiss" not in key
        }

    before = old_events()
    spacy_icd.teach(bare, [record("It fired Lee.", Dismiss="fired")])
    assert old_events() == before and events(bare("The bank fired Lee.")) == [("fired", "Dismiss")]

    text = "The bank tripled its staff."
    assert events(bare(text)) == []
    spacy_icd.teach(bare, [record(text, Hire="tripled")])
    assert events(bare(text)) == [("tripled", "Hire")] and bare(text).cats["Hire"] > 0.5
    assert f1(bare, sample(1, "test")) >= f1(whole, sample(1, "test")) - 3
    spacy_icd.forget(bare, [{"text": text}])
    assert old_events() == pytest.approx(before, abs=0.01)

    spacy_icd.relabel(bare, {"Hire": "Staff", "Layoff": "Staff"})
    doc = bare("It hired a chief and laid off staff.")
    assert events(doc) == [("hired", "Staff"), ("laid off", "Staff")] and doc.cats["Staff"] > 0.5


def test_a_correction_holds_against_what_was_inherited(nlp, tmp_path):
    nlp.to_disk(tmp_path, exclude=["examples"])
    bare, text = spacy.load(tmp_path), "The bank hired an auditor."
    spacy_icd.teach(bare, [{"text": text, "rejected": [{"type": "Hire", "trigger": "hired"}]}])
    assert events(bare(text)) == [] and events(bare("It appointed a chief.")) == [
        ("appointed", "Hire")
    ]
