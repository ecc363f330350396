"""The project file and the configs, as spaCy's own commands read them."""

import zipfile

import pytest
import spacy
from helpers import ROOT, icd, python, sample_path, spacy_cli, store
from weasel.util import commands, load_project_config

import spacy_icd

CONFIGS = sorted(path.name for path in (ROOT / "configs").iterdir())


def test_a_path_with_an_apostrophe_and_a_version_like_a_number_are_kept(nlp, tmp_path):
    folder, descriptions = (
        tmp_path / "kim's 数据",
        {"Hire": "hired/named/took on", "Layoff": "裁" * 90},
    )
    spacy_icd.teach(nlp, descriptions=descriptions)
    nlp.to_disk(folder)
    icd("init", tmp_path / "mine")
    variables = ["--vars.pipeline", folder, "--vars.version", "1.10"]
    python("-m", "spacy", "project", "run", "package", tmp_path / "mine", *variables)
    with zipfile.ZipFile(tmp_path / "mine/packages/en_events-1.10-py3-none-any.whl") as wheel:
        wheel.extractall(tmp_path)
    assert store(spacy.load(tmp_path / "en_events/en_events-1.10")).definitions == descriptions


def test_a_command_runs_as_it_is_split_on_windows(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(commands, "is_windows", True)
    monkeypatch.chdir(ROOT)
    output = tmp_path / "kim's output"
    variables = {"output": str(output), "encoder": encoder, "settings": "training.max_steps=1"}
    project = load_project_config(ROOT, overrides={f"vars.{k}": v for k, v in variables.items()})
    scripts = {command["name"]: command["script"] for command in project["commands"]}
    icd(*commands.split_command(scripts["classifier"][0])[4:])
    assert spacy.load(output / "classifier" / "model-best").lang == "en"


@pytest.mark.parametrize("name", CONFIGS)
def test_spacy_debug_accepts_the_configs(name, encoder):
    lang = "zh" if name == "paper.cfg" else "en"
    options = [f"--paths.{part}={sample_path(2, part, lang)}" for part in ("train", "dev")]
    options += [f"--components.icd_encoder.model.name={encoder}"]
    if name == "paper.cfg":
        options += ['--components.trigger_recommender.words={"@misc":"spacy_icd.default_words.v1"}']
    for command, said in (("config", "Config is valid"), ("data", "Corpus is loadable")):
        _, output = spacy_cli("debug", command, ROOT / "configs" / name, *options)
        assert said in output, output


def test_a_config_takes_the_tokenizer_of_its_language():
    config = spacy.util.load_config(ROOT / "configs" / "classifier.cfg", {"nlp.lang": "zh"})
    assert len(spacy.util.load_model_from_config(config).make_doc("公司裁员")) == 4
