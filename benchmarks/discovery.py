"""Some types are known and others hidden in a pool: detect, cluster, and teach what is found."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby, islice
from statistics import harmonic_mean, mean
from typing import Any, NamedTuple

import numpy as np
from sklearn import metrics
from spacy.language import Language

import spacy_icd
from spacy_icd.data.formats.json_values import json_objects
from spacy_icd.data.formats.source import Source
from spacy_icd.data.records import Record
from spacy_icd.discovery.clusters import Cluster

from .common import blank, parser, scores_of, show
from .protocol import showing

MIN_TEXTS, MAX_KNOWN, MAX_NEW, TRAIN_SHARE = 30, 100, 60, 0.6
PURE = 0.8
OURS, PAPERS = (
    {"@misc": "spacy_icd.trigger_novelty.v1"},
    {"@misc": "spacy_icd.reconstruction_novelty.v1"},
)
SCORERS: dict[str, tuple[dict[str, Any], list[str]]] = {
    "default": (OURS, ["trigger_recommender"]),
    "types-only": (OURS, []),
    "paper": (PAPERS, []),
    "paper-unwhitened": (PAPERS | {"whiten": False}, []),
}


class OpenSet(NamedTuple):
    train: list[Record]
    known: list[Record]
    new: list[Record]
    empty: list[Record]
    # Texts with both a known type and a hidden one, and no other.
    mixed: list[Record]


def read_located(path: Any) -> list[Record]:
    """Where a corpus gives a trigger without offsets, its first occurrence is taken."""

    def located(text: str, event: dict[str, Any]) -> dict[str, Any]:
        start = text.find(event["trigger"]) if event["start"] is None else event["start"]
        place = {"start": start, "end": start + len(event["trigger"])} if start >= 0 else {}
        return {"type": event["type"], **place}

    return [
        Record.parse(
            {"text": row["text"], "events": [located(row["text"], e) for e in row["events"]]}
        )
        for _, row in json_objects(Source(path))
        if row["split"] != "extra_fewshot"
    ]


def draw(corpus: Sequence[Record], seed: int, n_known: int, n_new: int, n_empty: int) -> OpenSet:
    """From the texts that have one type."""
    by_type = defaultdict(list)
    for record in corpus:
        if len(record.types) == 1:
            by_type[type_of(record)].append(record)
    rng, result = random.Random(seed), OpenSet([], [], [], [], [])
    types = rng.sample(sorted(n for n in by_type if len(by_type[n]) >= MIN_TEXTS), n_known + n_new)
    for name in types[:n_known]:
        own = rng.sample(by_type[name], min(len(by_type[name]), MAX_KNOWN))
        cut = int(len(own) * TRAIN_SHARE)
        result.train.extend(showing(own[:cut], types[:n_known]))
        result.known.extend(own[cut:])
    for name in types[n_known:]:
        result.new.extend(rng.sample(by_type[name], min(len(by_type[name]), MAX_NEW)))
    result.empty.extend(rng.sample([record for record in corpus if not record.types], n_empty))
    known, new = set(types[:n_known]), set(types[n_known:])
    within = (record for record in corpus if record.types <= known | new)
    result.mixed.extend(record for record in within if record.types & known and record.types & new)
    return result


def type_of(record: Record) -> str:
    return min(record.types, default="")


def detection(nlp: Language, data: OpenSet) -> dict[str, float]:
    pool = [*data.known, *data.new, *data.empty]
    found = [doc._.novelty for doc in nlp.pipe(record.text for record in pool)]
    truth = ["known"] * len(data.known) + ["novel"] * len(data.new) + ["no_event"] * len(data.empty)
    is_new = [real == "novel" for real in truth[: len(data.known) + len(data.new)]]
    scores = [novelty.score for novelty in found[: len(is_new)]]
    result = {
        "auroc": 100 * metrics.roc_auc_score(is_new, scores),
        "auprc": 100 * metrics.average_precision_score(is_new, scores),
        "deferred": 100 * mean(novelty.verdict == "deferred" for novelty in found),
    }
    mixed = nlp.pipe(record.text for record in data.mixed[:100])
    if noticed := [doc._.novelty.verdict == "novel" for doc in mixed]:
        result["mixed_noticed"] = 100 * mean(noticed)
    for verdict in dict.fromkeys(truth):
        right = [
            real == verdict and novelty.label in (None, type_of(record))
            for record, novelty, real in zip(pool, found, truth, strict=True)
            if novelty.verdict == verdict
        ]
        result[f"{verdict}_p"] = 100 * mean(right or [0])
        result[f"{verdict}_r"] = 100 * sum(right) / truth.count(verdict)
    typed = [
        (type_of(r), novelty.label)
        for r, novelty in zip(data.known, found, strict=False)
        if novelty.label
    ]
    return result | (partition_scores(*zip(*typed, strict=True)) if typed else {})


def partition_scores(gold: Sequence[str], found: Sequence[str]) -> dict[str, float]:
    """The harmonic means of purity and inverse purity, and of BCubed precision and recall."""
    table = metrics.cluster.contingency_matrix(gold, found)
    purities = [table.max(axis).sum() / len(gold) for axis in (0, 1)]
    cubed = [(table**2 / table.sum(axis, keepdims=True)).sum() / len(gold) for axis in (0, 1)]
    return {"purity_f": 100 * harmonic_mean(purities), "bcubed_f": 100 * harmonic_mean(cubed)}


def agreement(records: Sequence[Record], groups: Sequence[int]) -> dict[str, float]:
    """A text in no cluster, numbered -1, counts as a cluster of its own."""
    gold = list(map(type_of, records))
    found = [group if group >= 0 else -number for number, group in enumerate(groups, 1)]
    return {
        "ari": 100 * metrics.adjusted_rand_score(gold, found),
        "ami": 100 * metrics.adjusted_mutual_info_score(gold, found),
        "clusters": len(np.unique([group for group in groups if group >= 0])),
    }


def clustering(nlp: Language, data: OpenSet, method: str | None) -> dict[str, float]:
    clusters = spacy_icd.discover(nlp, data.new, everything=True, method=method)
    places = {text: place for place, cluster in enumerate(clusters) for text in cluster.texts}
    return agreement(data.new, [places.get(record.text, -1) for record in data.new])


def end_to_end(nlp: Language, data: OpenSet) -> dict[str, float]:
    """Teach each type that has a pure cluster from that cluster's five most typical sentences."""
    pool = [*data.known, *data.new, *data.empty]
    types, hidden = {record.text: type_of(record) for record in pool}, set(map(type_of, data.new))
    pure: dict[str, Cluster] = {}
    for cluster in sorted(spacy_icd.discover(nlp, pool), key=lambda cluster: cluster.size):
        ((name, count),) = Counter(types[text] for text in cluster.texts).most_common(1)
        if name in hidden and count >= PURE * len(cluster.texts):
            pure[name] = cluster
    for name, cluster in pure.items():
        spacy_icd.teach(nlp, cluster.records(name)[:5])
    used = {member.text for cluster in pure.values() for member in cluster.typical}
    test = showing((r for r in data.new if type_of(r) in pure and r.text not in used), list(pure))
    recall = scores_of(nlp, test)["recall_at_k"] if test else 0
    return {"types_found": 100 * len(pure) / len(hidden), "their_recall_at_3": recall}


