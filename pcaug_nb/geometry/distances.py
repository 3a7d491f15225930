"""Distances between whole clouds."""

import numpy as np
import torch
from torch import Generator, Tensor
from torch.nn import functional

from . import draws
from .clouds import require_one_shape
from .precision import full_precision


def sliced_wasserstein(
    first: Tensor, second: Tensor, projections: int | Tensor = 100, generator: Generator | None = None
) -> Tensor:
    """The squared sliced 2-Wasserstein distance (B,) between clouds of equal size (B, N, 3).

    On a line the best matching pairs points in sorted order, so this is the mean squared difference of the
    sorted projections. `projections` is a number of random directions, or the directions (P, 3).
    """
    require_one_shape(first, second)
    if not isinstance(projections, Tensor):
        projections = draws.normal((projections, 3), first, generator)
    directions = functional.normalize(projections.to(first), dim=1)
    with full_precision(first):
        gaps = _sorted(directions @ first.mT) - _sorted(directions @ second.mT)
    return gaps.square().mean((1, 2))


def _sorted(values: Tensor) -> Tensor:
    if values.device.type != "cpu" or values.dtype not in (torch.float32, torch.float64):
        return values.sort(2).values
    # NumPy sorts with vector instructions, several times as fast as torch does on a CPU.
    if not values.requires_grad:
        return torch.from_numpy(np.sort(values.numpy()))
    return values.gather(2, torch.from_numpy(np.argsort(values.detach().numpy())))
