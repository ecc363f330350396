"""What the classifier takes from the pretrained encoder: layers, a head, and types' head starts."""

from collections.abc import Mapping, Sequence

import torch
from spacy.tokens import Doc
from torch import Tensor, nn
from torch.nn.functional import pad

from ..data.types import name_words
from ..encoder.component import Encoder
from ..text.words import default_words, stop_word_test
from .blocks import Block
from .prompts import to_pieces
from .towers import Shape, Trunk

_ADVICE = "Choose an encoder such as BERT or RoBERTa, or leave out the event_classifier"


def load_head(encoder: Encoder) -> dict[str, Tensor]:
    """The weights of the masked-language head, below its table of words."""
    model = encoder.load_masked_model()
    if model is None or encoder.model.tokenizer.mask_token_id is None:
        raise ValueError(
            f"the encoder {encoder.source!r} has no masked-language head, which the prompt needs. "
            f"{_ADVICE}, or set its prompt_weight to 0."
        )
    own = set(model.modules()) - {*model.base_model.modules(), model.get_output_embeddings()}
    parts = [part for part in model.modules() if part in own]
    dense, norm = (
        next((part for part in parts if isinstance(part, kind)), None)
        for kind in (nn.Linear, nn.LayerNorm)
    )
    if dense is None or norm is None:
        raise ValueError(f"the head of {encoder.source!r} is of an unknown kind. {_ADVICE}.")
    weights = nn.Sequential(dense, nn.GELU(), norm).state_dict()
    return {name: weight.float().clone() for name, weight in weights.items()}


@torch.no_grad()
def check_layers(encoder: Encoder) -> None:
    """Refuse an encoder whose layers our copy would not reproduce."""
    network = encoder.network
    ids = torch.tensor(encoder.probes()[:1], device=network.model.device)
    mask = torch.ones_like(ids)
    below = network.layers.embed(ids, mask)
    expected = network.layers.run(ids, mask, last=1)[1]
    try:
        block = Block.copy_of(network.layers.blocks[0], network.model.config.num_attention_heads)
        found, _ = block(below, block.memory(below, below.new_zeros(1)), apart=False)
    except ValueError, RuntimeError:
        found = torch.zeros_like(expected)
    if not torch.allclose(found, expected, atol=1e-2):
        raise ValueError(f"the layers of {encoder.source!r} are not built as BERT's. {_ADVICE}.")


def make_trunk(encoder: Encoder, template: str, head: Mapping[str, Tensor]) -> Trunk:
    network, tokenizer = encoder.network, encoder.model.tokenizer
    n_heads = network.model.config.num_attention_heads
    blocks = [Block.copy_of(layer, n_heads) for layer in network.layers.blocks[network.branch :]]
    # With no mask token there is no prompt tower, and any piece will do for it.
    prompt = to_pieces(template, tokenizer, tokenizer.mask_token_id or tokenizer.unk_token_id)
    shape = Shape(
        network.width,
        blocks[0].up.out_features,
        n_heads,
        blocks[0].first_norm.eps,
        len(blocks),
        network.model.get_input_embeddings().embedding_dim,
        len(prompt.ids),
        prompt.mask,
    )
    trunk = Trunk(shape)
    trunk.blocks = nn.ModuleList(blocks)
    trunk.prompt.data = network.branch_states([encoder.framed(prompt.ids)])[0][1:-1].float()
    if head:
        trunk.head.load_state_dict(head)
    trunk.reset_verdict()
    return trunk.to(network.model.device)


def phrases_of(label: str, description: Doc) -> list[str]:
    """The type's name, then the telling words of its description."""
    text, is_stop = description.text, stop_word_test(description)
    words = (text[start:end] for start, end, _ in default_words(description[:]))
    return [name_words(label), *(word for word in words if word.isalpha() and not is_stop(word))]


def make_seed(encoder: Encoder, phrases: Sequence[str]) -> Tensor:
    """Where a type's linear classifier starts."""
    return _blend(encoder.encode_names(phrases))


@torch.no_grad()
def make_rows(encoder: Encoder, phrases: Sequence[str]) -> tuple[Tensor, Tensor]:
    """Where a type's token and answer start: at the states and the pieces of its words."""
    windows, table = encoder.name_windows(phrases), encoder.network.model.get_input_embeddings()
    states = encoder.network.branch_states(windows)
    token = _blend(torch.stack([own[1:-1].float().mean(0) for own in states]))
    answer = _blend(torch.stack([table.weight[list(window[1:-1])].mean(0) for window in windows]))
    return token, pad(answer.cpu(), (0, 1))


def _blend(vectors: Tensor) -> Tensor:
    """The name counts as much as the whole description."""
    return vectors[0] if len(vectors) == 1 else (vectors[0] + vectors[1:].mean(0)) / 2
