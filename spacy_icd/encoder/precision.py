"""Faster arithmetic for the encoder's layers, and its weights in a byte each."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

import torch
from torch import Tensor, nn

from .cpu import has_bfloat16, has_onednn
from .layers import with_modules

Precision = Literal["float32", "bfloat16", "int8"]

# Without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights would overflow.
_LARGEST_WEIGHT = 63
_SCALES = ".scales"


def rounded(weight: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """Whole numbers, and a scale for each row."""
    scales = weight.abs().amax(1).clamp(min=1e-12) / largest
    return (weight / scales[:, None]).round().to(torch.int8), scales


class OneDnnLinear(nn.Module):
    """For float32 torch calls MKL, which is up to twice as slow as oneDNN on AMD's processors."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.linear = linear

    def __getstate__(self) -> dict[str, Any]:
        """Packed weights suit one kind of processor, and some can't be pickled."""
        return {name: value for name, value in self.__dict__.items() if name != "_packed"}

    def forward(self, inputs: Tensor) -> Tensor:
        if torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"):
            return self.linear(inputs)
        weights = self.linear.weight, self.linear.bias
        return torch.ops.aten.mkldnn_linear(inputs.to_mkldnn(), *weights).to_dense()


class Bfloat16Linear(OneDnnLinear):
    """Autocast would convert a frozen weight for every batch, which takes a third of the time."""

    @cached_property
    def _packed(self) -> Tensor:
        return self.linear.weight.bfloat16()

    def forward(self, inputs: Tensor) -> Tensor:
        if self.linear.weight.requires_grad or not torch.is_autocast_enabled("cpu"):
            return super().forward(inputs)
        return nn.functional.linear(inputs, self._packed, self.linear.bias)


class Int8Linear(OneDnnLinear):
    """Each token is scaled on its own, so no result depends on the batch."""

    @cached_property
    def _packed(self) -> tuple[Tensor, Tensor, Tensor]:
        codes, scales = rounded(self.linear.weight, _LARGEST_WEIGHT)
        zeros = torch.zeros(len(scales), dtype=torch.long)
        return torch.ops.onednn.qlinear_prepack(codes, None), scales, zeros

    def forward(self, inputs: Tensor) -> Tensor:
        lowest, highest = inputs.amin(-1, keepdim=True), inputs.amax(-1, keepdim=True)
        scales = highest.maximum(-lowest).clamp(min=1e-12) / 127
        # Flipping the sign bit adds 128, and is ten times faster than torch's cast to uint8.
        codes = (inputs * (1 / scales)).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        outputs = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, 128, *self._packed, None, 1.0, 0, torch.float32, "none", [], ""
        )
        if self.linear.bias is None:
            return outputs.mul_(scales)
        return torch.addcmul(self.linear.bias, outputs, scales, out=outputs)


def is_fast(precision: Precision) -> bool:
    """Where it isn't, the layers run in float32."""
    return has_onednn() if precision == "int8" else precision == "float32" or has_bfloat16()


def on_onednn(module: nn.Module, precision: Precision) -> nn.Module:
    """A twin that shares the weights."""
    kind = {"float32": OneDnnLinear, "bfloat16": Bfloat16Linear, "int8": Int8Linear}[precision]
    linears = {
        path: kind(own) for path, own in module.named_modules() if isinstance(own, nn.Linear)
    }
    return with_modules(module, linears)


def compress(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Layers are rounded as `Int8Linear` rounds them, so that reloading changes nothing."""
    stored = {}
    for name, weight in weights.items():
        if weight.ndim == 2 and weight.is_floating_point():
            largest = 127 if "embed" in name else _LARGEST_WEIGHT
            stored[name], stored[name + _SCALES] = rounded(weight.cpu(), largest)
        else:
            stored[name] = weight.cpu().clone()
    return stored


def expand(stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: weight * stored[name + _SCALES][:, None] if name + _SCALES in stored else weight
        for name, weight in stored.items()
        if not name.endswith(_SCALES)
    }