def open_set_options(description: str | None) -> Any:
    arguments = parser(description)
    arguments.add_argument("--known", type=int, required=True)
    arguments.add_argument("--new", type=int, required=True)
    arguments.add_argument("--empty", type=int, default=0, help="event-free texts in the pool")
    return arguments


def main() -> None:
    arguments = open_set_options(__doc__)
    arguments.add_argument("--scorer", choices=SCORERS, default="default")
    arguments.add_argument("--method")
    arguments.add_argument("--no-clusters", action="store_true", help="score the detection only")
    arguments.add_argument("--shots", type=int, help="teach only this many texts a known type")
    options = arguments.parse_args()
    corpus, (scorer, others) = read_located(options.corpus), SCORERS[options.scorer]
    runs = []
    for seed in options.seeds:
        data = draw(corpus, seed, options.known, options.new, options.empty)
        by_type = groupby(data.train, type_of)
        data = data._replace(train=[r for _, own in by_type for r in islice(own, options.shots)])
        settings = {"method": scorer}
        nlp = blank(options, *others, "novelty_detector", novelty_detector=settings)
        untriggered = [record.changed(events=[{"type": type_of(record)}]) for record in data.train]
        spacy_icd.teach(nlp, data.train if others else untriggered)
        runs.append(detection(nlp, data))
        if not options.no_clusters:
            runs[-1] |= clustering(nlp, data, options.method)
        if others and not options.no_clusters:
            runs[-1] |= end_to_end(nlp, data)
        show(f"seed {seed}", runs[-1:])
    show(options.scorer, runs)


if __name__ == "__main__":
    main()
