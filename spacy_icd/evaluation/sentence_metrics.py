"""Count right and wrong types of whole texts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from spacy.training import Example

from ..data.docs import from_doc
from ..data.labels import with_checked
from ..data.records import Record, event_types
from .counts import Counts, as_spacy, summarise


def count_types(
    gold: Sequence[Record], predicted: Iterable[Mapping[str, Any]], known: Sequence[str]
) -> Counts:
    """A predicted type counts as wrong only if someone looked for it."""
    counts: Counts = defaultdict(Counter)
    for record, guess in zip(
        with_checked(gold, event_types(gold) or known), predicted, strict=True
    ):
        cats = guess.get("cats", {})
        for name in record.types:
            counts[name].update(gold=1)
        for name in record.types | record.looked_for:
            if cats.get(name, 0) >= 0.5:
                counts[name].update(accepted=1, right=name in record.types)
    return dict(counts)


def score_examples(examples: Iterable[Example], *, labels: Sequence[str]) -> dict[str, Any]:
    """The scores that `spacy train` and `spacy evaluate` show, from 0 to 1."""
    examples = list(examples)
    gold = [from_doc(example.reference) for example in examples]
    counts = count_types(gold, ({"cats": e.predicted.cats} for e in examples), labels)
    overall = as_spacy(summarise(counts))
    # `spacy evaluate` shows only the names that it knows, which a textcat may need for itself.
    shown = {
        "cats_score": overall["f"],
        "cats_score_desc": "micro F",
        "cats_f_per_type": {name: as_spacy(summarise(counts, [name])) for name in counts},
    }
    has_textcat = any(example.predicted.cats.keys() - set(labels) for example in examples)
    scores = {f"types_{letter}": value for letter, value in overall.items()}
    return scores if has_textcat else scores | shown
