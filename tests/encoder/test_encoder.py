import pytest
import spacy
import torch
import transformers
from helpers import sample

import spacy_icd
from spacy_icd.encoder.layers import Layers


@pytest.fixture
def passes(monkeypatch):
    """The number of windows in each call of the real encoder."""
    sizes, run = [], Layers.run

    def counted(self, ids, *args, **options):
        sizes.append(len(ids))
        return run(self, ids, *args, **options)

    monkeypatch.setattr(Layers, "run", counted)
    return sizes


def encode(nlp, texts):
    return nlp.get_pipe("icd_encoder").encode([nlp.make_doc(text)[:] for text in texts])


@pytest.mark.parametrize("family", ["Bert", "Roberta", "MPNet", "DistilBert", "Electra"])
def test_any_range_of_layers_gives_the_models_own_states(family):
    sizes = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "vocab_size": 50}
    config = getattr(transformers, f"{family}Config")(**sizes)
    model = transformers.AutoModel.from_config(config).eval()
    ids, mask = torch.arange(5, 17).view(2, 6), torch.tensor([[1] * 6, [1] * 4 + [0] * 2])
    expected = model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
    lower = Layers(model).run(ids, mask, last=2)
    upper = Layers(model).run(ids, mask, last=4, first=3, below=lower[2])
    assert (list(lower), list(upper)) == ([0, 1, 2], [3, 4])
    assert torch.allclose(upper[4], expected[4], atol=1e-5)


def test_frozen_layers_run_once_for_a_text_even_across_processes(blank, passes, tmp_path):
    texts = [one.text for one in sample(2)]
    first, second = blank(), blank()
    for nlp in (first, second):
        nlp.get_pipe("icd_encoder").cache.file = tmp_path / "cache.sqlite"
    passes.clear()
    states = [encode(nlp, texts) for nlp in (first, first, second)]
    assert sum(passes) == len(texts) and torch.equal(states[0], states[2])


def test_the_cache_is_bounded(encoder, passes):
    nlp = spacy_icd.blank("en", encoder, config={"icd_encoder": {"cache_megabytes": 1}})
    texts = [f"The bank hired {n} staff in one year." for n in range(1_000)]
    encode(nlp, texts)
    passes.clear()
    encode(nlp, texts)
    assert 400 < sum(passes) < 1_000


def test_each_token_gets_the_vector_of_its_own_pieces(blank):
    text = "bank " * 150 + "😀 hired [SEP] bank"
    nlp = blank()
    states, words = encode(nlp, [text]), [token.text for token in nlp.make_doc(text)]
    assert (states @ encode(nlp, ["hired"])[0]).argmax() == words.index("hired")
    lengths = torch.tensor([float(word not in "[]") for word in words])
    assert torch.allclose(states.norm(dim=1), lengths)


def test_a_recommender_needs_its_encoder():
    with pytest.raises(ValueError, match="has no icd_encoder"):
        spacy.blank("en").add_pipe("trigger_recommender")
