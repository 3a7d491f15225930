"""Gathering features from neighbours and reducing them, without keeping a tensor of all edges."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .blocks import block_rows
from .kernels.dispatch import accelerated
from .neighbours import knn
from .ordering import smallest_first
from .precision import widen


def gather(features: Tensor, index: Tensor) -> Tensor:
    """Rows of features (B, N, C) at index (B, ...), as (B, ..., C)."""
    rows = _flat(index, features.shape[1]).flatten()
    return features.flatten(0, 1).index_select(0, rows).view(*index.shape, -1)


def group_max(groups: Tensor) -> Tensor:
    """The maximum of (..., K, C) over K. Its backward pass keeps only the winners' positions."""
    flat = groups.reshape(-1, *groups.shape[-2:])
    return _GroupMax.apply(flat).view(*groups.shape[:-2], -1)


def neighbour_max(features: Tensor, index: Tensor) -> Tensor:
    """The maximum (B, M, C) of features (B, N, C) over the neighbours in index (B, M, K)."""
    return _NeighbourMax.apply(features, index)


def neighbour_sum(features: Tensor, index: Tensor) -> Tensor:
    """The sum (B, M, C) of features (B, N, C) over the neighbours in index (B, M, K)."""
    flat = _flat(index, features.shape[1]).flatten(0, 1)
    return functional.embedding_bag(flat, features.flatten(0, 1), mode="sum").view(*index.shape[:2], -1)


def reverse_sum(features: Tensor, index: Tensor) -> Tensor:
    """For each point, the sum of features (B, N, C) over the points that name it in index (B, N, K)."""
    count = features.shape[1]
    namers = _flat(smallest_first(index.flatten(1).int()), index[0].numel()).flatten().int() // index.shape[2]
    degree = in_degree(index, count).flatten()
    starts = (degree.cumsum(0) - degree).int()
    return functional.embedding_bag(namers, features.flatten(0, 1), starts, mode="sum").view(features.shape)


def in_degree(index: Tensor, count: int) -> Tensor:
    """How often (B, count) each point is named in index (B, M, K)."""
    flat = index.flatten(1)
    return flat.new_zeros(len(index), count).scatter_add_(1, flat, flat.new_ones(1, 1).expand_as(flat))


def interpolate(points: Tensor, features: Tensor, queries: Tensor) -> Tensor:
    """Features (B, M, C) at the queries, from the three nearest points weighted by 1/d²."""
    index = knn(points, 3, queries)
    weights = 1 / (widen(gather(points, index) - queries[:, :, None]).square().sum(3) + 1e-8)
    weights = weights / weights.sum(2, keepdim=True)
    return (gather(features, index) * weights[..., None].to(features.dtype)).sum(2)


def _flat(index: Tensor, count: int) -> Tensor:
    """Indices within each cloud become indices into all clouds laid end to end."""
    starts = torch.arange(len(index), device=index.device) * count
    return index + starts.view(-1, *[1] * (index.ndim - 1))


def max_and_position(groups: Tensor) -> tuple[Tensor, Tensor]:
    """`groups.max(1)` for (G, K, C)."""
    if groups.device.type != "cpu":
        return groups.max(1)
    # Channels-last pooling is vectorised on a CPU, where max with indices is not.
    image = groups.contiguous()[:, :, None].permute(0, 3, 1, 2)
    values, position = functional.max_pool2d(image, (groups.shape[1], 1), return_indices=True)
    return values[:, :, 0, 0], position[:, :, 0, 0]


@accelerated("aggregate", "gathered_max", lambda result, expected, *_: torch.equal(result[0], expected[0]))
def _gathered_max(table: Tensor, sources: Tensor) -> tuple[Tensor, Tensor]:
    """`table[sources].max(1)` for a table (T, C) and sources (R, K)."""
    k, channels = sources.shape[1], table.shape[1]
    values = table.new_empty(len(sources), channels)
    position = torch.empty_like(values, dtype=torch.uint8 if k <= 256 else torch.int32)
    step = block_rows(table, k * channels)
    for first in range(0, len(sources), step):
        some = slice(first, first + step)
        edges = table.index_select(0, sources[some].flatten()).view(-1, k, channels)
        values[some], position[some] = max_and_position(edges)
    return values, position


class _GroupMax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, groups: Tensor) -> Tensor:
        values, position = max_and_position(groups)
        ctx.save_for_backward(position)
        ctx.shape = groups.shape
        return values.clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        (position,) = ctx.saved_tensors
        return gradient.new_zeros(ctx.shape).scatter_(1, position[:, None], gradient[:, None])


class _NeighbourMax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, index: Tensor) -> Tensor:
        sources = _flat(index, features.shape[1]).flatten(0, 1)
        values, position = _gathered_max(features.flatten(0, 1), sources)
        ctx.save_for_backward(index, position.view(*index.shape[:2], -1))
        ctx.shape = features.shape
        return values.view(*index.shape[:2], -1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        index, position = ctx.saved_tensors
        total = gradient.new_empty(ctx.shape)
        step = block_rows(gradient, 4 * total[0].numel())
        for first in range(0, len(index), step):
            some = slice(first, first + step)
            winners, shares = index[some].gather(2, position[some].long()), widen(gradient[some])
            total[some] = shares.new_zeros(total[some].shape).scatter_add_(1, winners, shares)
        return total, None
