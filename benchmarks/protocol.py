"""The rounds protocol: how a corpus is cut into rounds, and how a pipeline is scored on them."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import spacy_icd
from spacy_icd.data import formats
from spacy_icd.data.records import Record
from spacy_icd.evaluation.counts import summarise
from spacy_icd.evaluation.metrics import count
from spacy_icd.evaluation.sentence_metrics import count_types

FIRST_SHOTS, LATER_POOL, HELD_OUT, TYPES_A_ROUND = 70, 10, 20, 2


@dataclass(frozen=True)
class Round:
    types: list[str]  # All that are known by then.
    train: list[Record]
    dev: list[Record]
    test: list[Record]


@dataclass(frozen=True)
class Episode:
    rounds: list[Round]
    unrelated: list[Record]

    def write(self, folder: Path, parts: Sequence[str] = ("train", "dev", "test")) -> None:
        for number, one in enumerate(self.rounds, 1):
            for part in parts:
                formats.write(getattr(one, part), folder / f"round-{number}.{part}.jsonl")

    @property
    def open_test(self) -> list[Record]:
        return [*self.rounds[-1].test, *self.unrelated]

    def score(self, predicted: Sequence[Mapping[str, Any]]) -> dict[str, float]:
        """Score predictions for `open_test`: suggestions on its test part, and F1 on all."""
        last = self.rounds[-1]
        closed = scores(last.test, predicted[: len(last.test)])
        taught = {word for one in self.rounds for word in _words(one.train)}
        unseen = [_only_unseen(record, taught) for record in last.test]
        return {
            "recall_at_3": closed["recall_at_k"],
            "suggestion_p": closed["suggestion_precision"],
            "open_f1": scores(self.open_test, predicted)["f1"],
            "unseen_recall_at_3": scores(unseen, predicted[: len(unseen)])["recall_at_k"],
            "unseen_recall": scores(unseen, predicted[: len(unseen)])["recall"],
        }

    def sentence_f1(self, predicted: Sequence[Mapping[str, Any]]) -> float:
        return summarise(count_types(self.open_test, predicted, ()))["f1"]


def read_corpus(path: Path, *splits: str) -> list[Record]:
    """A corpus is a file of records, each with its `split`."""
    records = spacy_icd.read(path)
    if splits:
        return [record for record in records if record["split"] in splits]
    return [record for record in records if record.get("split") != "extra_fewshot"]


def showing(records: Iterable[Record], types: Sequence[str]) -> list[Record]:
    """The records as if only these types had been looked for."""
    return [
        Record(
            text=record.text,
            events=[event for event in record["events"] if event["type"] in types],
            checked_types=list(types),
        )
        for record in records
    ]


def scores(gold: Sequence[Record], predicted: Iterable[Mapping[str, Any]]) -> dict[str, float]:
    return summarise(count(gold, predicted, (), 3))


def commonest_types(corpus: Sequence[Record]) -> Counter[str]:
    sizes = Counter(name for record in corpus for name in record.types)
    return Counter(dict(sorted(sizes.items(), key=lambda item: (-item[1], item[0]))))


def draw_episode(corpus: Sequence[Record], seed: int, shots: int, n_types: int = 10) -> Episode:
    """The commonest types, two a round. No text is used twice, and shots move only `train`."""
    rng = random.Random(seed)
    sizes = dict(commonest_types(corpus).most_common(n_types))
    ample = FIRST_SHOTS + LATER_POOL + 2 * HELD_OUT
    first = rng.sample([name for name in sizes if sizes[name] >= ample], TYPES_A_ROUND)
    rest = [name for name in sizes if name not in first]
    rng.shuffle(rest)
    order = [*first, *rest]

    # The rarest types draw first, while their texts are still free.
    free = {record.text: record for record in corpus}
    drawn = {}
    for name in sorted(order, key=sizes.__getitem__):
        wanted = 2 * HELD_OUT + (FIRST_SHOTS if name in first else LATER_POOL)
        own = rng.sample([record for record in free.values() if name in record.types], wanted)
        drawn[name] = [free.pop(record.text) for record in own]

    def part(names: Sequence[str], start: int, size: int, known: Sequence[str]) -> list[Record]:
        return showing((one for name in names for one in drawn[name][start : start + size]), known)

    rounds = []
    for stop in range(TYPES_A_ROUND, len(order) + 1, TYPES_A_ROUND):
        known = order[:stop]
        train = part(known[-TYPES_A_ROUND:], 2 * HELD_OUT, shots if rounds else FIRST_SHOTS, known)
        dev, test = (part(known, start, HELD_OUT, known) for start in (0, HELD_OUT))
        rounds.append(Round(known, train, dev, test))
    others = [record for record in corpus if record.types.isdisjoint(order)]
    return Episode(rounds, showing(rng.sample(others, min(len(others), HELD_OUT * n_types)), order))


def _words(records: Iterable[Record]) -> set[tuple[str, str]]:
    return {(e["type"], e["trigger"].lower()) for record in records for e in record["events"]}


def _only_unseen(record: Record, taught: set[tuple[str, str]]) -> Record:
    events = [e for e in record["events"] if (e["type"], e["trigger"].lower()) not in taught]
    return record.changed(events=events)
