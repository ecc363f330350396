"""A tiny encoder with random weights: it tells words apart, and knows nothing of their meaning."""

import re

import pytest
import torch
from helpers import SAMPLE, icd, run_project, sample
from hypothesis import settings
from serving import serving
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

import spacy_icd
from spacy_icd.deploy import optimizing

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Workers take a file at a time, and end together only if the slow ones don't come last.
SLOW = ("review", "training", "deploy", "test_docs.py", "storage", "components", "triggers")


def pytest_collection_modifyitems(items):
    ranks = {f"tests/{name}": rank for rank, name in enumerate(SLOW)}
    items.sort(key=lambda item: ranks.get("/".join(item.location[0].split("/")[:2]), len(SLOW)))


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    text = " ".join(path.read_text("utf-8") for path in SAMPLE.glob("*/*.jsonl")).lower()
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    pieces = {*re.findall(r"[a-z]+|\S", text), *letters, *(f"##{letter}" for letter in letters)}
    vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(pieces)]
    torch.manual_seed(0)
    model = BertForMaskedLM(
        BertConfig(
            vocab_size=len(vocab),
            hidden_size=96,
            num_hidden_layers=4,
            num_attention_heads=2,
            intermediate_size=96,
            max_position_embeddings=64,
        )
    )
    model.bert.embeddings.position_embeddings.weight.data *= 0.1
    folder = tmp_path_factory.mktemp("tiny-encoder")
    model.save_pretrained(folder)
    BertTokenizer({piece: number for number, piece in enumerate(vocab)}).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def steady_clock(monkeypatch):
    """With a tiny encoder, noise would decide which variant `optimize` finds the fastest."""

    def seconds(nlp, records):
        network = nlp.get_pipe("icd_encoder").network
        return network.read[-1] * {"float32": 1, "bfloat16": 0.6, "int8": 0.4}[network.arithmetic]

    monkeypatch.setattr(optimizing, "_seconds", seconds)


@pytest.fixture
def blank(encoder):
    def make(lang="en", components=("trigger_recommender",), **settings):
        return spacy_icd.blank(lang, encoder, components, config={components[0]: settings})

    return make


@pytest.fixture
def nlp(blank):
    """An English pipeline that was taught Hire, Acquisition, Layoff and Recall."""
    nlp = blank()
    for number in (1, 2):
        spacy_icd.teach(nlp, sample(number))
    return nlp


@pytest.fixture(scope="session")
def trained(encoder, tmp_path_factory):
    """The output folder of the workflow, run on the English sample."""
    output = tmp_path_factory.mktemp("workflow") / "with space"
    run_project("incremental", output=output, encoder=encoder, settings="system.seed=3")
    return output


@pytest.fixture
def workspace(encoder, tmp_path):
    """A new workspace with no types and no texts."""
    folder, empty = tmp_path / "workspace", tmp_path / "empty.jsonl"
    icd("review", folder, "--pipeline", "blank:en", "--encoder", encoder, "--export", empty)
    return folder


@pytest.fixture
def client(workspace):
    with serving(workspace) as client:
        yield client
