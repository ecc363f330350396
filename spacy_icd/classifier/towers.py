"""The paper's two towers, on one copy of the encoder's top layers.

The prompt tower scores every type's answer at the prompt's mask, against that of `<none>`. In the
reading tower, a token for each type reads the sentence and says whether the type is there.
"""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, pad
from torch.nn.utils.rnn import pad_sequence

from ..encoder.windows import padded_length
from .blocks import Block
from .constants import LAYER_DROPOUT

# At first `<none>` beats the types by this much, and a type's token says "absent" by this much.
_NONE_LEAD, _ABSENT_LEAD = 3.0, 2.0


class Attention(StrEnum):
    """Which tokens go through the layers, and what they see."""

    # The mask and the type tokens each read the sentence and prompt, which stay as they came.
    READERS = "readers"
    # Sentence and prompt attend to each other too. Still nothing attends to a type token.
    SENTENCE = "sentence"
    FULL = "full"


class Shape(NamedTuple):
    width: int
    inner: int
    n_heads: int
    epsilon: float
    n_layers: int
    answer_width: int
    prompt_length: int
    mask: int


class Verdicts(NamedTuple):
    prompt: Tensor  # [windows, types]: logits against `<none>`.
    reading: Tensor  # [windows, readers]: logits of "present".
    attention: Tensor  # [windows, readers, pieces]


class Trunk(nn.Module):
    """All that the types share."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.blocks = nn.ModuleList(Block(*shape[:4]) for _ in range(shape.n_layers))
        self.prompt = nn.Parameter(torch.zeros(shape.prompt_length, shape.width))
        self.head = masked_word_head(shape.width, shape.answer_width, shape.epsilon)
        self.verdict = nn.Linear(shape.width, 2)

    def reset_verdict(self) -> None:
        self.verdict = nn.Linear(self.shape.width, 2)
        self.verdict.weight.data *= 0.1
        self.verdict.bias.data = torch.tensor([_ABSENT_LEAD, 0])


class Towers(nn.Module):
    """Row 0 of `tokens` and `answers` is `<none>`, and the types follow."""

    def __init__(self, trunk: Trunk, tokens: Tensor, answers: Tensor) -> None:
        super().__init__()
        self.trunk = trunk
        self.tokens = nn.Parameter(tokens.detach().clone())
        # Each row ends with its bias.
        self.answers = nn.Parameter(answers.detach().clone())

    def forward(
        self, states: Sequence[Tensor], readers: Tensor, attention: Attention, drop: float = 0.0
    ) -> Verdicts:
        """`states` has each window's branch states, and `readers` the rows that read it.

        `drop` is the dropout before the two outputs. With any, the layers have BERT's own too.
        """
        trunk, start, mask = self.trunk, len(self.trunk.prompt), self.trunk.shape.mask
        device, inner_drop = self.tokens.device, min(drop, LAYER_DROPOUT)
        rows = [
            torch.cat([trunk.prompt, dropout(window.to(device).float(), inner_drop)])
            for window in states
        ]
        text = pad_sequence(rows, batch_first=True)
        bias = pad_sequence([row.new_zeros(len(row)) for row in rows], True, -torch.inf)
        extra = padded_length(text.shape[1]) - text.shape[1]
        text, bias = pad(text, (0, 0, 0, extra)), pad(bias, (0, extra), value=-torch.inf)
        tokens = self.tokens[readers.to(device)]
        size = text.shape[1]
        if attention == Attention.FULL:
            text = torch.cat([text, tokens], 1)
            bias = pad(bias, (0, tokens.shape[1]))
        elif attention == Attention.READERS:
            tokens = torch.cat([text[:, mask, None], tokens], 1)

        looks = []
        for block in cast(list[Block], trunk.blocks):
            memory = block.memory(text, bias[:, None, None])
            if attention != Attention.READERS:
                if block is trunk.blocks[-1]:  # Nothing reads the other words' last states.
                    text = torch.cat([text[:, mask, None], text[:, size:]], 1)
                text, look = block(text, memory, apart=False, drop=inner_drop)
            if attention != Attention.FULL:
                tokens, look = block(tokens, memory, apart=True, drop=inner_drop)
            looks.append(look[:, look.shape[1] - readers.shape[1] :, start:size])

        if attention == Attention.READERS:
            answer, tokens = tokens[:, 0], tokens[:, 1:]
        else:
            answer, tokens = text[:, 0], text[:, 1:] if attention == Attention.FULL else tokens
        logits = dropout(trunk.head(answer), drop) @ self.answers[:, :-1].T + self.answers[:, -1]
        absent, present = trunk.verdict(dropout(tokens, drop)).unbind(-1)
        prompt = logits[:, 1:] - logits[:, :1] - _NONE_LEAD
        parts = prompt, present - absent, torch.stack(looks).mean(0)
        return Verdicts(*(part.float().cpu() for part in parts))

    def with_rows(self, rows: Sequence[int]) -> Towers:
        """On the same trunk, with only these rows."""
        return Towers(self.trunk, self.tokens[list(rows)], self.answers[list(rows)])


def masked_word_head(width: int, answer_width: int, epsilon: float) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(width, answer_width), nn.GELU(), nn.LayerNorm(answer_width, epsilon)
    )
