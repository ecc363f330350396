"""Rebuild the weights in spacy_icd/status.

    python -m weights.status en propbank.jsonl geneva.jsonl
    python -m weights.status zh fewfc.jsonl zh_gsdsimp-ud-dev.conllu zh_gsdsimp-ud-test.conllu

docs/status.md says where the files come from. A language takes about five minutes on one core.
"""

import argparse
import random
from collections.abc import Sequence
from itertools import islice, repeat
from pathlib import Path

import torch
from safetensors.numpy import save
from torch import Tensor

import spacy_icd
from benchmarks.status import parse_marked
from spacy_icd.components.names import ENCODER, STATUS
from spacy_icd.encoder.component import Encoder
from spacy_icd.status.network import StatusNetwork
from spacy_icd.status.weights import FOLDER, Weights
from spacy_icd.status.words import Sentence

from .grammar import Grammar
from .texts import read_labelled, read_written
from .training import Case, encode, make_cases, make_lexicon, read_sentences, train

# The layers that the trigger recommender computes anyway.
LAYERS = {"en": 8, "zh": 10}
# Sentences from the grammar, and how many of them are encoded as well.
GENERATED, ENCODED = 26_000, 1_000
EPOCHS = 7
CONTEXT_WIDTH = 40


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("lang", choices=LAYERS)
    parser.add_argument("corpora", type=Path, nargs="+", help="records with ids, or CoNLL-U")
    parser.add_argument("--cache", type=Path, help="keeps the encoder's output between runs")
    options = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    nlp, layer = spacy_icd.blank(options.lang, components=[STATUS]), LAYERS[options.lang]
    encoder = nlp.get_pipe(ENCODER)
    encoder.cache.file, encoder.network.sense_layer = options.cache, layer
    encoder.network.set_arithmetic("bfloat16")

    natural = [*read_written(nlp.lang), *read_labelled(nlp.lang, options.corpora)]
    records = [*natural, *map(parse_marked, islice(Grammar(nlp.lang, 0), GENERATED))]
    sentences = read_sentences(nlp, records)
    lexicon, split = make_lexicon(nlp, sentences), len(natural)
    moments = layer_moments(encoder, sentences[:400])
    states = list(encode(nlp, sentences[: split + ENCODED], layer, moments))
    real = make_cases(lexicon, natural, sentences, states)
    encoded = make_cases(lexicon, records[split:], sentences[split:], states[split:])
    generated = make_cases(lexicon, records[split:], sentences[split:], repeat(None))

    network = StatusNetwork(len(lexicon.features), encoder.network.width)
    without_states = [case.without_states() for case in real]
    train(network, [[*generated, *without_states]] * 2, 6e-3)
    epochs = (
        [*real, *without_states, *encoded, *random.sample(generated, 2 * len(encoded))]
        for _ in range(EPOCHS)
    )
    train(network, epochs, 3e-3)

    weights = Weights.of(
        network,
        lexicon,
        layer=torch.tensor(layer),
        moments=moments,
        encoder_means=encoder.network.moments[:, 0],
        **context_axes(network, [*real, *without_states]),
    )
    (FOLDER / f"{nlp.lang}.safetensors").write_bytes(save(dict(weights.arrays)))


def layer_moments(encoder: Encoder, sentences: Sequence[Sentence]) -> Tensor:
    windows = encoder.cut([sentence.span for sentence in sentences])
    pieces = torch.cat([own[2:-1] for own in encoder.network.sense_states(windows.ids)]).float()
    return torch.stack([pieces.mean(0), pieces.std(0)])


def context_axes(network: StatusNetwork, cases: Sequence[Case]) -> dict[str, Tensor]:
    """Whitened, so that contexts differ in more than their status."""
    _, contexts = network.read([case.mention for case in cases])
    mean = contexts.mean(0)
    _, spreads, axes = torch.linalg.svd(contexts - mean, full_matrices=False)
    return {"context_mean": mean, "context_axes": (axes.T / spreads)[:, :CONTEXT_WIDTH]}


if __name__ == "__main__":
    main()
