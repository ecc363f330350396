"""The first two types' F1 after 20 rounds of teaching, against after the first round.

With --round: the F1 of eight taught types, before and after a round that trains two more.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import spacy_icd
from spacy_icd.data import formats

from .common import blank, parser, scores_of, show, train
from .protocol import Episode, draw_episode, read_corpus


def across_teaching(options: Any, episode: Episode) -> tuple[float, float]:
    (first, *later), nlp = episode.rounds, blank(options)
    spacy_icd.teach(nlp, first.train)
    before = scores_of(nlp, first.test)["f1"]
    for one in later:
        spacy_icd.teach(nlp, one.train)
    return before, scores_of(nlp, first.test)["f1"]


def across_a_round(options: Any, episode: Episode) -> tuple[float, float]:
    (*taught, last), nlp = episode.rounds, blank(options)
    for one in taught:
        spacy_icd.teach(nlp, one.train)
    with TemporaryDirectory() as scratch:
        base, file, output = (Path(scratch) / name for name in ("base", "last.jsonl", "output"))
        nlp.to_disk(base)
        formats.write(last.train, file)
        trained = train(options, [file], output, base, {})
        return scores_of(nlp, taught[-1].test)["f1"], scores_of(trained, taught[-1].test)["f1"]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--round", action="store_true")
    options = arguments.parse_args()
    corpus, runs = read_corpus(options.corpus), []
    measure, n_types = (across_a_round, 10) if options.round else (across_teaching, 40)
    for seed in options.seeds:
        before, after = measure(options, draw_episode(corpus, seed, shots=5, n_types=n_types))
        runs.append({"first_f1": before, "last_f1": after, "loss": before - after})
    show("forgetting", runs)


if __name__ == "__main__":
    main()
