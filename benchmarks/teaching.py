"""The rounds protocol through `teach`, beside a phrase matcher, with the errors sorted."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

import spacy
from spacy.matcher import PhraseMatcher
from spacy.util import filter_spans

import spacy_icd
from spacy_icd.data.records import Record, Trigger, event_of

from .common import blank, parser, predict, show
from .protocol import draw_episode, read_corpus


def match_phrases(
    lang: str, rounds: Sequence[Sequence[Record]], test: Sequence[Record]
) -> tuple[list[dict[str, Any]], float]:
    """Every occurrence of a taught trigger, longest first, and the seconds to add a round."""
    nlp = spacy.blank(lang)
    matcher = PhraseMatcher(nlp.vocab, attr="LOWER")
    for train in rounds:
        start = time.perf_counter()
        for event in (event for record in train for event in record["events"]):
            matcher.add(event["type"], [nlp(event["trigger"])])
        seconds = time.perf_counter() - start
    predicted = []
    for record in test:
        spans = matcher(nlp(record.text), as_spans=True)
        groups = [
            [
                event_of(record.text, Trigger(span.start_char, span.end_char, span.label_))
                for span in spans
                if (span.start, span.end) == (longest.start, longest.end)
            ]
            for longest in filter_spans(spans)
        ]
        predicted.append({"events": [e for group in groups for e in group], "suggestions": groups})
    return predicted, seconds


def sort_errors(gold: Sequence[Record], predicted: Sequence[Record]) -> dict[str, float]:
    """Missed triggers by their cause, and wrongly accepted events that overlap none."""
    errors = Counter(
        dict.fromkeys(["boundary", "type", "below_threshold", "not_suggested", "spurious"], 0)
    )
    for record, guess in zip(gold, predicted, strict=True):
        offered = Record(events=[one for group in guess["suggestions"] for one in group]).triggers
        for missed in set(record.triggers) - set(guess.triggers):
            near = [one for one in guess.triggers if _overlap(one, missed)]
            if near:
                errors["boundary" if any(one.type == missed.type for one in near) else "type"] += 1
            else:
                errors["below_threshold" if missed in offered else "not_suggested"] += 1
        errors["spurious"] += sum(
            not any(_overlap(one, other) for other in record.triggers) for one in guess.triggers
        )
    return dict(errors)


def _overlap(one: Trigger, other: Trigger) -> bool:
    return one.start < other.end and other.start < one.end


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--shots", type=int, default=5)
    options = arguments.parse_args()
    corpus = read_corpus(options.corpus)
    ours, matcher, errors = [], [], []
    for seed in options.seeds:
        episode, nlp = draw_episode(corpus, seed, options.shots), blank(options)
        for one in episode.rounds:
            report = spacy_icd.teach(nlp, one.train)
        predicted = predict(nlp, episode.open_test)
        ours.append(episode.score(predicted) | {"stored_mb": report.stored_bytes / 1e6})
        errors.append(sort_errors(episode.open_test, predicted))
        rounds = [own.train for own in episode.rounds]
        matched, seconds = match_phrases(options.lang, rounds, episode.open_test)
        matcher.append(episode.score(matched) | {"milliseconds": 1000 * seconds})
        show(f"seed {seed}", ours[-1:])
    show(f"teach, {options.shots}-shot", ours)
    show("its errors", errors)
    show("phrase matcher", matcher)


if __name__ == "__main__":
    main()
