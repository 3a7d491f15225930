"""Neighbour search. Distances are never taken in half precision, and never held all at once."""

from collections.abc import Callable

import torch
from torch import Tensor

from .blocks import block_rows
from .kernels.dispatch import accelerated
from .ordering import smallest_first
from .precision import full_precision, widen


def knn(points: Tensor, k: int, queries: Tensor | None = None) -> Tensor:
    """Indices (B, M, k) of the points (B, N, C) nearest to each query (B, M, C), in no order.

    The queries default to the points, each of which is then its own neighbour. With N < k, k becomes N.
    """
    return _knn(points.detach(), min(k, points.shape[1]), (points if queries is None else queries).detach())


def ball_query(points: Tensor, radius: float, k: int, queries: Tensor) -> Tensor:
    """Indices (B, M, k) of the first k points within `radius` of each query, padded with the first.

    These are the lowest indices, as in PointNet++, not the nearest points. An empty ball gives point 0.
    """
    return _ball_query(points.detach(), radius, k, queries.detach())


def _equally_near(result: Tensor, expected: Tensor, points: Tensor, k: int, queries: Tensor) -> bool:
    """Ties may go either way, so compare distances; the first and last cloud are enough."""
    for cloud in (0, -1):
        table, centres = widen(points[cloud]), widen(queries[cloud, :, None])
        found, wanted = (
            (table[each[cloud]] - centres).square().sum(2).sort().values for each in (result, expected)
        )
        if not torch.allclose(found, wanted, atol=1e-4 * float(table.var(0, correction=0).sum())):
            return False
    return True


@accelerated("neighbours", "knn", _equally_near)
def _knn(points: Tensor, k: int, queries: Tensor) -> Tensor:
    return _search(points, queries, k, lambda block: _smallest(block, k))


# Rounding decides whether a point on the very surface of a ball is in it.
@accelerated(
    "neighbours", "ball_query", lambda result, expected, *_: (result == expected).float().mean() > 0.99
)
def _ball_query(points: Tensor, radius: float, k: int, queries: Tensor) -> Tensor:
    count = points.shape[1]
    ranks = torch.arange(1, k + 1, device=points.device, dtype=torch.int32)

    def first_inside(squared_distances: Tensor) -> Tensor:
        seen = (squared_distances <= radius**2).cumsum(1, dtype=torch.int32)
        index = torch.searchsorted(seen, ranks.expand(len(seen), k).contiguous())
        return torch.where(index < count, index, index[:, :1] % count)

    return _search(points, queries, k, first_inside)


@torch.no_grad()
def _search(points: Tensor, queries: Tensor, k: int, choose: Callable[[Tensor], Tensor]) -> Tensor:
    """Apply `choose`, from squared distances (rows, N) to indices (rows, k), block by block."""
    batch, count, _ = points.shape
    rows = block_rows(points, count)
    clouds = max(1, rows // queries.shape[1])
    index = torch.empty(batch, queries.shape[1], k, dtype=torch.long, device=points.device)
    with full_precision(points):
        for first in range(0, batch, clouds):
            some = slice(first, first + clouds)
            # |q − p|² = [q, |q|², 1]·[−2p, 1, |p|²] is one product; centring keeps its terms small.
            centre = widen(points[some]).mean(1, keepdim=True)
            p, q = points[some] - centre, queries[some] - centre
            p_norm, q_norm = p.square().sum(2, keepdim=True), q.square().sum(2, keepdim=True)
            p = torch.cat([-2 * p, torch.ones_like(p_norm), p_norm], 2)
            q = torch.cat([q, q_norm, torch.ones_like(q_norm)], 2)
            for block, out in zip(q.split(rows, 1), index[some].split(rows, 1), strict=True):
                out.copy_(choose((block @ p.mT).flatten(0, 1)).view(out.shape))
    return index


def _smallest(values: Tensor, k: int) -> Tensor:
    """Indices of the k smallest in each row of (rows, N)."""
    rows, count = values.shape
    size = int((count / k) ** 0.5 + 1)
    if values.device.type != "cpu":
        return values.topk(k, largest=False, sorted=False).indices
    if size < 4:
        return smallest_first(values, k)
    # A CPU takes minima far faster than it selects, and the k smallest values all lie in the k groups
    # with the smallest minima. Column c belongs to group c mod `groups`.
    groups = -(-count // size)
    if groups * size > count:
        values = torch.nn.functional.pad(values, (0, groups * size - count), value=torch.inf)
    grouped = values.view(rows, size, groups)
    best_groups = smallest_first(grouped.amin(1), k)
    columns = (best_groups[:, None] + groups * torch.arange(size)[:, None]).flatten(1)
    best = smallest_first(values.gather(1, columns), k)
    # Only rows of NaN can choose the padding.
    return columns.gather(1, best).clamp_max_(count - 1)
