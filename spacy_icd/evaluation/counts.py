"""From counts by type to precision, recall and F1."""

from collections import Counter
from collections.abc import Collection

Counts = dict[str, Counter[str]]


def summarise(counts: Counts, types: Collection[str] | None = None) -> dict[str, float]:
    """Micro-averaged percentages over `types`, or over all."""
    count = total(counts, types)
    return {
        "triggers": count["gold"],
        "recall_at_k": percent(count["recalled"], count["gold"]),
        "suggestion_precision": percent(count["useful"], count["suggested"]),
        **rates(count),
    }


def total(counts: Counts, types: Collection[str] | None = None) -> Counter[str]:
    names = counts.keys() if types is None else counts.keys() & set(types)
    return sum((counts[name] for name in names), Counter())


def rates(count: Counter[str]) -> dict[str, float]:
    return {
        "precision": percent(count["right"], count["accepted"]),
        "recall": percent(count["right"], count["gold"]),
        "f1": percent(2 * count["right"], count["gold"] + count["accepted"]),
    }


def percent(part: int, whole: int) -> float:
    return round(100 * part / whole, 2) if whole else 0.0


def as_spacy(scores: dict[str, float]) -> dict[str, float]:
    return {key[0]: scores[key] / 100 for key in ("precision", "recall", "f1")}
