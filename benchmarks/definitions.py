"""Types from their names and definitions, on the cold start's test sentences or on the probes."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import spacy_icd
from spacy_icd.data.formats import read_definitions
from spacy_icd.data.records import Record

from .cold_start import cut, measure
from .common import blank, parser, predict, show
from .protocol import read_corpus, scores
from .senses import score_of


def on_corpus(options: Any, corpus: Sequence[Record], given: Mapping[str, str]) -> None:
    test = cut(corpus, 0, 0, options.types)[1]
    names = dict.fromkeys(test[0]["checked_types"], "")
    definitions = {name: given.get(name, "") for name in names}
    for title, descriptions in [("names", names), *[("definitions", definitions)] * bool(given)]:
        nlp, start = blank(options), time.process_time()
        spacy_icd.teach(nlp, descriptions=descriptions)
        seconds = (time.process_time() - start) / len(names)
        predicted = predict(nlp, test)
        figures = {key: scores(test, predicted)[key] for key in ("precision", "recall")}
        show(f"{title} alone", [measure(test, predicted) | figures | {"seconds_a_type": seconds}])

    # The events of half the types, with the other half and without.
    spacy_icd.relabel(nlp, removed := dict.fromkeys(list(names)[::2]))
    beside, alone = (
        {
            (n, *mark)
            for n, own in enumerate(side)
            for mark in own.triggers
            if mark.type not in removed
        }
        for side in (predicted, predict(nlp, test))
    )
    show("half the types", [{"events": len(alone), "changed_by_the_rest": len(alone ^ beside)}])

    runs = defaultdict(list)
    for shots in options.shots:
        for seed in options.seeds:
            train = cut(corpus, seed, shots, options.types)[0]
            spacy_icd.teach(nlp := blank(options), train)
            runs[f"{shots}-shot"].append(measure(test, predict(nlp, test)))
            spacy_icd.teach(nlp, descriptions=definitions)
            runs[f"{shots}-shot, defined"].append(measure(test, predict(nlp, test)))
    for title, own_runs in runs.items():
        show(title, own_runs)


def on_probes(options: Any, probes: Sequence[Record], given: Mapping[str, str]) -> None:
    """The shares that are accepted, of true mentions and of a trigger word's other senses."""
    is_true = np.array([bool(probe.triggers) for probe in probes])
    for title, own in {"names": {}, "definitions": given}.items():
        descriptions = {probe["type"]: own.get(probe["type"], "") for probe in probes}
        spacy_icd.teach(nlp := blank(options), descriptions=descriptions)
        accepted = 100 * (
            np.array(list(map(score_of, probes, predict(nlp, probes), strict=True))) >= 0.5
        )
        show(title, [{"true": accepted[is_true].mean(), "other_senses": accepted[~is_true].mean()}])


def main() -> None:
    arguments = parser(__doc__, seeds=range(3))
    arguments.add_argument("--definitions", type=Path, help="without it, names alone")
    arguments.add_argument("--types", type=int, default=20, help="how many of the commonest")
    arguments.add_argument("--shots", type=int, nargs="*", default=[], help="also with examples")
    arguments.add_argument("--splits", nargs="+", default=[], help="use only these")
    options = arguments.parse_args()
    corpus = read_corpus(options.corpus, *options.splits)
    given = read_definitions(options.definitions) if options.definitions else {}
    (on_probes if "kind" in corpus[0] else on_corpus)(options, corpus, given)


if __name__ == "__main__":
    main()
