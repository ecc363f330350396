"""Score arguments and status on the labelled triggers that were found.

That keeps them apart from detection. An event whose label lacks the key is not scored for it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from ..data.records import STATUSES, Record
from ..data.validation import identity
from .counts import Counts, as_spacy, rates, total

type Event = Mapping[str, Any]
# The counts of each type, by role or by status.
type ByType = dict[str, Counts]


class Match(NamedTuple):
    """The labelled and the predicted events of one trigger and type."""

    type: str
    gold: list[Event]
    predicted: list[Event]


def count_arguments(gold: Sequence[Record], predicted: Sequence[Mapping[str, Any]]) -> ByType:
    """An argument is right if its role and both its offsets are."""
    counts: ByType = defaultdict(lambda: defaultdict(Counter))
    for match in _matches(gold, predicted, "arguments"):
        expected, found = (
            {(a["role"], a["start"], a["end"]) for e in events for a in e.get("arguments", ())}
            for events in (match.gold, match.predicted)
        )
        for span in expected:
            counts[match.type][span[0]].update(gold=1, gold_overlapped=_overlaps(span, found))
        for span in found:
            counts[match.type][span[0]].update(
                accepted=1, right=span in expected, accepted_overlapped=_overlaps(span, expected)
            )
    return dict(counts)


def count_statuses(gold: Sequence[Record], predicted: Sequence[Mapping[str, Any]]) -> ByType:
    counts: ByType = defaultdict(lambda: defaultdict(Counter))
    for match in _matches(gold, predicted, "status"):
        expected = next(event["status"] for event in match.gold if "status" in event)
        found = match.predicted[0].get("status", "actual")
        counts[match.type][expected].update(gold=1)
        counts[match.type][found].update(accepted=1, right=found == expected)
    return dict(counts)


def argument_scores(counts: ByType, types: Collection[str] | None = None) -> dict[str, Any]:
    """Micro-averaged over `types`, or over all."""
    by_role = _merged(counts, types)
    roles = {role: _argument_row(by_role[role]) for role in sorted(by_role)}
    return {**_argument_row(total(by_role)), "roles": roles}


def status_scores(counts: ByType, types: Collection[str] | None = None) -> dict[str, Any]:
    """The F1 is the mean over the statuses that the labels have, since most events are actual."""
    merged = _merged(counts, types)
    rows = {s: {"events": merged[s]["gold"], **rates(merged[s])} for s in STATUSES if s in merged}
    f1 = fmean([row["f1"] for row in rows.values() if row["events"]] or [0])
    return {"events": total(merged)["gold"], "f1": round(f1, 2), "statuses": rows}


def spacy_scores(gold: Sequence[Record], predicted: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """From 0 to 1, under spaCy's kind of name. Those that can't be scored are None."""
    arguments, statuses = count_arguments(gold, predicted), count_statuses(gold, predicted)
    status = status_scores(statuses)
    overall = as_spacy(argument_scores(arguments)) if arguments else dict.fromkeys("prf")
    return {
        **{f"arguments_{letter}": value for letter, value in overall.items()},
        "arguments_per_type": {
            f"{name}: {role}": as_spacy(rates(by_role[role]))
            for name, by_role in arguments.items()
            for role in sorted(by_role)
        },
        "status_f": status["f1"] / 100 if statuses else None,
        "status_per_type": {f"({s})": as_spacy(row) for s, row in status["statuses"].items()},
    }


def _matches(
    gold: Sequence[Record], predicted: Sequence[Mapping[str, Any]], key: str
) -> Iterator[Match]:
    """Those whose label has `key`; none if the pipeline never says it."""
    if not any(key in event for guess in predicted for event in guess.get("events", ())):
        return
    for record, guess in zip(gold, predicted, strict=True):
        found = _by_trigger(guess["events"])
        for trigger, events in _by_trigger(record.get("events", ())).items():
            if trigger in found and any(key in event for event in events):
                yield Match(events[0]["type"], events, found[trigger])


def _by_trigger(events: Iterable[Event]) -> dict[Any, list[Event]]:
    grouped = defaultdict(list)
    for event in events:
        grouped[identity(event)].append(event)
    return grouped


def _overlaps(span: tuple[str, int, int], others: Iterable[tuple[str, int, int]]) -> bool:
    role, start, end = span
    return any(role == name and start < last and first < end for name, first, last in others)


def _merged(counts: ByType, types: Collection[str] | None) -> Counts:
    merged: Counts = defaultdict(Counter)
    for name in counts.keys() if types is None else counts.keys() & set(types):
        for key, own in counts[name].items():
            merged[key].update(own)
    return merged


def _argument_row(count: Counter[str]) -> dict[str, float]:
    recall = count["gold_overlapped"] / max(1, count["gold"])
    precision = count["accepted_overlapped"] / max(1, count["accepted"])
    overlap_f1 = round(200 * precision * recall / (precision + recall or 1), 2)
    return {"arguments": count["gold"], **rates(count), "overlap_f1": overlap_f1}
