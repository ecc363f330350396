"""From counts by type to precision, recall and F1."""

from collections import Counter
from collections.abc import Collection

Counts = dict[str, Counter[str]]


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


def as_spacy(scores: dict[str, float]) -> dict[str, float]:
    return {key[0]: scores[key] / 100 for key in ("precision", "recall", "f1")}
