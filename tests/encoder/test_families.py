"""Encoders that aren't built as BERT is, with random weights."""

import pytest
import spacy
import transformers
from helpers import behaviour, events, same, sample

import spacy_icd
from spacy_icd import pipelines
from spacy_icd.components.base import refit

SIZES = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2, "pad_token_id": 0}
FAMILIES = {
    "DebertaV2": {"relative_attention": True, "position_buckets": 16, "pos_att_type": ["p2c"]},
    "ModernBert": {"local_attention": 4, "bos_token_id": 2, "eos_token_id": 3}
    | {"cls_token_id": 2, "sep_token_id": 3},
    "Longformer": {"attention_window": 16},
}


@pytest.fixture
def make(encoder, tmp_path):
    def folder(family, **settings):
        tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
        sizes = SIZES | {"vocab_size": len(tokenizer), "intermediate_size": 32}
        config = getattr(transformers, f"{family}Config")(**sizes, **settings)
        transformers.set_seed(0)
        transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(tmp_path / family)
        tokenizer.save_pretrained(tmp_path / family)
        return str(tmp_path / family)

    return folder


@pytest.mark.parametrize("family", FAMILIES)
def test_it_is_taught_lightened_saved_and_trained(make, family, tmp_path):
    components = ["trigger_recommender", "event_classifier"]
    nlp = spacy_icd.blank("en", make(family, **FAMILIES[family]), components)
    spacy_icd.teach(nlp, sample(2))
    encoder = nlp.get_pipe("icd_encoder")
    encoder.lighten("int8", 2)
    refit(nlp, keep_trained=False)
    assert events(nlp(sample(2)[0].text)) and encoder.network.layers.depth == 2
    pipelines.save(nlp, tmp_path / "saved")
    assert behaviour(spacy.load(tmp_path / "saved")) == same(behaviour(nlp), 0.01)

    encoder.network.unfreeze(1)
    encoder.encode([nlp.make_doc("The mill laid off ten.")[:]])[3, 0].backward()
    assert any(weight.grad is not None for weight in encoder.network.layers.blocks[1].parameters())


@pytest.mark.parametrize("family", FAMILIES)
def test_the_towers_refuse_it_by_name(make, family):
    folder, towers = make(family, **FAMILIES[family]), {"reading_weight": 0.5}
    with pytest.raises(ValueError, match=f"{family}' are not built as BERT's"):
        spacy_icd.blank("en", folder, ["event_classifier"], config={"event_classifier": towers})


def test_layers_that_cannot_run_apart_are_refused_by_name(make):
    with pytest.raises(ValueError, match="a deberta-v2 model, one at a time"):
        spacy_icd.blank("en", make("DebertaV2", conv_kernel_size=3))
