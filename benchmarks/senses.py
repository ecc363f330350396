"""How often a taught word passes for an event in another sense, on the sentences in `probes/`."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np

import spacy_icd
from spacy_icd.data.records import Record

from .cold_start import variants
from .common import predict, show
from .protocol import commonest_types, showing

RECALL = 0.85


def score_of(probe: Record, guess: Record) -> float:
    """The type's best score on the trigger or, if the sentence has none, anywhere in it."""
    offered = [*guess["events"], *(choice for group in guess["suggestions"] for choice in group)]
    start, end, _ = probe.triggers[0] if probe.triggers else (0, len(probe.text), "")
    return max(
        (
            event["score"]
            for event in offered
            if event["type"] == probe["type"] and event["start"] < end and start < event["end"]
        ),
        default=0.0,
    )


def main() -> None:
    arguments = ArgumentParser(description=__doc__)
    arguments.add_argument("--lang", required=True)
    arguments.add_argument("--split", choices=["tune", "report"], default="report")
    arguments.add_argument("--encoder")
    arguments.add_argument("--weights", type=Path, help="a folder of weights, for the shipped ones")
    arguments.add_argument("--cache", type=Path, help="keeps the encoder's output between runs")
    options = arguments.parse_args()
    records = spacy_icd.read(Path(__file__).with_name("probes") / f"{options.lang}.jsonl")
    records = [record for record in records if record["split"] == options.split]
    examples = [record for record in records if record["kind"] == "example"]
    probes = [record for record in records if record["kind"] != "example"]
    is_true = np.array([record["kind"] == "true" for record in probes])

    nlp, models = variants(options, showing(examples, list(commonest_types(examples))))
    for name, model in models.items():
        nlp.get_pipe("trigger_recommender").model = model
        found = np.array(list(map(score_of, probes, predict(nlp, probes), strict=True)))
        true, other = found[is_true], found[~is_true]
        figures = {
            "other_senses_at_85": other >= np.quantile(true, 1 - RECALL, method="lower"),
            "true_at_0.5": true >= 0.5,
            "other_senses_at_0.5": other >= 0.5,
        }
        show(name, [{key: 100 * accepted.mean() for key, accepted in figures.items()}])


if __name__ == "__main__":
    main()
