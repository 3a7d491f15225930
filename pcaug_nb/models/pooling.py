"""DGCNN's widest layer and its pooling as one operation."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ..geometry.aggregate import group_max, max_and_position
from ..geometry.blocks import block_rows
from ..geometry.precision import full_precision, widen
from .layers import Dense
from .moments import centred_blocks, row_moments


class MaxMeanDense(Dense):
    """[max, mean] over the points of Dense(features), from (B, N, C) to (B, 2 × outputs).

    The plain form makes eight tensors of the layer's full size in a training step; this makes one.
    """

    def forward(self, features: Tensor) -> Tensor:
        blocks = features.split(block_rows(features, features.shape[1] * self.linear.out_features))
        if not self.norm.training:
            weight, bias = self.folded(lambda: row_moments(features))
            outputs = (self.activate(functional.linear(block, weight, bias)) for block in blocks)
            return torch.cat([torch.cat([group_max(output), output.mean(1)], 1) for output in outputs])
        products = [self.linear(block) for block in blocks]
        pooled, mean, variance = _NormaliseAndPool.apply(
            self.norm.weight, self.norm.bias, self.norm.eps, self.slope, *products
        )
        self.track(mean, variance, features.shape[0] * features.shape[1])
        return pooled


class _NormaliseAndPool(torch.autograd.Function):
    """With u the standardised input and z = γu + β: the max and mean over points of LeakyReLU(z)."""

    @staticmethod
    def forward(ctx: Any, gain: Tensor, bias: Tensor, eps: float, slope: float, *blocks: Tensor) -> Any:
        with full_precision(gain):
            mean, variance = _column_moments(blocks)
            precision = torch.rsqrt(variance + eps)
            results = []
            for standard, values in _standardised(blocks, mean, precision, gain, bias):
                largest, position = max_and_position(values)
                at_largest = standard.gather(1, position[:, None])[:, 0]
                # LeakyReLU(z) = z·slopes, so these two means give both its mean and batch norm's gradient.
                slopes = _slopes(values, slope)
                results.append((largest, position, at_largest, slopes.mean(1), slopes.mul_(standard).mean(1)))
            largest, position, at_largest, mean_slope, mean_product = map(
                torch.cat, zip(*results, strict=True)
            )
            pooled = torch.cat(
                [functional.leaky_relu(largest, slope), gain * mean_product + bias * mean_slope], 1
            )
        statistics = (mean, precision, largest, position, at_largest, mean_slope, mean_product)
        ctx.save_for_backward(gain, bias, *statistics, *blocks)
        ctx.slope = slope
        ctx.mark_non_differentiable(mean, variance)
        return pooled, mean, variance

    @staticmethod
    def backward(ctx: Any, gradient: Tensor, *_: Tensor) -> Any:
        gain, bias, mean, precision, largest, position, at_largest, mean_slope, mean_product, *blocks = (
            ctx.saved_tensors
        )
        by_max, by_mean = gradient.chunk(2, 1)
        by_max = by_max * _slopes(largest.clone(), ctx.slope)
        by_bias = (by_max + by_mean * mean_slope).sum(0)
        by_gain = (by_max * at_largest + by_mean * mean_product).sum(0)
        points = blocks[0].shape[1]
        scale, rows = gain * precision, len(gradient) * points
        # Batch norm's gradient: scale · (∂z − mean of ∂z − u · mean of u∂z).
        offset, tilt = -scale * by_bias / rows, -scale * by_gain / rows
        per_cloud = (position, by_max * scale, by_mean * scale / points)
        by_blocks = []
        for (standard, values), where, peak, spread in zip(
            _standardised(blocks, mean, precision, gain, bias),
            *(each[:, None].split(len(blocks[0])) for each in per_cloud),
            strict=True,
        ):
            total = torch.addcmul(offset, _slopes(values, ctx.slope), spread, out=values)
            total.addcmul_(standard, tilt).scatter_add_(1, where, peak)
            by_blocks.append(total.to(blocks[0].dtype, copy=True))
        return by_gain, by_bias, None, None, *by_blocks


def _standardised(
    blocks: Sequence[Tensor], mean: Tensor, precision: Tensor, gain: Tensor, bias: Tensor
) -> Iterator[tuple[Tensor, Tensor]]:
    """u and z for each block, in buffers that the next block overwrites."""
    buffer = mean.new_empty(blocks[0].shape)
    for centred in centred_blocks(blocks, mean):
        standard = centred.mul_(precision)
        yield standard, torch.addcmul(bias, standard, gain, out=buffer[: len(standard)])


def _slopes(values: Tensor, slope: float) -> Tensor:
    """LeakyReLU's derivative, in place."""
    return values.sign_().clamp_min_(slope)


def _column_moments(blocks: tuple[Tensor, ...]) -> tuple[Tensor, Tensor]:
    rough = widen(blocks[0]).mean((0, 1))
    total, squares, rows = torch.zeros_like(rough), torch.zeros_like(rough), 0
    for centred in centred_blocks(blocks, rough):
        total += centred.sum((0, 1))
        squares += centred.square_().sum((0, 1))
        rows += centred.shape[0] * centred.shape[1]
    return rough + total / rows, (squares / rows - (total / rows).square()).clamp_min(0)
