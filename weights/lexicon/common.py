"""What the two languages' lexicons are both built with."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from transformers import AutoModel, AutoTokenizer

from spacy_icd.triggers.definitions.lexicon import Form, Lexicon, unit

WIDTH = 160


class Entry(NamedTuple):
    word: str
    form: Form
    frequency: float
    eventness: float
    lemma: int


def assemble(entries: Iterable[Entry], senses: np.ndarray, vectors: np.ndarray) -> Lexicon:
    words, *columns = zip(*sorted(entries, key=lambda entry: -entry.frequency), strict=True)
    return Lexicon(list(words), *map(np.array, columns), senses, vectors)


@torch.no_grad()
def embed(words: Sequence[str], name: str) -> np.ndarray:
    """Each word on its own, through a sentence embedder."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModel.from_pretrained(name, dtype=torch.bfloat16)
    order = np.argsort([len(ids) for ids in tokenizer(list(words))["input_ids"]], kind="stable")
    sums = []
    for rows in np.array_split(order, len(words) // 256 + 1):
        batch = tokenizer([words[row] for row in rows], padding=True, return_tensors="pt")
        sums.append((model(**batch)[0].float() * batch["attention_mask"][..., None]).sum(1))
    return unit(torch.cat(sums).numpy()[order.argsort()])


def reduced(vectors: np.ndarray) -> np.ndarray:
    """The main components, half whitened, so that a few broad topics don't decide every cosine."""
    centred = vectors - vectors.mean(0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return unit(centred @ (axes[:, -WIDTH:] * variances[-WIDTH:] ** -0.25))


def matrix(rows: Sequence[Iterable[tuple[int, float]]], width: int) -> csr_array:
    """From each row's pairs of column and value."""
    cells = [(i, column, value) for i, row in enumerate(rows) for column, value in row]
    numbers, columns, values = zip(*cells, strict=True)
    return csr_array((values, (numbers, columns)), (len(rows), width), np.float32)
