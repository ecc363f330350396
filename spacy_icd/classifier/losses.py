"""The paper's three losses, and distillation. Each is summed over types and windows."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, pad, softplus


def ranking_loss(logits: Tensor, present: Tensor, against: Tensor) -> Tensor:
    """Each gold type should beat `<none>`, and `<none>` all the others together.

    `logits` are against `<none>`, and `against` is each absent type's weight.
    """
    rivals = pad(logits + against.log(), (1, 0)).logsumexp(1)
    return (softplus(-logits) * present).sum() + rivals.sum()


def reading_loss(logits: Tensor, present: Tensor, against: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, present, present + against, reduction="sum")


def distillation_loss(logits: Tensor, earlier: Tensor, held: Tensor, temperature: float) -> Tensor:
    """Hold the pairs in `held` to the last round's logits."""
    targets = torch.sigmoid(earlier / temperature)
    return temperature**2 * binary_cross_entropy_with_logits(
        logits / temperature, targets, held.float(), reduction="sum"
    )
