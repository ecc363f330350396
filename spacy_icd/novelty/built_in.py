"""Built-in sentences, which show what events of any type look like, and what ordinary text does.

A language model wrote and labelled them for this project. Each line of `sentences/LANG.txt` is a
sentence, with square brackets around its triggers, if it has any.
"""

import re
from dataclasses import replace
from importlib.resources import files
from itertools import accumulate, batched
from threading import Lock

import numpy as np
import spacy
from cachetools import LRUCache, cached

from ..components.bags.bag import Bag
from ..components.bags.reading import map_sentences
from ..encoder.component import Encoder
from .eventness import Prior, fit_prior
from .examples import Known

# The events have no types. They are dealt into groups, so that each can be left out in turn.
_GROUPS = 3


def _key(encoder: Encoder) -> tuple:
    return encoder.lang, encoder.fingerprint, encoder.normalises


@cached(LRUCache(4), _key, Lock())
def built_in_prior(encoder: Encoder) -> Prior | None:
    """From the sentences as this encoder reads them. Not every language has any."""
    file = files(__package__) / "sentences" / f"{encoder.lang}.txt"
    if not file.is_file():
        return None
    lines = [re.split(r"[\[\]]", line) for line in file.read_text("utf-8").splitlines()]
    docs = list(map(spacy.blank(encoder.lang), map("".join, lines)))
    events: list[Known] = []
    ordinary = []
    for parts, (words, *_) in zip(lines, map_sentences(encoder, docs, list), strict=True):
        bag = replace(Bag.of_vectors(words.vectors), is_common=words.is_common)
        edges = list(accumulate(map(len, parts)))
        if marks := [words.within(*edge) for edge in batched(edges[:-1], 2, strict=True)]:
            events.append(Known(str(len(events) % _GROUPS), bag, np.any(marks, axis=0), True))
        else:
            ordinary.append(bag)
    return fit_prior(events, ordinary)
