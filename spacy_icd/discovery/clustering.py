"""Group event vectors, without being told how many groups there are."""

from collections.abc import Callable

import numpy as np
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, kmeans_plusplus
from sklearn.decomposition import PCA
from sklearn.metrics import euclidean_distances, pairwise_distances_argmin, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from .constants import (
    LINKAGE_COSINE,
    MAX_CLUSTERED,
    MAX_CLUSTERS,
    ONE_KIND_COSINE,
    SAME_COSINE,
    SILHOUETTE_TOLERANCE,
    STRAY_SHARE,
)

STRAY = -1

Method = Callable[[np.ndarray, int], np.ndarray]


def kmeans(points: np.ndarray, size: int) -> np.ndarray:
    return KMeans(size, n_init=3, random_state=0).fit_predict(points)


def gmm(points: np.ndarray, size: int) -> np.ndarray:
    means = centres(points, kmeans(points, size))
    # One shared covariance: a wide component of its own would swallow its neighbours' edges.
    mixture = GaussianMixture(
        len(means), covariance_type="tied", reg_covar=1e-3, means_init=means, random_state=0
    )
    return mixture.fit_predict(points.astype(np.float64))


def hierarchical(points: np.ndarray, size: int) -> np.ndarray:
    return AgglomerativeClustering(size).fit_predict(points)


def som(points: np.ndarray, size: int) -> np.ndarray:
    """A self-organising map with a node for each group, trained in batches."""
    side = int(np.ceil(size**0.5))
    distances = euclidean_distances(np.transpose(np.divmod(np.arange(size), side)), squared=True)
    nodes, _ = kmeans_plusplus(points, size, random_state=0)
    for radius in np.geomspace(0.5, 0.1, 30):
        # Each point draws its nearest node, and that node's neighbours on the grid less.
        pulls = np.exp(-distances / (2 * radius**2))[pairwise_distances_argmin(points, nodes)]
        nodes = pulls.T @ points / pulls.sum(0).clip(min=1e-300)[:, None]
    return pairwise_distances_argmin(points, nodes)


METHODS: dict[str, Method | None] = {
    "gmm": gmm,
    "kmeans": kmeans,
    "hierarchical": hierarchical,
    "dbscan": None,
    "som": som,
    # Average linkage peels off single texts, so it can't be asked for a number of groups.
    "linkage": hierarchical,
}


def check_method(method: str) -> None:
    if method not in METHODS:
        raise ValueError(f"can't cluster by {method!r}. Name one of: {', '.join(METHODS)}.")


def cluster(vectors: np.ndarray, method: str, min_size: int, size: int | None = None) -> np.ndarray:
    """Each unit vector's group, counted from 0, or STRAY. `size` fixes the number of groups."""
    sample = np.sort(np.random.RandomState(0).permutation(len(vectors))[:MAX_CLUSTERED])
    # Different texts may share their novel sentence.
    n_distinct = len(np.unique(vectors[sample], axis=0))
    if n_distinct == 1:
        return np.zeros(len(vectors), np.int64)
    width = int(np.clip(0.6 * len(sample) ** 0.5, 10, 48))
    reduction = PCA(min(width, *vectors[sample].shape), random_state=0).fit(vectors[sample])
    points = normalize(reduction.transform(vectors))
    if method == "linkage" and not size:
        found = _linkage(vectors[sample], min_size)
    elif grouping := METHODS[method]:
        wanted = size or _best_size(points[sample], min_size, n_distinct)
        found = grouping(points[sample], min(wanted, n_distinct))
    else:
        found = _dbscan(points[sample], min_size)
    if (found == STRAY).all():
        return np.full(len(vectors), STRAY)
    found = _renumbered(found if size else _merged(vectors[sample], _renumbered(found)))

    groups = (points @ normalize(centres(points[sample], found)).T).argmax(1)
    groups[sample] = found
    for group in range(groups.max() + 1):
        (members,) = np.nonzero(groups == group)
        likeness = vectors[members] @ vectors[members].mean(0)
        is_close = likeness >= STRAY_SHARE * np.median(likeness)
        groups[members[~is_close] if is_close.sum() >= min_size else members] = STRAY
    return _renumbered(groups)


def centres(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.stack(
        [points[groups == group].mean(0) for group in np.unique(groups[groups != STRAY])]
    )


def _best_size(points: np.ndarray, min_size: int, n_distinct: int) -> int:
    """By the silhouette of k-means, where a text in too small a group counts as undecided."""
    most = min(MAX_CLUSTERS, n_distinct, len(points) // min_size, round(1.2 * len(points) ** 0.5))
    if most < 2:
        return 1
    sizes = np.unique(np.geomspace(2, most, 24).round().astype(int)).tolist()
    tries = (kmeans(points, size) for size in sizes)
    silhouettes = np.array(
        [
            _silhouette(points, found) * (np.bincount(found)[found] >= min_size).mean()
            for found in tries
        ]
    )
    return sizes[np.argmax(silhouettes >= silhouettes.max() - SILHOUETTE_TOLERANCE)]


def _linkage(vectors: np.ndarray, min_size: int) -> np.ndarray:
    """Unlike a partition, it leaves the texts that are like no others out of every group."""
    joining = AgglomerativeClustering(
        None, metric="precomputed", linkage="average", distance_threshold=1 - LINKAGE_COSINE
    )
    groups = joining.fit_predict((1 - vectors @ vectors.T).clip(min=0))
    sizes = np.bincount(groups)
    largest = np.argsort(-sizes, kind="stable")[:MAX_CLUSTERS]
    return np.where(np.isin(groups, largest) & (sizes[groups] >= min_size), groups, STRAY)


def _dbscan(points: np.ndarray, min_size: int) -> np.ndarray:
    """At the radius that best separates the groups, where a stray counts as undecided."""
    reach = NearestNeighbors(n_neighbors=min_size).fit(points).kneighbors(points)[0][:, -1]
    radii = np.quantile(reach, np.linspace(0.2, 0.95, 10)).clip(min=1e-3)
    tries = [DBSCAN(radius, min_samples=min_size).fit_predict(points) for radius in radii]
    return max(
        reversed(tries), key=lambda found: _silhouette(points, found) * (found != STRAY).mean()
    )


def _silhouette(points: np.ndarray, groups: np.ndarray) -> float:
    points, groups = points[groups != STRAY], groups[groups != STRAY]
    is_defined = 1 < len(set(groups)) < len(groups)
    return silhouette_score(points, groups, metric="cosine") if is_defined else 0.0


def _merged(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The silhouette splits even a heap of one kind, since it can't judge a single group."""
    while groups.max() > 0:
        directions = normalize(centres(vectors, groups))
        cosines = directions @ directions.T
        first, other = np.unravel_index(np.triu(cosines, 1).argmax(), cosines.shape)
        if (
            cosines[first, other] < SAME_COSINE and cosines.min() < ONE_KIND_COSINE
        ) or first == other:
            break
        groups = _renumbered(np.where(groups == other, first, groups))
    return groups


def _renumbered(groups: np.ndarray) -> np.ndarray:
    return np.unique(np.concatenate([groups, [STRAY]]), return_inverse=True)[1][:-1] - 1
