"""Word pieces to vectors: chosen layers, each standardised, then summed."""

import zlib
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad
from torch.nn.utils.rnn import pad_sequence

from ..storage.checksums import digest
from .cache import StateCache
from .cpu import has_bfloat16, has_onednn
from .layers import Layers
from .precision import Precision, on_onednn
from .windows import MAX_PIECES, Window, batch_windows, padded_length

# What a pass gives: the layers read, mixed; the raw layer that the classifier starts from; and the
# raw layer that tells a word's senses apart.
MIXED, BRANCH, SENSE = "mixed", "branch", "sense"


class Network:
    """The frozen part's output is cached; any layers that are training run on top of it."""

    def __init__(self, model: Any, read: Sequence[int], cache: StateCache) -> None:
        self.model = model.eval().requires_grad_(False)
        self.layers = Layers(model)
        self.width: int = model.config.hidden_size
        self.read = self._layer_numbers(read)
        self.cache = cache
        # The mean and spread of each layer read, since a few dimensions would drown the rest.
        self.moments = torch.empty(len(self.read), 2, self.width)
        self.frozen_depth = self.read[-1]
        self.branch: int | None = None
        self.sense_layer: int | None = None
        self.arithmetic: Precision = "float32"
        self.fingerprint = 0
        # Of the layers below those that train, so that later rounds find their output cached.
        self._frozen_fingerprint = 0

    @property
    def is_training(self) -> bool:
        return self.frozen_depth < self.read[-1]

    @property
    def max_pieces(self) -> int:
        # RoBERTa keeps two of its positions for padding.
        positions = getattr(self.model.config, "max_position_embeddings", MAX_PIECES) - 2
        return min(MAX_PIECES, positions)

    def set_arithmetic(self, precision: Precision) -> None:
        self.arithmetic = precision
        has_kernels = has_onednn() and self.model.device.type == "cpu"
        self.layers.twins = on_onednn(self.layers.blocks, precision) if has_kernels else None

    def precision(self, training: bool = False) -> AbstractContextManager:
        """Mixed precision: on a GPU, and on a CPU that has it if asked for or for training."""
        if self.model.device.type == "cuda":
            is_native = torch.cuda.is_bf16_supported(including_emulation=False)
            return torch.autocast("cuda", torch.bfloat16, is_native)
        is_wanted = training or self.arithmetic == "bfloat16"
        return torch.autocast("cpu", torch.bfloat16, is_wanted and has_bfloat16())

    def calibrate(self, probes: Sequence[Window]) -> None:
        with torch.no_grad():
            states = self.layers.run(*self._pad(probes), last=self.read[-1])
        inner = torch.stack([states[layer][:, 1:-1].flatten(0, 1) for layer in self.read]).cpu()
        self.moments = torch.stack([inner.mean(1), inner.std(1).clamp(min=1e-6)], 1)
        self.fingerprint = self.weights_digest()

    def weights_digest(self, frozen_only: bool = False) -> int:
        # Nothing reads the pooler, and where a checkpoint has none it is random.
        used = (one for name, one in self.model.named_parameters() if "pooler" not in name)
        tensors = [self.moments, *(one for one in used if not (frozen_only and one.requires_grad))]
        checksums = [zlib.crc32(one.detach().cpu().contiguous().numpy().data) for one in tensors]
        return digest(self.read, checksums, *{self.arithmetic} - {"float32"})

    def unfreeze(self, n_layers: int) -> None:
        """Let the top layers that are read train, with the embeddings if that is all of them."""
        if self.is_training:
            self.fingerprint = self.weights_digest()
        self.set_arithmetic("float32" if self.arithmetic == "int8" else self.arithmetic)
        self.sense_layer = None
        self.frozen_depth = max(0, self.read[-1] - n_layers)
        self.model.requires_grad_(self.frozen_depth == 0)
        self.layers.blocks[self.frozen_depth : self.read[-1]].requires_grad_(True)
        # A batch has few of the table's rows, and a dense gradient would be filled for each.
        self.model.get_input_embeddings().sparse = True
        self._frozen_fingerprint = self.weights_digest(frozen_only=True)

    def __call__(self, windows: Sequence[Window]) -> list[Tensor]:
        distinct = list(dict.fromkeys(windows))
        states = self._frozen(distinct) if self.frozen_depth else {}
        if self.is_training:
            learns = torch.is_grad_enabled()
            # Within one context, autocast converts each weight once for all the batches.
            with self.precision(learns), self.layers.dropping_out(learns):
                for batch in batch_windows(distinct):
                    states |= zip(batch, self._trainable(batch, states), strict=True)
        return [states[window] for window in windows]

    def branch_states(self, windows: Sequence[Window]) -> list[Tensor]:
        """The raw output of the layer that the classifier branches off from."""
        distinct = list(dict.fromkeys(windows))
        if self._is_branch_frozen:
            states = self._frozen(distinct, BRANCH)
        else:
            states = {}
            for batch in batch_windows(distinct):
                states |= _unpadded(batch, self._run(batch, MIXED, BRANCH)[BRANCH])
        return [states[window] for window in windows]

    def sense_states(self, windows: Sequence[Window]) -> list[Tensor]:
        """The raw output of the sense layer."""
        states = self._frozen(list(dict.fromkeys(windows)), SENSE)
        return [states[window] for window in windows]

    @property
    def _is_branch_frozen(self) -> bool:
        return self.branch is not None and not (
            self.is_training and (self.branch > self.frozen_depth or not self.frozen_depth)
        )

    def _frozen(self, windows: Sequence[Window], wanted: str = MIXED) -> dict[Window, Tensor]:
        """One pass fills the cache with every output, whichever was asked for first."""
        outputs = [MIXED, *[BRANCH] * self._is_branch_frozen, *[SENSE] * bool(self.sense_layer)]
        keys = {one: self._key(wanted, one) for one in windows}
        found = self.cache.get(list(keys.values()))
        computed = {
            self._key(name, window): states
            for batch in batch_windows([one for one in windows if keys[one] not in found])
            for name, padded in self._run(batch, *outputs).items()
            for window, states in _unpadded(batch, padded).items()
        }
        self.cache.put(computed)
        found |= computed
        return {window: found[key] for window, key in keys.items()}

    def _key(self, output: str, window: Window) -> int:
        if output == MIXED:
            weights = self._frozen_fingerprint if self.is_training else self.fingerprint
            return digest(weights, self.frozen_depth, window)
        # Where the two are one layer, they share an entry.
        layer = self.branch if output == BRANCH else self.sense_layer
        return digest(self.fingerprint, [SENSE, layer], window)

    @torch.no_grad()
    def _run(self, batch: Sequence[Window], *outputs: str) -> dict[str, Tensor]:
        branch = (self.branch or 0) if BRANCH in outputs else 0
        sense = (self.sense_layer or 0) if SENSE in outputs else 0
        ids, mask = self._pad(batch)
        with self.precision():
            states = self.layers.run(ids, mask, last=max(self.frozen_depth, branch, sense))
        mixed = self._mix({n: one for n, one in states.items() if n <= self.frozen_depth})
        if self.is_training:
            mixed = torch.cat([mixed, states[self.frozen_depth]], -1)
        results = {MIXED: mixed, SENSE: states[sense]} if sense else {MIXED: mixed}
        if BRANCH in outputs:
            results[BRANCH] = states[branch] if branch else self.layers.embed(ids, mask)
        return results

    def _trainable(self, batch: Sequence[Window], frozen: dict[Window, Tensor]) -> list[Tensor]:
        longest = max(map(len, batch))
        extra = min(padded_length(longest), max(longest, self.max_pieces)) - longest
        mixed_below, below = torch.zeros(()), None
        if self.frozen_depth:
            padded = pad_sequence([frozen[window] for window in batch], batch_first=True)
            padded = pad(padded.to(self.model.device).float(), (0, 0, 0, extra))
            mixed_below, below = padded.chunk(2, -1)
        ids, mask = self._pad(batch, extra)
        states = self.layers.run(ids, mask, self.read[-1], self.frozen_depth + 1, below)
        output = (mixed_below + self._mix(states)).cpu()
        return [row[: len(window)] for window, row in zip(batch, output, strict=True)]

    def _mix(self, states: dict[int, Tensor]) -> Tensor:
        total = torch.zeros_like(states[max(states)], dtype=torch.float32)
        for layer, (mean, spread) in zip(self.read, self.moments.to(total.device), strict=True):
            if layer in states:
                total = total + normalize((states[layer] - mean) / spread, dim=-1)
        return total

    def _pad(self, batch: Sequence[Window], extra: int = 0) -> tuple[Tensor, Tensor]:
        filler = getattr(self.model.config, "pad_token_id", None) or 0
        length = max(map(len, batch)) + extra
        ids = [[*window, *[filler] * (length - len(window))] for window in batch]
        mask = torch.arange(length) < torch.tensor(list(map(len, batch)))[:, None]
        return torch.tensor(ids, device=self.model.device), mask.long().to(self.model.device)

    def _layer_numbers(self, read: Sequence[int]) -> list[int]:
        depth = self.layers.depth
        numbers = {layer if layer >= 0 else depth + 1 + layer for layer in read}
        if not any(numbers) or min(numbers) < 0 or max(numbers) > depth:
            raise ValueError(
                f"can't read the layers {list(read)} of an encoder with {depth}. "
                f"Name at least one from 1 to {depth}; -1 is the last."
            )
        if self.model.get_input_embeddings().embedding_dim != self.width:
            numbers.discard(0)
        return sorted(numbers)


def _unpadded(batch: Sequence[Window], padded: Tensor) -> dict[Window, Tensor]:
    return {one: row[: len(one)].half() for one, row in zip(batch, padded.cpu(), strict=True)}
