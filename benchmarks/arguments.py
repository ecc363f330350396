"""Arguments from a few examples of each type, on the cold start's cut; or from a whole split."""

import time
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

from spacy.language import Language

import spacy_icd
from spacy_icd.components.names import ARGUMENTS, ENCODER, RECOMMENDER
from spacy_icd.data.docs import to_doc
from spacy_icd.data.records import Record, event_of
from spacy_icd.evaluation.details import argument_scores, count_arguments

from .cold_start import cut
from .common import TURNS, blank, parser, predict, show
from .protocol import read_corpus

N_TIMED = 40


def on_gold_triggers(nlp: Language, gold: Sequence[Record]) -> list[dict[str, Any]]:
    bare = (Record(text=r.text, events=[event_of(r.text, t) for t in r.triggers]) for r in gold)
    docs = (to_doc(record, nlp.make_doc(record.text)) for record in bare)
    return list(map(spacy_icd.to_record, nlp.get_pipe(ARGUMENTS).pipe(docs)))


def f1s(gold: Sequence[Record], predicted: Sequence[Any], prefix: str = "") -> dict[str, float]:
    found = argument_scores(count_arguments(gold, predicted))
    return {prefix + key: found[key] for key in ("f1", "overlap_f1")}


def measure(options: Any, train: Sequence[Record], test: Sequence[Record]) -> dict[str, float]:
    nlp = blank(options, *[RECOMMENDER] * (not options.gold_only), ARGUMENTS)
    spacy_icd.teach(nlp, train)
    found = {} if options.gold_only else f1s(test, predict(nlp, test))
    return found | f1s(test, on_gold_triggers(nlp, test), "gold_triggers_")


def cpu_seconds(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def speed(options: Any, train: Sequence[Record], test: Sequence[Record]) -> dict[str, float]:
    """CPU time, with nothing cached. The two components take turns on the same Docs."""
    nlp = blank(options, RECOMMENDER, ARGUMENTS)
    cache, teaching, ratios = nlp.get_pipe(ENCODER).cache, [], []
    cache.file = None
    for name in dict.fromkeys(name for record in train for name in sorted(record.types)):
        five = [record for record in train if name in record.types][:5]
        five = [r.changed(events=[e for e in r["events"] if e["type"] == name]) for r in five]
        cache.clear()
        teaching.append(cpu_seconds(lambda five=five: spacy_icd.teach(nlp, five)))
    for _ in range(TURNS):
        cache.clear()
        docs = [nlp.make_doc(record.text) for record in test[:N_TIMED]]
        triggers, arguments = (
            cpu_seconds(lambda name=name, docs=docs: list(nlp.get_pipe(name).pipe(docs)))
            for name in (RECOMMENDER, ARGUMENTS)
        )
        ratios.append(1 + arguments / triggers)
    return {
        "first_teach_seconds": teaching[0],
        "later_teach_seconds": median(teaching[1:]),
        "time_to_predict": median(ratios),
        "events_a_text": sum(len(doc._.events) for doc in docs) / len(docs),
    }


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--shots", type=int, nargs="*", default=[5, 50])
    arguments.add_argument("--types", type=int, default=20, help="how many of the commonest")
    arguments.add_argument("--splits", nargs="+", default=[], help="use only these")
    arguments.add_argument("--full", action="store_true", help="also teach train, and score test")
    arguments.add_argument("--speed", action="store_true", help="also time it")
    arguments.add_argument("--gold-only", action="store_true", help="don't learn the triggers")
    options = arguments.parse_args()
    corpus = read_corpus(options.corpus, *options.splits)
    for shots in options.shots:
        runs = []
        for seed in options.seeds:
            runs.append(measure(options, *cut(corpus, seed, shots, options.types)))
            show(f"seed {seed}", runs[-1:])
        show(f"{shots} shots", runs)
    if options.full:
        parts = (read_corpus(options.corpus, split) for split in ("train", "test"))
        show("all of train", [measure(options, *parts)])
    if options.speed:
        show("speed", [speed(options, *cut(corpus, options.seeds[0], 5, options.types))])


if __name__ == "__main__":
    main()
