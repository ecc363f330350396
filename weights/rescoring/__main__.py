"""Rebuild the weights in spacy_icd/triggers/rescoring.

    python -m weights.rescoring \\
        --corpus en geneva.jsonl --corpus en phee.jsonl --corpus zh fewfc.jsonl \\
        --ordinary en en_ewt-ud-dev.conllu --ordinary zh zh_gsdsimp-ud-dev.conllu

docs/methods.md says where the files come from. It takes about five minutes on one core.
"""

import argparse
from pathlib import Path

import torch
from safetensors.numpy import save

from benchmarks.cold_start import MAX_CHARACTERS
from benchmarks.protocol import read_corpus
from spacy_icd.triggers.rescoring.weights import FOLDER

from .episodes import Trainer
from .fitting import Source, supervised, unsupervised
from .texts import read_ordinary


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    pairs = {"nargs": 2, "action": "append", "metavar": ("LANG", "FILE"), "required": True}
    parser.add_argument("--corpus", help="records, each with its split", **pairs)
    parser.add_argument("--ordinary", help="ordinary text, as CoNLL-U", **pairs)
    parser.add_argument(
        "--held-out", type=Path, help="a folder for weights without the 1st corpus, the 2nd, ..."
    )
    parser.add_argument("--cache", type=Path, help="keeps the encoder's output between runs")
    options = parser.parse_args()

    start, written, corpora = {}, [], {}
    for lang, ordinary in options.ordinary:
        trainer = Trainer(lang)
        trainer.encoder.cache.file = options.cache
        start[lang] = unsupervised(trainer, read_ordinary(Path(ordinary)))
        written.append(Source(lang, True, list(trainer.written_episodes(start[lang]))))
        for number, (own, file) in enumerate(options.corpus, 1):
            if own == lang:
                records = [r for r in read_corpus(Path(file)) if len(r.text) < MAX_CHARACTERS]
                episodes = list(trainer.corpus_episodes(records, start[lang]))
                corpora[number] = Source(lang, False, episodes)

    folders = {None: FOLDER}
    if options.held_out:
        folders |= {number: options.held_out / f"without-{number}" for number in corpora}
    for left_out, folder in folders.items():
        sources = [*written, *(own for number, own in corpora.items() if number != left_out)]
        folder.mkdir(parents=True, exist_ok=True)
        for lang, weights in supervised(start, sources).items():
            (folder / f"{lang}.safetensors").write_bytes(save(weights.to_arrays()))


if __name__ == "__main__":
    main()
