"""Keywords for a cluster, by LDA."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

N_KEYWORDS = 8
_TEXTS, _TOPICS = 100, 2


def keywords(texts: Sequence[Sequence[str]], everywhere: Counter[str]) -> list[str]:
    """The words of the texts' topics, less those that are as common `everywhere`."""
    if not any(texts[:_TEXTS]):
        return []
    vectorizer = CountVectorizer(analyzer=list, binary=True)
    counts = vectorizer.fit_transform(texts[:_TEXTS])
    model = LatentDirichletAllocation(_TOPICS, max_iter=5, random_state=0)
    shares = model.fit_transform(counts).mean(0)
    topics = model.components_ / model.components_.sum(1, keepdims=True)
    words = vectorizer.get_feature_names_out()
    usual = np.array([everywhere[word] for word in words]) / everywhere.total()
    weights = shares @ topics
    weights *= np.log1p(weights / usual)
    return words[np.argsort(-weights, kind="stable")[:N_KEYWORDS]].tolist()
