"""Sort a heap of texts by verdict, and cluster the novel ones."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from spacy.language import Language

from ..components.base import LEARNING
from ..components.names import NOVELTY, RECOMMENDER
from ..components.reader import Reader
from ..data.changes import Change
from ..data.records import Record
from ..data.store import Store
from ..novelty.component import NoveltyDetector
from ..pipelines import find_pipe, our_components
from ..pipelines.streaming import run_batches
from ..storage.checksums import digest
from ..text.results import Novelty
from ..text.vocabulary import scratch_tokenizer
from . import MIN_CLUSTER_SIZE, clustering
from .clusters import Cluster, describe
from .passages import Finding, Passage, find
from .vectors import event_vectors

_MAPPED = 2_000


class Discovery(list[Cluster]):
    """The clusters, and what became of the other texts."""

    def __init__(self) -> None:
        # Of each distinct text, in their order.
        self.novelties: list[Novelty] = []
        # The confidently known texts, with their types.
        self.known: list[Record] = []
        self.deferred: list[Record] = []
        # Novel, but like no other.
        self.strays: list[str] = []
        # Some passages' vectors, each with its cluster's place in this list or -1.
        self.sample: tuple[np.ndarray, np.ndarray] | None = None
        self.problem: str | None = None

    @property
    def verdicts(self) -> Counter[str]:
        return Counter(novelty.verdict for novelty in self.novelties)

    def __str__(self) -> str:
        counts = ", ".join(f"{n} {verdict}" for verdict, n in self.verdicts.most_common())
        lines = [f"{len(self.novelties)} distinct texts: {counts or 'none'}."]
        lines += [
            f"  {number}. {cluster.size} texts, cohesion {cluster.cohesion:.2f}: "
            + ", ".join(cluster.triggers)
            for number, cluster in enumerate(self, 1)
        ]
        return "\n".join([*lines, *filter(None, [self.problem])])


def discover(
    nlp: Language,
    texts: Iterable[str | Mapping[str, Any]],
    *,
    method: str | None = None,
    n_clusters: int | None = None,
    min_size: int = MIN_CLUSTER_SIZE,
    everything: bool = False,
    ray: str | None = None,
) -> Discovery:
    """Propose event types that the pipeline doesn't know.

    Args:
        nlp: A pipeline with a trigger recommender or a novelty detector.
        texts: Strings or records.
        method: `linkage`, `gmm`, `kmeans`, `dbscan`, `hierarchical` or `som`; by default, the
            detector's.
        n_clusters: The number of clusters, if you know it.
        min_size: Smaller groups stay strays.
        everything: Cluster all texts, whatever their verdict.
        ray: The address of a Ray cluster to encode on, or `local`.

    Returns:
        The clusters, with the most promising first.

    Example:
        >>> clusters = spacy_icd.discover(nlp, texts)
        >>> spacy_icd.teach(nlp, clusters[0].records("Bankruptcy")[:5])
    """
    detector = detector_of(nlp)
    method = method or detector.clustering
    check_options(method, n_clusters, min_size)
    job = partial(findings, detector=detector, everything=everything)
    found = run_batches(nlp, job, distinct(texts), ray)
    return sort_out(found, detector, method, n_clusters, min_size)


def check_options(method: str, n_clusters: int | None, min_size: int) -> None:
    clustering.check_method(method)
    if min_size < 2 or (n_clusters is not None and n_clusters < 1):
        raise ValueError("min_size must be at least 2, and n_clusters at least 1.")


def detector_of(nlp: Language) -> NoveltyDetector:
    """The pipeline's own or, if it has none, one that is fitted from its examples."""
    if detector := our_components(nlp).get(NOVELTY):
        return detector
    encoder = find_pipe(nlp, RECOMMENDER).encoder
    detector = cast(NoveltyDetector, nlp.create_pipe(NOVELTY))
    with LEARNING:
        change = Change(Store(), detector.examples.store)
        detector.model = detector.fit(detector.model, change, Reader(nlp, encoder))
    return detector


def distinct(texts: Iterable[str | Mapping[str, Any]]) -> Iterator[Record]:
    """Letter case and spacing don't tell two texts apart."""
    if isinstance(texts, str | Mapping):
        raise ValueError("expected a list of texts. Put a single one in a list.")
    seen: set[int] = set()
    for number, given in enumerate(texts, 1):
        origin = given.origin if isinstance(given, Record) else f"text {number}"
        record = Record.parse({"text": given} if isinstance(given, str) else given, origin)
        if (key := digest(record.text.casefold().split())) not in seen:
            seen.add(key)
            yield record


def findings(
    nlp: Language, records: Sequence[Record], detector: NoveltyDetector, everything: bool
) -> list[Finding]:
    docs = list(map(scratch_tokenizer(nlp), (record.text for record in records)))
    if recommender := our_components(nlp).get(RECOMMENDER):
        docs = list(recommender.pipe(docs))
    return list(find(detector, docs, everything))


def sort_out(
    found: Iterable[tuple[Record, Finding]],
    detector: NoveltyDetector,
    method: str,
    n_clusters: int | None,
    min_size: int,
) -> Discovery:
    result = Discovery()
    texts: list[str] = []
    passages: list[Passage] = []
    for record, (novelty, labels, own) in found:
        result.novelties.append(novelty)
        if novelty.verdict == "known":
            events = [{"type": label} for label in labels]
            result.known.append(record.unlabelled(events=events, checked_types=labels))
        elif novelty.verdict == "deferred":
            result.deferred.append(record.unlabelled())
        texts += [record.text] * len(own)
        passages += own
    if len(passages) < min_size:
        result.strays = list(dict.fromkeys(texts))
        result.problem = (
            f"Too few novel texts to cluster: {len(passages)}, and a cluster needs {min_size}. "
            "Give more text."
        )
        return result

    vectors = event_vectors(passages, detector.fitted.eventness.background)
    groups = clustering.cluster(vectors, method, min_size, n_clusters)
    clusters = describe(texts, passages, vectors, groups)
    # Those that promise most come first.
    order = np.argsort(
        [-cluster.cohesion * np.log(cluster.size + 1) for cluster in clusters], kind="stable"
    )
    result += (clusters[i] for i in order)
    clustered = {text for cluster in result for text in cluster.texts}
    result.strays = [text for text in dict.fromkeys(texts) if text not in clustered]
    if not result:
        result.problem = f"No {min_size} novel texts are alike. Give more text."
    places = np.concatenate([order.argsort(), [clustering.STRAY]])
    step = -(-len(vectors) // _MAPPED)
    result.sample = vectors[::step].copy(), places[groups[::step]]
    return result
