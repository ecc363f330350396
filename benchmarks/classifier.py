"""Sentence types from type labels alone, by the classifier's workflow. A tenth of train is dev."""

import random
import resource
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import spacy
from weasel.util import parse_config_overrides

from spacy_icd.data import formats
from spacy_icd.data.records import Record, event_types
from spacy_icd.evaluation.metrics import evaluate
from spacy_icd.training.classifier_workflow import train_classifier
from spacy_icd.training.configs import fill_config

from .common import ROOT, parser, show
from .protocol import read_corpus


def split_options(description: str | None) -> Any:
    arguments = parser(description, seeds=[0])
    arguments.add_argument("--train", required=True, help="the split to train on")
    arguments.add_argument("--test", help="the split to score; without it, only dev is")
    arguments.add_argument("--every", type=int, default=1, help="score every so-manieth text")
    return arguments


def types_only(records: Sequence[Record], types: Sequence[str]) -> list[Record]:
    return [
        Record(text=one.text, events=[{"type": n} for n in sorted(one.types)], checked_types=types)
        for one in records
    ]


def read_splits(options: Any, seed: int) -> dict[str, list[Record]]:
    train = read_corpus(options.corpus, options.train)
    test = read_corpus(options.corpus, options.test) if options.test else []
    random.Random(seed).shuffle(train)
    cut, types = len(train) // 10, event_types([*train, *test])
    splits = {"train": train[cut:], "dev": train[:cut], "test": test[:: options.every]}
    return {name: types_only(records, types) for name, records in splits.items()}


def main() -> None:
    arguments = split_options(f"{__doc__} Other options override the config.")
    arguments.add_argument("--keep", type=Path, help="a folder to leave the pipeline in")
    arguments.add_argument("--config", type=Path, default=ROOT / "configs" / "classifier.cfg")
    options, settings = arguments.parse_known_args()
    overrides = {"paths.cache": options.cache and str(options.cache)}
    overrides["components.icd_encoder.precision"] = "bfloat16" if options.bfloat16 else "float32"
    overrides |= parse_config_overrides(settings)
    for seed in options.seeds:
        splits = read_splits(options, seed)
        with TemporaryDirectory() as scratch:
            data = Path(scratch)
            for name in ("train", "dev"):
                formats.write(splits[name], data / f"{name}.jsonl")
            config = fill_config(
                options.config,
                options.lang,
                options.encoder,
                overrides={"system.seed": seed, **overrides},
            )
            start = time.process_time()
            best, dev_f1 = train_classifier(data, options.keep or data / "out", config, sys.stderr)
            gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
            result = {"dev_f1": dev_f1, "cpu_seconds": time.process_time() - start, "gb": gigabytes}
            linear_alone = {"event_classifier": {"prompt_weight": 0, "reading_weight": 0}}
            for name, components in (("f1", {}), ("linear_alone_f1", linear_alone)):
                if splits["test"]:
                    nlp = spacy.load(best, config={"components": components})
                    nlp.get_pipe("icd_encoder").cache.file = options.cache
                    result[name] = evaluate(nlp, splits["test"])["sentences"]["all"]["f1"]
        show(f"seed {seed}", [result])


if __name__ == "__main__":
    main()
