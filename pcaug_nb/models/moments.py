"""The mean and covariance of a layer's input, which fix its batch statistics before it runs."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..geometry.aggregate import in_degree, neighbour_sum, reverse_sum
from ..geometry.blocks import block_rows
from ..geometry.precision import full_precision, widen


class Moments(NamedTuple):
    mean: Tensor
    covariance: Tensor
    rows: int


def row_moments(features: Tensor) -> Moments:
    """Moments of the rows of (..., C), in full precision."""
    rows = features.flatten(0, -2)
    mean, covariance = _RowMoments.apply(rows)
    return Moments(mean, covariance, len(rows))


def edge_moments(features: Tensor, index: Tensor) -> Moments:
    """Moments of [xⱼ − xᵢ, xᵢ] over all edges (i, j), from features (B, N, C) and neighbours (B, N, K).

    No edge is formed: a sum over edges needs only each point's in-degree and the sum of its neighbours.
    """
    centre, step, own, across, other = _EdgeSums.apply(features, index)
    steps = other - across - across.T + own - torch.outer(step, step)
    covariance = torch.cat([torch.cat([steps, across - own], 1), torch.cat([across.T - own, own], 1)])
    return Moments(torch.cat([step, centre]), covariance, index.numel())


def centred_blocks(blocks: Sequence[Tensor], centre: Tensor) -> Iterator[Tensor]:
    """Each block minus `centre`, in one buffer: fresh memory costs a CPU more than the arithmetic does."""
    buffer = centre.new_empty(blocks[0].shape)
    for block in blocks:
        yield buffer[: len(block)].copy_(block).sub_(centre)


class _RowMoments(torch.autograd.Function):
    """Keeps no centred copy of the rows, and takes one product for its backward pass."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor) -> tuple[Tensor, Tensor]:
        blocks = rows.split(block_rows(rows, 2 * rows.shape[1]))
        with full_precision(rows):
            # Summing around a rough centre avoids the cancellation in E[x²] − E[x]².
            rough = widen(blocks[0]).mean(0)
            total, products = torch.zeros_like(rough), rough.new_zeros(len(rough), len(rough))
            for centred in centred_blocks(blocks, rough):
                total += centred.sum(0)
                products.addmm_(centred.T, centred)
            shift = total / len(rows)
            mean = rough + shift
            ctx.save_for_backward(rows, mean)
            return mean, products / len(rows) - torch.outer(shift, shift)

    @staticmethod
    def backward(ctx: Any, by_mean: Tensor, by_covariance: Tensor) -> Tensor:
        rows, mean = ctx.saved_tensors
        with full_precision(rows):
            matrix = (by_covariance + by_covariance.T) / len(rows)
            offset = by_mean / len(rows) - matrix @ mean
            return torch.addmm(offset.to(rows.dtype), rows, matrix.to(rows.dtype))


class _EdgeSums(torch.autograd.Function):
    """The mean of x and, with x centred, the means over all edges of xⱼ, xᵢxᵢᵀ, xⱼxᵢᵀ and xⱼxⱼᵀ."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, index: Tensor) -> tuple[Tensor, ...]:
        with full_precision(features):
            centre = features.mean(1).mean(0, dtype=widen(features[:0]).dtype)
            shift, step = centre.new_zeros(2, len(centre))
            own, across, other = centre.new_zeros(3, len(centre), len(centre))
            for x, sums, degree, _ in _EdgeSums.blocks(features, index, centre):
                weighted = x * degree
                shift += x.sum(0)
                step += weighted.sum(0)
                own.addmm_(x.T, x)
                across.addmm_(sums.T, x)
                other.addmm_(weighted.T, x)
            # `centre` was rough if the features are in half precision; move everything to the true mean.
            edges, points = index.numel(), index[..., 0].numel()
            shift, step = shift / points, step / edges
            drift, square = torch.outer(step, shift), torch.outer(shift, shift)
            own, across, other = (
                own / points - square,
                across / edges - drift,
                other / edges - drift - drift.T + square,
            )
            centre, step = centre + shift, step - shift
        ctx.save_for_backward(features, index, centre, step)
        return centre, step, own, across, other

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        features, index, centre, step = ctx.saved_tensors
        by_centre, by_step, by_own, by_across, by_other = gradients
        edges, points = index.numel(), index[..., 0].numel()
        result = torch.empty_like(features, memory_format=torch.contiguous_format)
        rows, first = result.flatten(0, 1), 0
        with full_precision(features):
            by_own, by_other = by_own + by_own.T, by_other + by_other.T
            # Every point also moves the centre, which all the other terms are measured from.
            common = (by_centre - by_step - step @ (by_across + by_other)) / points
            for x, sums, degree, neighbours in _EdgeSums.blocks(features, index, centre):
                total = torch.addmm(by_step / edges, x, by_other / edges).mul_(degree).add_(common)
                total.addmm_(x, by_own / points).addmm_(sums, by_across / edges)
                namers = reverse_sum(x.view(*neighbours.shape[:2], -1), neighbours).flatten(0, 1)
                rows[first : first + len(x)] = total.addmm_(namers, by_across.T / edges)
                first += len(x)
        return result, None

    @staticmethod
    def blocks(features: Tensor, index: Tensor, centre: Tensor) -> Iterator[tuple[Tensor, ...]]:
        """For a few clouds at a time: centred rows, their neighbours' sums, in-degrees and neighbours."""
        step = block_rows(features, 2 * features[0].numel())
        for x, neighbours in zip(
            centred_blocks(features.split(step), centre), index.split(step), strict=True
        ):
            degree = in_degree(neighbours, x.shape[1]).view(-1, 1).to(x.dtype)
            yield x.flatten(0, 1), neighbour_sum(x, neighbours).flatten(0, 1), degree, neighbours
