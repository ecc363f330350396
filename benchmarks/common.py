"""The options, pipelines and tables that the benchmarks share."""

import time
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import mean, pstdev
from typing import Any

from spacy.language import Language
from spacy.util import registry

import spacy_icd
from spacy_icd import pipelines
from spacy_icd.data import formats
from spacy_icd.data.records import Record
from spacy_icd.training.configs import fill_config, round_config, train_round
from spacy_icd.training.round import round_notes
from spacy_icd.triggers.model import TriggerModel
from spacy_icd.triggers.rescoring.rescorer import Rescorer
from spacy_icd.triggers.rescoring.weights import find_weights

from .protocol import scores

ROOT = Path(__file__).parent.parent
DEFAULT_CONFIG = ROOT / "configs" / "default.cfg"
# A time is the median of this many, with the rivals taking turns.
TURNS = 5


def parser(description: str | None, seeds: Sequence[int] = range(5)) -> ArgumentParser:
    result = ArgumentParser(description=description)
    result.add_argument("corpus", type=Path, help="a file of records, each with its split")
    result.add_argument("--lang", required=True)
    result.add_argument("--encoder")
    if seeds:
        result.add_argument("--seeds", type=int, nargs="+", default=list(seeds))
    result.add_argument("--cache", type=Path, help="keeps the encoder's output between runs")
    result.add_argument("--bfloat16", action="store_true", help="encode faster, in half precision")
    result.add_argument("--weights", type=Path, help="a folder of weights, for the shipped ones")
    return result


def blank(options: Any, *components: str, **config: Any) -> Language:
    components = components or ("trigger_recommender",)
    nlp = spacy_icd.blank(options.lang, options.encoder, components, config=config)
    nlp.get_pipe("icd_encoder").cache.file = options.cache
    set_up(options, nlp)
    return nlp


def set_up(options: Any, nlp: Language) -> None:
    """Apply the options that no config has. A pipeline that has learned keeps its weights."""
    encoder = nlp.get_pipe("icd_encoder")
    if getattr(options, "bfloat16", False):
        encoder.network.set_arithmetic("bfloat16")
    if getattr(options, "weights", None):
        if not (weights := find_weights(encoder, options.weights)):
            raise SystemExit(f"{options.weights} has no weights for this encoder.")
        if not (recommender := nlp.get_pipe("trigger_recommender")).model.labels:
            recommender.model = TriggerModel(rescorer=Rescorer(weights))


def predict(nlp: Language, records: Sequence[Record]) -> list[Record]:
    return list(pipelines.predict(nlp, records))


def scores_of(nlp: Language, gold: Sequence[Record]) -> dict[str, float]:
    return scores(gold, predict(nlp, gold))


def time_pipe(nlp: Language, texts: Sequence[str], **options: Any) -> float:
    """With nothing cached."""
    if "icd_encoder" in nlp.pipe_names:
        nlp.get_pipe("icd_encoder").cache.clear()
    start = time.perf_counter()
    for _ in nlp.pipe(texts, **options):
        pass
    return time.perf_counter() - start


def train(
    options: Any,
    files: Sequence[Path],
    output: Path,
    previous: Path | None,
    overrides: Mapping[str, Any],
    components: Sequence[str] = ("trigger_recommender",),
) -> Language:
    """One round in this process, by the workflow's own training path."""
    cache = {"paths.cache": options.cache and str(options.cache)}
    first = fill_config(
        DEFAULT_CONFIG, options.lang, options.encoder, components, {**cache, **overrides}
    )
    registry.callbacks.register("benchmarks.set_up", func=lambda: partial(set_up, options))
    callbacks = first["initialize"]["after_init"]
    callbacks["*"] = {"set_up": {"@callbacks": "benchmarks.set_up"}, **callbacks["*"]}
    nlp = train_round(round_config(first, files, None, previous), output)
    print(*round_notes(nlp), sep="\n", flush=True)
    return nlp


def train_on(
    options: Any,
    records: Sequence[Record],
    output: Path,
    previous: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Language:
    formats.write(records, file := output.with_suffix(".jsonl"))
    return train(options, [file], output, previous, overrides or {})


def show(title: str, runs: Sequence[Mapping[str, float]]) -> None:
    """Each figure's mean over the runs, and its standard deviation if there are several."""
    cells = []
    for key in dict.fromkeys(key for run in runs for key in run):
        values = [run[key] for run in runs if key in run]
        cells.append(f"{key} {mean(values):.2f}" + (f" ± {pstdev(values):.2f}" * (len(runs) > 1)))
    print(f"{title}: {', '.join(cells)}", flush=True)
