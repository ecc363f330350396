"""The wheels, installed away from the checkout and used offline."""

import json
import os
import site
import sys
import venv
import zipfile

import pytest
import spacy
from helpers import ROOT, icd, python, run_project, sample, sample_path, store
from lookup import files_of

from spacy_icd.components.examples import SHIPPED_FILE
from spacy_icd.storage.state import State

PROGRAM = """
import json, sys, spacy
nlp = spacy.load("en_news")
docs = nlp.pipe(json.load(sys.stdin))
found = [[(span.text, span.label_) for span in doc.spans["events"]] for doc in docs]
import spacy_icd
example = {"text": "It fired Lee.", "events": [{"type": "Dismiss", "trigger": "fired"}]}
spacy_icd.teach(nlp, [example])
doc = nlp("The bank hired one and fired two.")
taught = [span.label_ for span in doc.spans["events"]]
print(json.dumps([found, taught, spacy_icd.__file__]))
"""


@pytest.fixture(scope="module")
def packages(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run_project("package", output=trained, packages=folder, name="news", version="1.2.0")
    return folder


def test_the_wheels_load_predict_the_same_and_can_be_taught(packages, trained, tmp_path):
    # A new environment that borrows the dependencies, but not this checkout's plugin.
    venv.create(tmp_path / "env")
    executable = tmp_path / "env" / "bin" / "python"
    (own_packages,) = (tmp_path / "env").glob("lib/python*/site-packages")
    python(
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-deps",
        "-t",
        own_packages,
        *packages.glob("*.whl"),
    )
    (own_packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    texts = [one.text for one in sample(3, "test")]
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    output = python(
        "-c", PROGRAM, executable=executable, input=json.dumps(texts), cwd=tmp_path, env=offline
    )
    found, taught, plugin = json.loads(output)
    docs = spacy.load(trained / "model-final").pipe(texts)
    assert found == [[[span.text, span.label_] for span in doc.spans["events"]] for doc in docs]
    assert taught == ["Hire", "Dismiss"] and plugin.startswith(str(own_packages))

    python("-m", "spacy", "icd", "init", "mine", executable=executable, cwd=tmp_path, env=offline)
    for name in ("project.yml", "configs/default.cfg", "assets/sample/zh/unlabelled.txt"):
        assert (tmp_path / "mine" / name).read_bytes() == (ROOT / name).read_bytes()
    assert (own_packages / "spacy_icd" / "review" / "static" / "main.js").is_file()


def test_the_wheel_has_no_training_text_and_no_local_path(packages, trained, encoder):
    files = files_of(packages / "en_news-1.2.0-py3-none-any.whl")
    assert b"Requires-Dist: spacy_icd" in files["en_news-1.2.0.dist-info/METADATA"]
    strings = next(json.loads(data) for name, data in files.items() if "strings.json" in name)
    assert set(strings) - set(spacy.blank("en").vocab.strings) == set(
        store(spacy.load(trained / "model-final")).types
    )
    # The tiny encoder's own vocabulary was made from the sample, but in lower case.
    names = {word for n in (1, 2, 3) for one in sample(n) for word in one.text.split()[:2]}
    names = {word for word in names if len(word) > 7 and word.istitle()} - {"Acquisition"}
    assert len(names) > 10
    for private in (*names, str(trained.parent), encoder, str(ROOT), sys.prefix, "assets/"):
        assert [name for name, data in files.items() if private.encode() in data] == [], private


@pytest.mark.parametrize(
    ("option", "n_texts"), [("--with-memory", {3, 4, 5}), ("--with-examples", {10})]
)
def test_examples_ship_only_when_asked(encoder, tmp_path, option, n_texts):
    icd("teach", "blank:en", sample_path(2), "--encoder", encoder, "--output", tmp_path / "taught")
    options = ["--output", tmp_path, "--name", "a", "--version", "1", option]
    assert "not on PyPI" in icd("package", tmp_path / "taught", *options, "--plugin", tmp_path)
    everything = b"".join(files_of(wheel := tmp_path / "en_a-1-py3-none-any.whl").values())
    assert str(ROOT).encode() not in everything
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    shipped = store(spacy.load(tmp_path / "en_a" / "en_a-1"))
    assert len({*shipped.examples, *(one.text for one in shipped.excerpts)}) in n_texts
    fits = State.read_private(tmp_path / "en_a" / "en_a-1" / "examples" / SHIPPED_FILE)["fits"]
    assert bool(fits) == (option == "--with-examples")
