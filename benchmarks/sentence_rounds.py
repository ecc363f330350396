"""The classifier taught on the rounds protocol, and whether its verdict improves the events."""

import time

from spacy.language import Language

import spacy_icd
from spacy_icd.components.names import CLASSIFIER, RECOMMENDER
from spacy_icd.data.records import Record

from .classifier import types_only
from .common import blank, parser, predict, show
from .protocol import Episode, draw_episode, read_corpus, scores


def rescored(record: Record, weight: float) -> dict:
    """Suggestions are accepted by a weighted geometric mean of their score and their type's."""
    leaders = [*record["events"], *(group[0] for group in record["suggestions"])]
    kept = [
        e
        for e in leaders
        if e["score"] ** (1 - weight) * record["cats"][e["type"]] ** weight >= 0.5
    ]
    return {"events": kept, "suggestions": []}


def both(nlp: Language, episode: Episode) -> dict[str, float]:
    predicted = predict(nlp, episode.open_test)
    result = {"sentence_f1": episode.sentence_f1(predicted), **episode.score(predicted)}
    for weight in (0.15, 0.3, 0.5):
        events = [rescored(one, weight) for one in predicted]
        result[f"open_f1_rescored_{weight}"] = scores(episode.open_test, events)["f1"]
    return result


def taught(options: object, episode: Episode) -> dict[str, dict[str, float]]:
    alone, joint = blank(options, "event_classifier"), blank(options, RECOMMENDER, CLASSIFIER)
    for one in episode.rounds:
        start = time.perf_counter()
        spacy_icd.teach(alone, types_only(one.train, one.types))
        seconds = time.perf_counter() - start
        spacy_icd.teach(joint, one.train)
    f1 = episode.sentence_f1(predict(alone, episode.open_test))
    return {
        "taught from types alone": {"sentence_f1": f1, "seconds_for_the_last_ten": seconds},
        "taught with triggers": both(joint, episode),
    }


def main() -> None:
    options = parser(__doc__).parse_args()
    corpus = read_corpus(options.corpus)
    runs = [taught(options, draw_episode(corpus, seed, shots=5)) for seed in options.seeds]
    for title in runs[0]:
        show(title, [run[title] for run in runs])


if __name__ == "__main__":
    main()
