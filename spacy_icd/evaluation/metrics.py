"""Count right and wrong triggers by type. Start, end and type must all be right."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from spacy.language import Language
from spacy.training import Example

from ..components.names import CLASSIFIER, RECOMMENDER
from ..data.docs import from_doc
from ..data.labels import with_checked
from ..data.records import Record, Trigger, trigger_types, triggers_of
from ..pipelines import our_components, predict
from ..text.results import to_record
from . import details
from .counts import Counts, as_spacy, summarise
from .sentence_metrics import count_types


def count(
    gold: Sequence[Record], predicted: Iterable[Mapping[str, Any]], known: Sequence[str], k: int
) -> Counts:
    """A prediction counts as wrong only if someone looked for its type, or rejected it."""
    counts: Counts = defaultdict(Counter)
    for record, guess in zip(
        with_checked(gold, trigger_types(gold) or known), predicted, strict=True
    ):
        expected, checked = set(record.triggers), record.checked
        judged = expected.union(record.rejected)
        offered: set[Trigger] = set()
        for group in guess["suggestions"]:
            options = [
                Trigger(option["start"], option["end"], option["type"]) for option in group[:k]
            ]
            offered.update(options)
            if options[0].type in checked or judged.intersection(options):
                is_useful = bool(expected.intersection(options))
                counts[options[0].type].update(suggested=1, useful=is_useful)
        for trigger in expected:
            counts[trigger.type].update(gold=1, recalled=trigger in offered)
        for trigger in triggers_of(guess["events"]):
            if trigger.type in checked or trigger in judged:
                counts[trigger.type].update(accepted=1, right=trigger in expected)
    return dict(counts)


def evaluate(nlp: Language, gold: Sequence[Record]) -> dict[str, Any]:
    """The recommender's scores, and under "sentences" the classifier's, as the pipeline has them.

    "arguments" and "status" are there if both the labels and the pipeline give them.
    Each has scores over all types, by type, and for the newest types against the older ones.
    """
    components, predicted = our_components(nlp), list(predict(nlp, gold))
    scores: dict[str, Any] = {}
    if recommender := components.get(RECOMMENDER):
        k = recommender.settings.k
        scores = {"k": k, **_by_age(count(gold, predicted, recommender.labels, k), recommender)}
        if arguments := details.count_arguments(gold, predicted):
            scores["arguments"] = _by_age(arguments, recommender, details.argument_scores)
        if statuses := details.count_statuses(gold, predicted):
            scores["status"] = _by_age(statuses, recommender, details.status_scores)
    if classifier := components.get(CLASSIFIER):
        by_age = _by_age(count_types(gold, predicted, classifier.labels), classifier)
        for row in (*(by_age[group] for group in ("all", "old", "new")), *by_age["types"].values()):
            row["texts"] = row.pop("triggers")
            del row["recall_at_k"], row["suggestion_precision"]
        scores["sentences"] = by_age
    return scores


def _by_age(
    counts: Mapping[str, Any], component: Any, summarise: Callable[..., dict] = summarise
) -> dict[str, Any]:
    known, new = component.labels, component.new_labels
    ages = {name: "new" if name in new else "old" for name in known}
    return {
        "all": summarise(counts),
        "old": summarise(counts, set(known) - set(new)),
        "new": summarise(counts, new),
        "types": {
            name: {"age": ages.get(name, "unknown"), **summarise(counts, [name])}
            for name in dict.fromkeys([*known, *counts])
            if name in counts
        },
    }


def score_examples(examples: Iterable[Example], *, labels: Sequence[str], k: int) -> dict[str, Any]:
    """The scores that `spacy train` and `spacy evaluate` show, from 0 to 1."""
    examples = list(examples)
    gold = [from_doc(example.reference) for example in examples]
    predicted = [to_record(example.predicted) for example in examples]
    counts = count(gold, predicted, labels, k)
    scores, overall = summarise(counts), as_spacy(summarise(counts))
    # `spacy evaluate` shows only the names that it knows, and "sc" is its default for spans.
    detailed = details.spacy_scores(gold, predicted)
    shown = {
        **{f"spans_sc_{letter}": value for letter, value in overall.items()},
        "spans_sc_per_type": {
            **{name: as_spacy(summarise(counts, [name])) for name in counts},
            **detailed["arguments_per_type"],
            **detailed["status_per_type"],
        },
    }
    has_spancat = any("sc" in example.predicted.spans for example in examples)
    return {
        **({} if has_spancat else shown),
        "events_p": scores["precision"] / 100,
        "events_r": scores["recall"] / 100,
        "events_f": scores["f1"] / 100,
        "recall_at_k": scores["recall_at_k"] / 100,
        "suggestion_p": scores["suggestion_precision"] / 100,
        **detailed,
    }
