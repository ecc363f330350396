"""One logit for each sentence and type, from both parts of the model, and the words behind it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..components.bags.reading import Words
from ..encoder.component import Encoder
from .constants import HALF_WEIGHT_TEXTS, MAX_TOWER_LOGIT, TOWER_GATE
from .model import ClassifierModel
from .settings import Settings
from .towers import Attention

NO_WORD_LOGIT = -20.0


class Judgement(NamedTuple):
    words: Words
    logits: Tensor  # [types]
    # For each type that is present, by its column: how much each word counted.
    attention: dict[int, Tensor]


def linear_logits(model: ClassifierModel, words: Words) -> Tensor:
    """[words + 1, types]. The last row stands for a sentence with no word."""
    logits = model.word_logits(words.vectors)
    return torch.nn.functional.pad(logits, (0, 0, 0, 1), value=NO_WORD_LOGIT)


def tower_gate(logits: Tensor, settings: Settings) -> Tensor:
    """How much the towers count, from 0 to 1, given the linear logits."""
    if not settings.linear_weight:
        return torch.ones_like(logits)
    closed, opened = TOWER_GATE
    return ((logits - closed) / (opened - closed)).clamp(0, 1)


def judge(
    encoder: Encoder, model: ClassifierModel, settings: Settings, chunk: Sequence[Words]
) -> list[Judgement]:
    by_word = [linear_logits(model, words) for words in chunk]
    logits = torch.stack([own.amax(0) for own in by_word])
    looks: dict[tuple[int, int], Tensor] = {}
    if model.trained and settings.linear_weight < 1:
        columns = model.tower_columns
        linear = logits[:, columns]
        shares = (
            tower_gate(linear, settings) * torch.tensor([bool(w.texts) for w in chunk])[:, None]
        )
        counts = torch.tensor(list(model.trained.values()))
        shares *= counts / (counts + HALF_WEIGHT_TEXTS) if settings.linear_weight else counts > 0
        if asked := shares.any(1).nonzero()[:, 0].tolist():
            sentences = [chunk[i] for i in asked]
            votes, seen = _ask_towers(encoder, model, settings, sentences, shares[asked] > 0)
            linear[asked] += shares[asked] * (votes - (1 - settings.linear_weight) * linear[asked])
            looks = {(asked[i], columns[row]): look for (i, row), look in seen.items()}
        logits[:, columns] = linear

    def attention(i: int, column: int) -> Tensor:
        by_linear = by_word[i][:-1, column].softmax(0)
        if (by_token := looks.get((i, column))) is None:
            return by_linear
        words, totals = chunk[i], torch.cat([torch.zeros(1), by_token.cumsum(0)])
        shift = words.sentence.start
        by_tower = totals[words.end_tokens - shift] - totals[words.first_tokens - shift]
        return torch.lerp(
            by_tower / by_tower.sum().clamp(min=1e-9), by_linear, settings.linear_weight
        )

    return [
        Judgement(words, row, {c: attention(i, c) for c in (row >= 0).nonzero()[:, 0].tolist()})
        for i, (words, row) in enumerate(zip(chunk, logits, strict=True))
    ]


def _ask_towers(
    encoder: Encoder,
    model: ClassifierModel,
    settings: Settings,
    sentences: Sequence[Words],
    wanted: Tensor,
) -> tuple[Tensor, dict[tuple[int, int], Tensor]]:
    """The towers' weighted logits, and their attention to the tokens by sentence and type."""
    assert model.towers
    windows = encoder.cut([words.sentence for words in sentences])
    owners = torch.tensor(windows.owners)
    if settings.attention == Attention.FULL:
        readers = torch.arange(wanted.shape[1] + 1).expand(len(owners), -1)
    else:
        reads = wanted[owners] & bool(settings.reading_weight)
        readers = pad_sequence([1 + row.nonzero()[:, 0] for row in reads], batch_first=True)
    with encoder.network.precision():
        states = encoder.network.branch_states(windows.ids)
        verdicts = model.towers(states, readers, settings.attention)
    reading = torch.zeros(len(owners), wanted.shape[1] + 1).scatter(1, readers, verdicts.reading)
    limit = MAX_TOWER_LOGIT if settings.linear_weight else torch.inf
    by_window = settings.prompt_weight * verdicts.prompt.clamp(-limit, limit)
    by_window += settings.reading_weight * reading[:, 1:].clamp(-limit, limit)
    votes, best = torch.zeros(wanted.shape), {}
    votes.scatter_reduce_(
        0, owners[:, None].expand_as(by_window), by_window, "amax", include_self=False
    )

    # Each window's links from pieces to tokens are a run of all the links.
    first_pieces = np.cumsum([0, *map(len, windows.ids)])
    runs = np.searchsorted(windows.pieces.numpy(), first_pieces)
    first_tokens = np.cumsum([0, *(len(words.sentence) for words in sentences)])
    for window, place in (readers > 0).nonzero().tolist():
        owner, row = windows.owners[window], int(readers[window, place]) - 1
        if wanted[owner, row] and by_window[window, row] == votes[owner, row]:
            links = slice(runs[window], runs[window + 1])
            weights = verdicts.attention[window, place][
                windows.pieces[links] - first_pieces[window]
            ]
            by_token = torch.zeros(len(sentences[owner].sentence))
            tokens = windows.tokens[links] - first_tokens[owner]
            best[owner, row] = by_token.index_add_(0, tokens, weights)
    return votes, best
