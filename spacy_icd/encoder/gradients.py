"""Let the optimizer of a spaCy config update torch parameters."""

from typing import Any

import torch
from thinc.api import Optimizer, torch2xp, xp2torch
from torch import nn
from torch.optim.adamw import adamw


def apply_gradients(module: nn.Module, optimizer: Optimizer, rate_scale: float = 1.0) -> None:
    """Take one step and clear the gradients. Each parameter stays on its device.

    Adam, with or without weight decay, runs on torch's fused kernel: thinc's own would take longer
    than the gradients. Its moments are kept in the optimizer all the same.
    """
    is_adamw = optimizer.b1 and optimizer.L2_is_weight_decay and not optimizer.use_radam
    for name, parameter in module.named_parameters():
        if parameter.grad is not None:
            # The shape is in the key since a layer that has grown needs new moments.
            key = (id(module), f"{name}{tuple(parameter.shape)}")
            step = _fused_step if is_adamw else _thinc_step
            step(optimizer, key, parameter.data, parameter.grad.to_dense(), rate_scale)
            parameter.grad = None


def _fused_step(
    optimizer: Any, key: tuple[int, str], weights: torch.Tensor, grad: torch.Tensor, scale: float
) -> None:
    if key not in optimizer.mom1:
        optimizer.mom1[key], optimizer.mom2[key] = torch.zeros_like(grad), torch.zeros_like(grad)
    steps = weights.new_tensor(optimizer.nr_update[key])
    optimizer.nr_update[key] += 1
    # The kernel divides the gradient by this, which clips it as thinc does.
    excess = (grad.norm() / (optimizer.grad_clip or torch.inf)).clamp(min=1)
    adamw(
        [weights],
        [grad],
        [optimizer.mom1[key]],
        [optimizer.mom2[key]],
        [],
        [steps],
        fused=True,
        grad_scale=excess,
        amsgrad=False,
        beta1=optimizer.b1,
        beta2=optimizer.b2,
        lr=scale * optimizer.learn_rate,
        weight_decay=optimizer.L2,
        eps=optimizer.eps,
        maximize=False,
    )


def _thinc_step(
    optimizer: Any, key: tuple[int, str], weights: torch.Tensor, grad: torch.Tensor, scale: float
) -> None:
    updated, _ = optimizer(key, torch2xp(weights), torch2xp(grad), lr_scale=scale)
    weights.copy_(xp2torch(updated, device=weights.device))
