"""Sorting short rows on a CPU, where NumPy's vector instructions are many times as fast as torch."""

import torch
from torch import Tensor


def smallest_first(values: Tensor, count: int | None = None) -> Tensor:
    """The positions of the `count` smallest values along the last axis, or of all. Ties keep their order.

    The values are whole numbers from 0, or distances. Distances that rounding made negative come first.
    """
    if values.device.type != "cpu":
        return values.argsort(stable=True)[..., :count]
    # Each value's position rides in its lowest bits, so that a plain sort does an argsort's work.
    bits = values.shape[-1].bit_length()
    if values.is_floating_point():
        keys = values.to(torch.float64, copy=True).view(torch.int64).bitwise_and_(-1 << bits)
    else:
        keys = values.long() << bits
    keys.bitwise_or_(torch.arange(values.shape[-1])).numpy().sort()
    return keys[..., :count] & ((1 << bits) - 1)


def ranks_of(values: Tensor) -> Tensor:
    """Each value's place, from 0, in the order of its row."""
    order = smallest_first(values.detach())
    places = torch.arange(values.shape[-1], device=values.device).expand_as(order)
    return torch.empty_like(order).scatter_(-1, order, places)
