"""The manual's examples and links."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import srsly
from helpers import (
    ROOT,
    icd,
    project_run,
    python,
    record,
    sample,
    spacy_cli,
    unlabelled,
    write_lines,
)
from serving import ok, serving

import spacy_icd
from spacy_icd.encoder.defaults import default_encoder

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    return "".join(blocks(page, "bash")).replace("\\\n", "").splitlines()


def promised(code):
    return re.findall(r"# prints: (.*)", code)


@pytest.mark.usefixtures("steady_clock")
def test_the_tutorial_leads_to_a_wheel_that_can_be_taught(encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for name in ("PIP_NO_INDEX", "PIP_NO_DEPS"):
        monkeypatch.setenv(name, "1")
    for name in ("PIP_TARGET", "PYTHONPATH"):
        monkeypatch.setenv(name, str(tmp_path / "elsewhere"))
    for line in commands(TUTORIAL):
        words = shlex.split(line)
        if words[1:3] == ["icd", "review"] and "--export" not in words:
            icd(*words[2:], "--export", "none.jsonl")
            new = [record(f"The {who} closed.", Closure="closed") for who in ("bank", "firm")]
            with serving(Path(words[3])) as client:
                ok(client.post("/api/teach", json={"records": new}))
        elif words[1] == "icd":
            icd(*words[2:])
        elif words[1] == "project":
            # The default folder is the one that spaCy was imported in.
            project_run(words[3], *(words[4:] or ["."]))
        else:
            subprocess.run(line, shell=True, check=True)
        if "init" in words:
            # Every step is quicker on a third of the first round.
            write_lines(Path("assets/sample/en/round-1.train.jsonl"), sample(1)[::3])
            # A folder by the default encoder's name is taken before the hub's.
            (tmp_path / default_encoder("en")).parent.mkdir()
            (tmp_path / default_encoder("en")).symlink_to(encoder)
    assert "Closure" in (tmp_path / "training" / "report.md").read_text("utf-8")
    (code,) = blocks(TUTORIAL, "python")
    # The tiny encoder may accept more than the real one.
    for printed, line in zip(python("-c", code).splitlines(), promised(code), strict=True):
        assert line.strip("[]") in printed


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page != TUTORIAL],
    ids=lambda page: page.name,
)
def test_python_examples_run_on_the_default_encoder(page, monkeypatch, tmp_path, capsys):
    (tmp_path / "assets").symlink_to(ROOT / "assets")
    monkeypatch.chdir(tmp_path)
    names = {"spacy_icd": spacy_icd, "texts": unlabelled(), "records": sample(2)}
    if "blank(" not in blocks(page, "python")[0]:
        spacy_icd.teach(names.setdefault("nlp", spacy_icd.blank("en")), sample(1))
    for code in blocks(page, "python"):
        exec(code, names)
        printed = capsys.readouterr().out
        assert all(line in printed for line in promised(code))
    assert names["nlp"].pipe_labels


def test_every_command_in_the_manual_has_its_options():
    project = srsly.read_yaml(ROOT / "project.yml")
    runnable = {*project["workflows"], *(one["name"] for one in project["commands"])}
    lines = [shlex.split(line, comments=True) for page in PAGES for line in commands(page)]
    ours = [words for words in lines if words[:2] == ["spacy", "icd"]]
    workflows = [words for words in lines if words[:3] == ["spacy", "project", "run"]]
    assert ours and workflows
    for words in ours:
        code, usage = spacy_cli(*words[1:3], "--help")
        assert code == 0 and all(word in usage for word in words if word.startswith("--")), words
    for words in workflows:
        variables = {word.removeprefix("--vars.") for word in words if word.startswith("--")}
        assert words[3] in runnable and variables <= project["vars"].keys(), words


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else [""]
            slugs = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert anchor in slugs, (page.name, file, anchor)
