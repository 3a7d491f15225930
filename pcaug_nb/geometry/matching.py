"""Pairing the points of two clouds so that the pairs are close: the earth mover's assignment."""

import functools

import numpy as np
import torch
from torch import Tensor

from .aggregate import gather
from .clouds import require_one_shape
from .ordering import smallest_first
from .precision import full_precision, widen

MOST_FOR_EXACT = 256
GROUP, ROUNDS = 32, 24


@torch.no_grad()
def match(first: Tensor, second: Tensor, exact: bool | None = None) -> Tensor:
    """Permutations φ (B, N) that make Σᵢ ‖firstᵢ − second_φ(i)‖ small, for clouds (B, N, 3).

    `exact` finds the least sum on the host, in time that grows as N³; it is the default on a CPU up to 256
    points. Otherwise the work stays on the device and grows as N log N, and the sum is a little larger.
    """
    require_one_shape(first, second)
    centre = widen(first).mean(1, keepdim=True)
    first, second = first - centre, second - centre
    with full_precision(first):
        if exact or (exact is None and first.is_cpu and first.shape[1] <= MOST_FOR_EXACT):
            from scipy.optimize import linear_sum_assignment

            costs = (torch.cdist(one, other).cpu() for one, other in zip(first, second, strict=True))
            return torch.from_numpy(np.stack([linear_sum_assignment(cost)[1] for cost in costs])).to(
                first.device
            )
        order, matches = _halving_order(first), _halving_order(second)
        first = gather(first, order)
        for groups in _groupings(first.shape[1], first.device):
            matches[:, groups] = _swapped(first[:, groups], second, matches[:, groups])
        return torch.empty_like(matches).scatter_(1, order, matches)


def _halving_order(points: Tensor) -> Tensor:
    """The leaves of a k-d tree in order. Equal places in two clouds' orders are a fair first matching."""
    count = points.shape[1]
    places = torch.arange(count, device=points.device)
    low, high = points.aminmax(dim=1, keepdim=True)
    keys = ((points - low) / (high - low).clamp_min(1e-30) * 65535).long().clamp_(0, 65535)
    order = places.expand(len(points), -1)
    for level in range((count - 1).bit_length()):
        cells = places * 2**level // count
        order = order.gather(1, smallest_first(keys[..., level % 3].gather(1, order) + (cells << 16)))
    return order.contiguous()


@functools.lru_cache(8)
def _groupings(count: int, device: torch.device) -> Tensor:
    """(rounds, groups, size) places. Early rounds group points from all over, later ones near points."""
    generator, size = torch.Generator().manual_seed(0), min(GROUP, count)
    rounds = []
    for reach in torch.logspace(0, np.log10(size / count), ROUNDS):
        order = (torch.arange(count) + 2 * count * reach * torch.rand(count, generator=generator)).argsort()
        order = order.roll(int(torch.randint(size, (), generator=generator)))
        rounds.append(order[: count // size * size].view(-1, size))
    return torch.stack(rounds).to(device)


def _swapped(points: Tensor, second: Tensor, matches: Tensor) -> Tensor:
    """Within each group, two points exchange partners if each is the other's most rewarding exchange."""
    costs = torch.cdist(points, gather(second, matches))
    changes = costs - costs.diagonal(dim1=2, dim2=3)[..., None]
    best = (changes + changes.mT).argmin(3)
    own = torch.arange(best.shape[2], device=best.device)
    return matches.gather(2, torch.where(best.gather(2, best) == own, best, own))
