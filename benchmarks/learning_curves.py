"""F1 on the cold start's test as the examples grow, for `teach`, a round and two peers.

Each size is a number of texts, and has at least five a type.
"""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from matplotlib.figure import Figure
from spacy.util import fix_random_seed

import spacy_icd
from spacy_icd.data.records import Record
from spacy_icd.encoder.defaults import default_encoder

from .cold_start import cut_with_pool
from .common import blank, parser, scores_of, show, train_on
from .converging import converge
from .protocol import read_corpus
from .spancat_peer import Spancat
from .tagger_peer import PlainTagger

PEERS = {"spancat": Spancat, "tagger": PlainTagger}
# The peers get these further texts, to stop by and to set their thresholds.
N_DEV = 200


def run(
    learner: str, options: Any, examples: Sequence[Record], dev: Sequence[Record], test: Any
) -> dict[str, float]:
    if learner in PEERS:
        encoder = options.encoder or default_encoder(options.lang)
        with torch.autocast("cpu", torch.bfloat16, options.bfloat16, cache_enabled=False):
            return converge(PEERS[learner](options.lang, encoder, examples), examples, dev, test)
    if learner == "teach":
        spacy_icd.teach(nlp := blank(options), examples)
        return scores_of(nlp, test)
    with TemporaryDirectory() as scratch:
        return scores_of(train_on(options, examples, Path(scratch) / "model"), test)


def plot(curves: Mapping[str, Mapping[str, Mapping[str, float]]], file: Path) -> None:
    figure = Figure(figsize=(3.2 * len(curves), 3), layout="constrained")
    for axes, corpus in zip(figure.subplots(1, len(curves), squeeze=False)[0], curves, strict=True):
        for learner, points in curves[corpus].items():
            axes.semilogx(
                *zip(*sorted((int(n), f1) for n, f1 in points.items()), strict=True),
                "o-",
                label=learner,
            )
        axes.set(title=corpus, xlabel="Labelled texts", ylabel="F1")
        axes.legend(frameon=False)
    figure.savefig(file)


def main() -> None:
    arguments = parser(__doc__, seeds=[0])
    arguments.add_argument("--learners", nargs="+", default=["teach", "round", *PEERS])
    arguments.add_argument(
        "--sizes",
        type=int,
        nargs="+",
        default=[0, 100, 300, 1000, 2500],
        help="texts; never fewer than five a type",
    )
    arguments.add_argument("--types", type=int, default=20, help="how many of the commonest")
    arguments.add_argument("--splits", nargs="+", default=[], help="use only these")
    arguments.add_argument("--curves", type=Path, help="a JSON file to add to, and draw as SVG")
    options = arguments.parse_args()
    corpus = read_corpus(options.corpus, *options.splits)
    for size in options.sizes:
        for learner in options.learners:
            runs = []
            for seed in options.seeds:
                fix_random_seed(seed)
                first, pool, test = cut_with_pool(corpus, seed, 5, options.types)
                examples, start = [*first, *pool[: max(0, size - len(first))]], time.process_time()
                found = run(learner, options, examples, pool[-N_DEV:], test)
                runs.append(found | {"cpu_seconds": time.process_time() - start})
            show(f"{learner}, {len(examples)} texts", runs)
            if file := options.curves:
                curves = json.loads(file.read_text()) if file.exists() else {}
                points = curves.setdefault(options.corpus.parent.name, {}).setdefault(learner, {})
                points[str(len(examples))] = round(sum(own["f1"] for own in runs) / len(runs), 1)
                file.write_text(json.dumps(curves))
                plot(curves, file.with_suffix(".svg"))


if __name__ == "__main__":
    main()
