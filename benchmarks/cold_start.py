"""A new user's start: a few examples of each common type, taught at once, then random sentences."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from spacy.language import Language

import spacy_icd
from spacy_icd.data.records import Record, Trigger, triggers_of
from spacy_icd.triggers.model import TriggerModel

from .common import blank, parser, predict, show
from .protocol import read_corpus, scores, showing
from .teaching import match_phrases, sort_errors

N_TEST, N_OTHER, MAX_CHARACTERS = 400, 400, 600
ALONE, RESCORED, MATCHER = "detectors alone", "default", "phrase matcher"


def cut(
    corpus: Sequence[Record], seed: int, shots: int, n_types: int
) -> tuple[list[Record], list[Record]]:
    """The examples, which the seed moves, and the test, which it doesn't."""
    examples, _, test = cut_with_pool(corpus, seed, shots, n_types)
    return examples, test


def cut_with_pool(
    corpus: Sequence[Record], seed: int, shots: int, n_types: int
) -> tuple[list[Record], list[Record], list[Record]]:
    """As `cut`, with the remaining texts between the two."""
    corpus = [record for record in corpus if len(record.text) < MAX_CHARACTERS]
    sizes = Counter(event["type"] for record in corpus for event in record["events"])
    types = sorted(sizes, key=lambda name: (-sizes[name], name))[:n_types]
    records = showing(corpus, types)
    random.Random(0).shuffle(records)
    test, rest = records[:N_TEST], records[N_TEST:]
    random.Random(seed).shuffle(rest)
    having = ([n for n, own in enumerate(rest) if name in own.types][:shots] for name in types)
    chosen = {n for own in having for n in own}
    pool = [record for n, record in enumerate(rest) if n not in chosen]
    return [rest[n] for n in sorted(chosen)], pool, test


def variants(options: Any, examples: Sequence[Record]) -> tuple[Language, dict[str, TriggerModel]]:
    """A taught pipeline, and its recommender's model with and without the shipped weights."""
    nlp = blank(options)
    recommender = nlp.get_pipe("trigger_recommender")
    spacy_icd.teach(nlp, examples)
    return nlp, {ALONE: replace(recommender.model, rescorer=None), RESCORED: recommender.model}


def overlap_f1(gold: Sequence[Record], predicted: Sequence[Mapping[str, Any]]) -> float:
    def share(marks: Sequence[list[Trigger]], others: Sequence[list[Trigger]]) -> float:
        hits = [
            any(
                name == mark.type and start < mark.end and mark.start < end
                for start, end, name in own
            )
            for found, own in zip(marks, others, strict=True)
            for mark in found
        ]
        return sum(hits) / max(1, len(hits))

    true, accepted = ([triggers_of(own["events"]) for own in side] for side in (gold, predicted))
    recall, precision = share(true, accepted), share(accepted, true)
    return 200 * recall * precision / (recall + precision or 1)


def first_choices(gold: Sequence[Record], predicted: Sequence[Record]) -> np.ndarray:
    """For each suggestion, by falling score: its first choice's score, and whether it is right."""
    rows = [
        (first["score"], triggers_of([first])[0] in truth.triggers)
        for truth, guess in zip(gold, predicted, strict=True)
        for first, *_ in guess["suggestions"]
    ]
    return np.array(sorted(rows, reverse=True)).reshape(-1, 2)


def measure(gold: Sequence[Record], predicted: Sequence[Any]) -> dict[str, float]:
    found = scores(gold, predicted)
    return {
        "f1": found["f1"],
        "overlap_f1": overlap_f1(gold, predicted),
        "recall_at_3": found["recall_at_k"],
        "suggestion_p": found["suggestion_precision"],
    }


def best_threshold(choices: np.ndarray, n_triggers: int) -> dict[str, float]:
    """In hindsight, and with one type a span: where F1 peaks, and how far above that at 0.5."""
    f1 = 200 * choices[:, 1].cumsum() / (n_triggers + 1 + np.arange(len(choices)))
    at_half = f1[max(0, (choices[:, 0] >= 0.5).sum() - 1)]
    return {"best_threshold": choices[f1.argmax(), 0], "its_gain": f1.max() - at_half}


def plot(choices: Mapping[str, list[np.ndarray]], file: Path, title: str) -> None:
    axes = Figure(figsize=(3.2, 3.2), layout="constrained").subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for name, parts in choices.items():
        rows = np.concatenate(parts)
        bins = (rows[:, 0] * 8).astype(int).clip(max=7)
        axes.plot(*np.array([rows[bins == n].mean(0) for n in np.unique(bins)]).T, "o-", label=name)
    axes.set(title=title, xlabel="Score", ylabel="Share that is right")
    axes.legend(frameon=False)
    axes.figure.savefig(file)


def main() -> None:
    arguments = parser(__doc__, seeds=range(3))
    arguments.add_argument("--types", type=int, default=20, help="how many of the commonest")
    arguments.add_argument("--shots", type=int, default=5)
    arguments.add_argument("--splits", nargs="+", default=[], help="use only these")
    arguments.add_argument("--other", type=Path, help="a corpus of another domain")
    arguments.add_argument("--plot", type=Path, help="an image file, for the scores' reliability")
    options = arguments.parse_args()
    corpus = read_corpus(options.corpus, *options.splits)
    other = cut(read_corpus(options.other), 0, 0, 0)[1][:N_OTHER] if options.other else []

    runs, errors, choices = defaultdict(list), defaultdict(list), defaultdict(list)
    for seed in options.seeds:
        train, test = cut(corpus, seed, options.shots, options.types)
        nlp, models = variants(options, train)
        for name, model in models.items():
            nlp.get_pipe("trigger_recommender").model = model
            predicted = predict(nlp, test)
            choices[name].append(own := first_choices(test, predicted))
            n_triggers = sum(len(record.triggers) for record in test)
            runs[name].append(measure(test, predicted) | best_threshold(own, n_triggers))
            errors[name].append(sort_errors(test, predicted))
            if other:
                # At the threshold that finds as many triggers as the detectors alone do at 0.5.
                alone = choices[ALONE][-1]
                place = own[:, 1].cumsum().searchsorted(alone[alone[:, 0] >= 0.5, 1].sum())
                threshold = own[min(place, len(own) - 1), 0]
                alarms = first_choices(other, predict(nlp, other))[:, 0] >= threshold
                runs[name][-1]["in_100_other_texts"] = 100 * alarms.sum() / len(other)
        runs[MATCHER].append(measure(test, match_phrases(options.lang, [train], test)[0]))
        show(f"seed {seed}", runs[RESCORED][-1:])
    for name, own_runs in runs.items():
        show(name, own_runs)
    for name, own_runs in errors.items():
        show(f"errors, {name}", own_runs)
    if options.plot:
        plot(choices, options.plot, options.corpus.name.partition(".")[0])


if __name__ == "__main__":
    main()
