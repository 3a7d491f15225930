"""Layers on groups of neighbours around a few centres."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..geometry.aggregate import gather, in_degree, neighbour_sum
from ..geometry.blocks import block_rows
from ..geometry.neighbours import ball_query
from ..geometry.precision import autocast_dtype, full_precision, widen
from ..geometry.sampling import farthest_points
from .layers import MLP, Dense


class Pyramid:
    """Ever fewer centres from one farthest point sampling, since each prefix of it is a sample too."""

    def __init__(self, points: Tensor, most: int | None = None) -> None:
        """The first level has half of the points, or `most` if that is fewer."""
        count = max(1, points.shape[1] // 2)
        self.order = farthest_points(points, min(count, most or count))

    def centres(self, level: int, shrink: int = 2) -> Tensor:
        """Indices (B, M) of this level's centres among the points of the level below."""
        if level == 0:
            return self.order
        count = max(1, self.order.shape[1] // shrink**level)
        return torch.arange(count, device=self.order.device).expand(len(self.order), -1)


class Densify(nn.Module):
    """Shrinks clouds of under 1,024 points, whose balls would be nearly empty at the published radii.

    The factor is that of the training clouds, so a cloud that loses points keeps its size.
    """

    factor: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("factor", torch.ones(()))

    def forward(self, points: Tensor) -> Tensor:
        if self.training:
            self.factor.fill_(min(1.0, points.shape[1] / 1024) ** 0.5)
        return points * self.factor.clone()


class PairDense(Dense):
    """Dense on (centre, neighbour) pairs whose linear part splits as Uⱼ + Vᵢ.

    U and V take one product for each point rather than each pair, and they fix the batch statistics.
    They are kept in full precision, since they nearly cancel for close neighbours.
    """

    def pairs(self, of_points: Tensor, of_centres: Tensor, index: Tensor) -> Tensor:
        """(B, M, K, C) from U (B, N, C), V (B, M, C) and the neighbours (B, M, K)."""
        dtype = autocast_dtype(of_points)
        with full_precision(of_points):
            if self.linear.bias is not None:
                of_centres = of_centres + self.linear.bias
            scale, shift = self.affine(lambda: _pair_statistics(of_points, of_centres, index))
            return _PairSum.apply(of_points * scale, of_centres * scale + shift, index, self.slope, dtype)

    def differences(self, features: Tensor, centres: Tensor, index: Tensor) -> Tensor:
        """The layer on [fⱼ − fᵢ, fᵢ], where `centres` (B, M) picks the fᵢ."""
        of_step, of_centre = self.linear.weight.chunk(2, 1)
        with full_precision(features):
            features = widen(features)
            of_points, of_centres = features @ of_step.T, gather(features, centres) @ (of_centre - of_step).T
        return self.pairs(of_points, of_centres, index)


class SetAbstraction(nn.Module):
    """The max, over a ball around each centre, of an MLP on [(pⱼ − centre) / unit, fⱼ]."""

    def __init__(
        self, radius: float, k: int, inputs: int, widths: list[int], unit: float = 1.0, bias: bool = False
    ) -> None:
        super().__init__()
        self.radius, self.k, self.unit = radius, k, unit
        self.first = PairDense(3 + inputs, widths[0], bias=bias)
        self.rest = MLP(*widths, bias=bias)

    def forward(self, points: Tensor, features: Tensor | None, centres: Tensor) -> Tensor:
        index = ball_query(points, self.radius, min(self.k, points.shape[1]), centres)
        weight = self.first.linear.weight
        with full_precision(points):
            of_offset = weight[:, :3].T / self.unit
            of_points, of_centres = points @ of_offset, centres @ -of_offset
            if features is not None:
                of_points = of_points + widen(features) @ weight[:, 3:].T
        return self.rest.pooled(self.first.pairs(of_points, of_centres, index))


def _pair_statistics(of_points: Tensor, of_centres: Tensor, index: Tensor) -> tuple[Tensor, Tensor, int]:
    """The mean and variance of Uⱼ + Vᵢ over all pairs, and the number of pairs."""
    pairs = index.numel()
    shares = in_degree(index, of_points.shape[1]).flatten().to(of_points.dtype) / pairs
    mean_u, mean_v = shares @ of_points.flatten(0, 1), of_centres.mean((0, 1))
    u, v = of_points - mean_u, of_centres - mean_v
    of_v = (v * torch.add(v, neighbour_sum(u, index), alpha=2 / index.shape[2])).mean((0, 1))
    return mean_u + mean_v, shares @ u.square().flatten(0, 1) + of_v, pairs


class _PairSum(torch.autograd.Function):
    """LeakyReLU(Uⱼ + Vᵢ), added in full precision a block at a time and stored in `dtype`."""

    @staticmethod
    def forward(ctx: Any, u: Tensor, v: Tensor, index: Tensor, slope: float, dtype: torch.dtype) -> Tensor:
        result = u.new_empty(*index.shape, u.shape[2], dtype=dtype)
        ctx.step, ctx.slope, ctx.shape, ctx.dtype = block_rows(u, result[0].numel()), slope, u.shape, u.dtype
        for first in range(0, len(u), ctx.step):
            some = slice(first, first + ctx.step)
            result[some] = functional.leaky_relu_(gather(u[some], index[some]).add_(v[some, :, None]), slope)
        ctx.save_for_backward(index, result)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        index, result = ctx.saved_tensors
        by_u = gradient.new_zeros(ctx.shape, dtype=ctx.dtype)
        by_v = by_u.new_empty(*index.shape[:2], ctx.shape[2])
        for first in range(0, len(index), ctx.step):
            some = slice(first, first + ctx.step)
            passed = torch.ops.aten.leaky_relu_backward(gradient[some], result[some], ctx.slope, True).to(
                ctx.dtype
            )
            by_v[some] = passed.sum(2)
            passed = passed.flatten(1, 2)
            by_u[some].scatter_add_(1, index[some].flatten(1)[..., None].expand_as(passed), passed)
        return by_u, by_v, None, None, None
