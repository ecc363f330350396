"""Cut sentences into windows of word pieces, batch them, and map the pieces back to tokens."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.tokens import Span
from torch import Tensor

from ..text.sentences import token_offsets

MAX_PIECES = 256
BATCH_PIECES = 1_024

Window = tuple[int, ...]


class Windows(NamedTuple):
    """Windows, and links from their pieces to the tokens that these overlap.

    Pieces and tokens are both numbered straight through.
    """

    ids: list[Window]
    pieces: Tensor
    tokens: Tensor
    n_tokens: int
    # The number of each window's sentence.
    owners: list[int]

    def to_tokens(self, states: Sequence[Tensor]) -> Tensor:
        """Sum each token's pieces. A token with none, such as white space, gets zeros."""
        pieces = torch.cat(list(states)).float()
        tokens = pieces.new_zeros(self.n_tokens, pieces.shape[1])
        return tokens.index_add_(0, self.tokens, pieces[self.pieces])


def cut_windows(sentences: Sequence[Span], tokenizer: Any, max_pieces: int) -> Windows:
    encoded = tokenizer(
        # With a space in front, a first word gets the same pieces as anywhere else.
        [f" {sentence.text}" for sentence in sentences],
        truncation=True,
        max_length=max_pieces,
        stride=max_pieces // 8,
        return_overflowing_tokens=True,
        return_offsets_mapping=True,
        split_special_tokens=True,
    )
    offsets = [token_offsets(sentence) for sentence in sentences]
    first_tokens = np.cumsum([0, *map(len, sentences)])
    pieces, tokens = [], []
    n_pieces = 0
    for owner, spans in zip(
        encoded["overflow_to_sample_mapping"], encoded["offset_mapping"], strict=True
    ):
        token_starts, token_ends = offsets[owner]
        starts, ends = np.array(spans).reshape(-1, 2).T + sentences[owner].start_char - 1
        first = np.searchsorted(token_ends, starts, side="right")
        counts = (np.searchsorted(token_starts, ends) - first).clip(min=0) * (ends > starts)
        piece, step = np.nonzero(np.arange(counts.max(initial=0)) < counts[:, None])
        pieces.append(n_pieces + piece)
        tokens.append(first_tokens[owner] + first[piece] + step)
        n_pieces += len(spans)
    return Windows(
        list(map(tuple, encoded["input_ids"])),
        torch.from_numpy(np.concatenate(pieces)),
        torch.from_numpy(np.concatenate(tokens)),
        int(first_tokens[-1]),
        encoded["overflow_to_sample_mapping"],
    )


def batch_windows(windows: Sequence[Window], evenness: float = 0.75) -> Iterator[list[Window]]:
    """Batches in which the shortest has at least `evenness` of the longest's length."""
    batch: list[Window] = []
    for window in sorted(windows, key=len, reverse=True):
        if batch and (
            (len(batch) + 1) * len(batch[0]) > BATCH_PIECES
            or len(window) < evenness * len(batch[0])
        ):
            yield batch
            batch = []
        batch.append(window)
    if batch:
        yield batch
