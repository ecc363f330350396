"""Count right and wrong triggers by type. Start, end and type must all be right."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from spacy.language import Language
from spacy.training import Example

from ..documents import from_doc, predicted_record
from ..labels import with_checked
from ..pipelines import find_pipe, predict
from ..records import Record, Trigger, trigger_types, triggers_of
from ..registry import RECOMMENDER

Counts = dict[str, Counter[str]]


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
            options = [Trigger(one["start"], one["end"], one["type"]) for one in group[:k]]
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


def summarise(counts: Counts, types: Collection[str] | None = None) -> dict[str, float]:
    """Micro-averaged percentages over `types`, or over all."""
    total: Counter[str] = Counter()
    for name in counts.keys() if types is None else counts.keys() & set(types):
        total.update(counts[name])

    def percent(part: int, whole: int) -> float:
        return round(100 * part / whole, 2) if whole else 0.0

    return {
        "triggers": total["gold"],
        "recall_at_k": percent(total["recalled"], total["gold"]),
        "suggestion_precision": percent(total["useful"], total["suggested"]),
        "precision": percent(total["right"], total["accepted"]),
        "recall": percent(total["right"], total["gold"]),
        "f1": percent(2 * total["right"], total["gold"] + total["accepted"]),
    }


def evaluate(nlp: Language, gold: Sequence[Record]) -> dict[str, Any]:
    """Scores over all types, by type, and for the newest types against the older ones."""
    recommender = find_pipe(nlp, RECOMMENDER)
    known, new, k = recommender.labels, recommender.new_labels, recommender.settings.k
    counts = count(gold, predict(nlp, gold), known, k)
    ages = {name: "new" if name in new else "old" for name in known}
    return {
        "k": k,
        "all": summarise(counts),
        "old": summarise(counts, set(known) - set(new)),
        "new": summarise(counts, new),
        "types": {
            name: {"age": ages.get(name, "unknown"), **summarise(counts, [name])}
            for name in dict.fromkeys([*known, *counts])
            if name in counts
        },
    }


def score_examples(
    examples: Iterable[Example], *, labels: Sequence[str], k: int
) -> dict[str, float]:
    """The scores that `spacy train` and `spacy evaluate` show, from 0 to 1."""
    examples = list(examples)
    gold = [from_doc(example.reference) for example in examples]
    predicted = (predicted_record(example.predicted) for example in examples)
    scores = summarise(count(gold, predicted, labels, k))
    return {
        "events_p": scores["precision"] / 100,
        "events_r": scores["recall"] / 100,
        "events_f": scores["f1"] / 100,
        "recall_at_k": scores["recall_at_k"] / 100,
        "suggestion_p": scores["suggestion_precision"] / 100,
    }
