"""Let the optimizer of a spaCy config update torch parameters."""

from thinc.api import Optimizer, torch2xp, xp2torch
from torch import nn


def apply_gradients(module: nn.Module, optimizer: Optimizer, rate_scale: float = 1.0) -> None:
    for name, parameter in module.named_parameters():
        if parameter.grad is not None:
            # The shape is in the key since a layer that has grown needs new moments.
            key = (id(module), f"{name}{tuple(parameter.shape)}")
            arrays = torch2xp(parameter.data), torch2xp(parameter.grad)
            weights, _ = optimizer(key, *arrays, lr_scale=rate_scale)  # type: ignore[arg-type]
            parameter.data = xp2torch(weights)
            parameter.grad = None
