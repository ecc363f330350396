"""Rebuild a language's weights in spacy_icd/arguments.

    python -m weights.arguments zh fewfc_base.jsonl zh-up-dev.conllu --epochs 3

docs/arguments.md has the whole commands, and says where the files come from.
"""

import argparse
from pathlib import Path

import torch
from safetensors.numpy import save_file

import spacy_icd
from spacy_icd.arguments.weights import FOLDER, NETWORK
from spacy_icd.triggers.rescoring.weights import find_weights

from .corpora import STEPS_PER_SPREAD, Event, read_events
from .training import train

N_DIRECTIONS, SAMPLED_WORDS = 256, 8_000


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("lang")
    parser.add_argument("corpora", type=Path, nargs="+", help="one named twice counts twice")
    parser.add_argument("--epochs", type=int, required=True)
    parser.add_argument("--output", type=Path, default=FOLDER)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the encoded corpora")
    options = parser.parse_args()

    nlp = spacy_icd.blank(options.lang)
    encoder = nlp.get_pipe("icd_encoder")
    # Reading the rescorer's sense layer costs no pass of its own.
    shared = find_weights(encoder)
    encoder.network.set_arithmetic("bfloat16")
    sense = int(shared.layer), shared.moments
    corpora = {
        file: read_events(nlp, file, sense, options.cache)
        for file in dict.fromkeys(options.corpora)
    }
    del nlp, encoder
    events = [event for file in options.corpora for event in corpora[file]]
    network, head_mean, head_directions = train(events, options.epochs)
    centre, directions = principal_directions(list(corpora.values()))
    trained = {NETWORK + name: tensor for name, tensor in network.state_dict().items()}
    trained |= {"head_mean": head_mean, "head_directions": head_directions}
    trained |= {"centre": centre, "directions": directions}
    arrays = {name: tensor.half() for name, tensor in trained.items()}
    arrays |= {name: getattr(shared, name) for name in ("encoder_means", "layer", "moments")}
    options.output.mkdir(parents=True, exist_ok=True)
    save_file(
        {name: tensor.contiguous().numpy() for name, tensor in arrays.items()},
        options.output / f"{options.lang}.safetensors",
    )


def principal_directions(corpora: list[list[Event]]) -> tuple[torch.Tensor, torch.Tensor]:
    """The words' mean, and directions along which a word's vector has about unit length."""
    torch.manual_seed(0)
    samples = []
    for events in corpora:
        codes = torch.cat([event.codes for event in events[:: 1 + len(events) // 2_000]])
        samples.append(codes[torch.randperm(len(codes))[:SAMPLED_WORDS]])
    codes = torch.cat(samples)
    vectors = codes.flatten(1) / (STEPS_PER_SPREAD * codes.shape[-1] ** 0.5)
    variances, directions = torch.linalg.eigh(vectors.T.cov())
    variances, directions = variances.flip(0)[:N_DIRECTIONS], directions.T.flip(0)[:N_DIRECTIONS]
    return vectors.mean(0), directions / variances.sum().sqrt()


if __name__ == "__main__":
    main()
