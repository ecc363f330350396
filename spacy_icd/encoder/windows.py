"""Cut sentences into windows of word pieces, batch them, and map the pieces back to tokens."""

from collections.abc import Iterator, Sequence
from hashlib import shake_128
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.tokens import Span
from torch import Tensor

from ..text.cleaning import MappedText
from ..text.normalising import Normaliser, Units, for_encoder
from .pooling import members

MAX_PIECES = 256
BATCH_PIECES = 1_024
# All [UNK] pieces have much the same state. Mixed at this weight with a code for their characters,
# different ones have a cosine of about 0.2, and the same ones still match.
UNKNOWN_SHARE = 0.5
# After a space, a first word gets the same pieces as anywhere else. The full stop takes the first
# position, where RoBERTa's states are more like each other than like the same word's elsewhere.
LEAD_IN = " . "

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
    # The pieces that are [UNK], each with the characters that it stands for.
    unknown: dict[int, str]
    # How many tokens each token's word is spread over, as "lay-" and "offs" are.
    spread: Tensor

    def to_tokens(self, states: Sequence[Tensor]) -> Tensor:
        """Sum each token's pieces. A token with none, such as white space, gets zeros."""
        pieces = torch.cat(list(states)).float()
        if self.unknown:
            rows = torch.tensor(list(self.unknown))
            codes = torch.stack([_code(word, pieces.shape[1]) for word in self.unknown.values()])
            own = pieces[rows]
            mixed = UNKNOWN_SHARE * own + codes * own.norm(dim=1, keepdim=True)
            pieces = pieces.index_copy(0, rows, mixed / (1 + UNKNOWN_SHARE**2) ** 0.5)
        tokens = pieces.new_zeros(self.n_tokens, pieces.shape[1])
        return tokens.index_add_(0, self.tokens, pieces[self.pieces])


def cut_windows(
    sentences: Sequence[Span], tokenizer: Any, max_pieces: int, normaliser: Normaliser | None = None
) -> Windows:
    """Windows of the sentences, as the normaliser rewrites them or else as they are."""
    units = [Units.find(sentence, normaliser) for sentence in sentences]
    rewrite = for_encoder if normaliser else MappedText.unchanged
    read = [rewrite(own.mapped.text) for own in units]
    lead = LEAD_IN if normaliser else " "
    texts = [lead + mapped.text for mapped in read]
    encoded = tokenizer(
        texts,
        truncation=True,
        max_length=max_pieces,
        stride=max_pieces // 8,
        return_overflowing_tokens=True,
        return_offsets_mapping=True,
        split_special_tokens=True,
    )
    owners, unknown_id = encoded["overflow_to_sample_mapping"], tokenizer.unk_token_id
    first_tokens = np.cumsum([0, *map(len, sentences)])
    pieces, tokens, unknown = [], [], {}
    n_pieces = 0
    for owner, ids, spans in zip(
        owners, encoded["input_ids"], encoded["offset_mapping"], strict=True
    ):
        piece, token = _links(np.array(spans).reshape(-1, 2) - len(lead), read[owner], units[owner])
        pieces.append(n_pieces + piece)
        tokens.append(first_tokens[owner] + token)
        if normaliser and unknown_id in ids:
            for i in np.flatnonzero(np.array(ids) == unknown_id).tolist():
                unknown[n_pieces + i] = texts[owner][slice(*spans[i])]
        n_pieces += len(spans)
    return Windows(
        list(map(tuple, encoded["input_ids"])),
        torch.from_numpy(np.concatenate(pieces)),
        torch.from_numpy(np.concatenate(tokens)),
        int(first_tokens[-1]),
        owners,
        unknown,
        spread(sentences, units),
    )


def spread(passages: Sequence[Span], units: Sequence[Units]) -> Tensor:
    """For each token, the number of tokens that its word has."""
    counts = [np.ones(len(passage), np.float32) for passage in passages]
    for own, found in zip(counts, units, strict=True):
        sizes = found.end_tokens - found.first_tokens
        for i in np.flatnonzero(sizes > 1).tolist():
            own[found.first_tokens[i] : found.end_tokens[i]] = sizes[i]
    return torch.from_numpy(np.concatenate(counts))


def _links(offsets: np.ndarray, read: MappedText, units: Units) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of a piece and a token of a unit that it overlaps."""
    starts, ends = offsets.T
    unit_starts, unit_ends = np.searchsorted(read.starts, [units.starts, units.ends])
    first = np.searchsorted(unit_ends, starts, side="right")
    stop = np.where(ends > starts, np.searchsorted(unit_starts, ends).clip(min=first), first)
    pieces, overlapped = (part.numpy() for part in members(first, stop))
    links, tokens = members(units.first_tokens[overlapped], units.end_tokens[overlapped])
    return pieces[links.numpy()], tokens.numpy()


def _code(word: str, width: int) -> Tensor:
    """A unit vector that depends on the word alone, and is unlike that of any other word."""
    octets = np.frombuffer(shake_128(word.encode()).digest(width), np.uint8)
    return torch.from_numpy(np.where(octets < 128, 1, -1)).float() / width**0.5


def padded_length(length: int) -> int:
    """The next of a few lengths, at most a quarter longer.

    oneDNN keeps a kernel for each shape that it meets. Between a training step's large blocks of
    memory, these keep the heap from shrinking, so with ever new shapes it grows without end.
    """
    step = max(8, 1 << max(0, length.bit_length() - 3))
    return -(-length // step) * step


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
