"""The encoder and the towers while they train, also on another device than the CPU."""

import copy
import shutil

import pytest
import spacy
import torch
from helpers import sample
from huggingface_hub import constants as hub
from thinc import util as thinc_util
from thinc.api import Adam, RAdam, torch2xp
from torch.overrides import TorchFunctionMode

import spacy_icd
from spacy_icd.encoder.component import Encoder
from spacy_icd.encoder.gradients import apply_gradients
from spacy_icd.encoder.layers import Layers
from spacy_icd.training.corpus import make_example


def encode(nlp, texts):
    return nlp.get_pipe("icd_encoder").encode([nlp.make_doc(text)[:] for text in texts])


@pytest.fixture
def unfrozen(blank):
    nlp = blank()
    nlp.get_pipe("icd_encoder").network.unfreeze(1)
    return nlp


def test_layers_drop_out_only_while_they_learn(unfrozen):
    texts = ["The bank hired an auditor."]
    assert not torch.equal(encode(unfrozen, texts), encode(unfrozen, texts))
    with torch.no_grad():
        assert torch.equal(encode(unfrozen, texts), encode(unfrozen, texts))


def test_training_meets_few_lengths_and_padding_changes_nothing(unfrozen, blank, monkeypatch):
    texts = ["bank " * n for n in range(1, 58)]
    frozen, lengths, run = encode(blank(), texts), set(), Layers.run

    def noted(self, ids, mask, last, first=1, below=None):
        lengths.update([ids.shape[1]] * (below is not None))
        return run(self, ids, mask, last, first, below)

    monkeypatch.setattr(Layers, "run", noted)
    with torch.no_grad():
        states = torch.cat([encode(unfrozen, [text]) for text in texts])
    assert len(lengths) == 8 and torch.allclose(states, frozen, atol=2e-3)


@pytest.mark.parametrize("make", [Adam, RAdam])
def test_a_step_is_the_one_that_the_configs_optimizer_would_take(make, monkeypatch):
    # As after `require_gpu`, which once moved the heads away from their inputs.
    monkeypatch.setattr(thinc_util, "get_torch_default_device", lambda: torch.device("meta"))
    torch.manual_seed(0)
    ours = torch.nn.Linear(4, 3, bias=False)
    theirs, optimizers = copy.deepcopy(ours.weight.data), [make(0.01, L2=0.5) for _ in range(2)]
    for size in (0.01, 5.0, 0.3):
        ours.weight.grad = size * torch.randn(3, 4)
        arrays = torch2xp(theirs), torch2xp(ours.weight.grad.clone())
        theirs = torch.from_numpy(optimizers[0]((0, "w"), *arrays, lr_scale=0.5)[0])
        apply_gradients(ours, optimizers[1], 0.5)
    assert torch.allclose(ours.weight, theirs, atol=1e-4) and ours.weight.grad is None


class AsOnGpu(TorchFunctionMode):
    """The meta device refuses to mix with the CPU, as a GPU does. It has no values to copy back."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if args and isinstance(first := args[0], torch.Tensor) and first.is_meta:
            if function is torch.Tensor.cpu:
                return CopyBack.apply(first)
            if function in (torch.Tensor.__bool__, torch.Tensor.item):
                return False
        return function(*args, **kwargs)


class CopyBack(torch.autograd.Function):
    @staticmethod
    def forward(context, tensor):
        return torch.rand(tensor.shape).to(tensor.dtype)

    @staticmethod
    def backward(context, gradient):
        return gradient.to("meta")


def test_no_tensor_is_left_on_the_wrong_device(encoder, monkeypatch):
    towers = {"prompt_weight": 0.3, "reading_weight": 0.1}
    components = ["trigger_recommender", "event_classifier", "novelty_detector"]
    nlp = spacy_icd.blank("en", encoder, components, config={"event_classifier": towers})
    network = nlp.get_pipe("icd_encoder").network
    monkeypatch.setattr(Encoder, "device", torch.device("meta"))
    network.model.to("meta")
    network.set_arithmetic("float32")
    with AsOnGpu():
        spacy_icd.teach(nlp, sample(2))
        network.unfreeze(1)
        nlp.update([make_example(nlp, record) for record in sample(2)], sgd=False)
        assert "Layoff" in nlp(sample(2)[0].text).cats
    trained = network.layers.blocks[1], nlp.get_pipe("event_classifier").model.towers
    assert all(next(module.parameters()).grad.is_meta for module in trained)


def test_the_masked_head_comes_from_the_revision_that_was_loaded(tmp_path, encoder, monkeypatch):
    """In a hub cache of our own, where `main` moves on to a commit with no files."""
    model = tmp_path / "models--acme--tiny"
    shutil.copytree(encoder, model / "snapshots" / ("a" * 40))
    (model / "refs").mkdir()
    (model / "refs" / "main").write_text("a" * 40)
    monkeypatch.setattr(hub, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "HF_HUB_OFFLINE", True)
    spacy_icd.blank("en", "acme/tiny").to_disk(tmp_path / "saved")
    (model / "refs" / "main").write_text("b" * 40)
    assert spacy.load(tmp_path / "saved").get_pipe("icd_encoder").load_masked_model()
