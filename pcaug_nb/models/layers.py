"""The layer that every backbone is made of: linear, batch norm, activation, with channels last."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..geometry.aggregate import group_max, neighbour_max
from ..geometry.blocks import block_rows
from ..geometry.precision import full_precision, widen
from .moments import Moments, edge_moments, row_moments

# Beyond this many inputs, their covariance costs more than the batch norm passes that it saves.
WIDEST_FOLD = 128


def scale_widths(width: float, *channels: int) -> list[int]:
    """Published channel counts times `width`, in multiples of four."""
    return [4 * max(1, round(count * width / 4)) for count in channels]


class Dense(nn.Module):
    """Linear, batch norm and LeakyReLU(`slope`) on (..., C). Slope 0 is ReLU; slope 1 is no activation.

    Batch norm is affine once its statistics are known, and they follow from the input's mean and
    covariance. So it can be folded into the weights, and a max can be taken before the activation.
    """

    def __init__(self, inputs: int, outputs: int, slope: float = 0.0, bias: bool = False) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=bias)
        self.norm = nn.BatchNorm1d(outputs)
        self.slope = slope

    def forward(self, features: Tensor) -> Tensor:
        rows = features.flatten(0, -2)
        if self._folding_pays(rows):
            values = functional.linear(rows, *self.folded(lambda: row_moments(rows)))
        elif len(rows) == 1:
            # One row has no batch statistics, so it uses the running ones.
            norm = self.norm
            values = functional.batch_norm(
                self.linear(rows), norm.running_mean, norm.running_var, norm.weight, norm.bias, eps=norm.eps
            )
        else:
            values = self.norm(self.linear(rows))
        return self.activate(values).view(*features.shape[:-1], -1)

    def pooled(self, groups: Tensor) -> Tensor:
        """`self(groups).amax(-2)` for (..., K, C), without holding the layer's output."""
        if not self._folding_pays(groups.flatten(0, -2)):
            return group_max(self(groups))
        weight, bias = self.folded(lambda: row_moments(groups))
        blocks = groups.flatten(0, -3).split(block_rows(groups, groups.shape[-2] * len(weight)))
        largest = torch.cat([group_max(functional.linear(block, weight)) for block in blocks])
        return self.activate(largest + bias.to(largest.dtype)).view(*groups.shape[:-2], -1)

    def folded(self, moments: Callable[[], Moments]) -> tuple[Tensor, Tensor]:
        """The weight and bias of linear and batch norm together, given the input's moments on request."""
        weight = widen(self.linear.weight)
        bias = 0 if self.linear.bias is None else self.linear.bias

        def statistics() -> tuple[Tensor, Tensor, int]:
            mean, covariance, rows = moments()
            return weight @ mean + bias, ((weight @ covariance) * weight).sum(1), rows

        with full_precision(weight):
            scale, shift = self.affine(statistics)
            dtype = self.linear.weight.dtype
            return (weight * scale[:, None]).to(dtype), (shift + bias * scale).to(dtype)

    def affine(self, statistics: Callable[[], tuple[Tensor, Tensor, int]]) -> tuple[Tensor, Tensor]:
        """Batch norm as a scale and a shift. Training asks for the batch's mean, variance and size."""
        norm = self.norm
        mean, variance = norm.running_mean, norm.running_var
        if norm.training:
            batch_mean, batch_variance, rows = statistics()
            mean, variance = batch_mean, batch_variance.clamp_min(0)
            self.track(mean, variance, rows)
        assert mean is not None
        assert variance is not None
        scale = norm.weight * torch.rsqrt(variance + norm.eps)
        return scale, norm.bias - mean * scale

    def activate(self, values: Tensor) -> Tensor:
        if self.slope == 1:
            return values
        return functional.leaky_relu_(values, self.slope) if self.slope else values.relu_()

    def _folding_pays(self, rows: Tensor) -> bool:
        count, inputs = rows.shape
        if not self.norm.training:
            return count > inputs
        return count > 8 * inputs and inputs <= min(WIDEST_FOLD, self.linear.out_features)

    @torch.no_grad()
    def track(self, mean: Tensor, variance: Tensor, rows: int) -> None:
        """Update the running statistics as batch norm does."""
        buffers = dict(self.norm.named_buffers())
        batches = buffers["num_batches_tracked"].add_(1)
        rate = 1 / batches if self.norm.momentum is None else self.norm.momentum
        for name, value in (("running_mean", mean), ("running_var", variance * (rows / max(1, rows - 1)))):
            buffers[name] += rate * (value - buffers[name])


class BroadcastDense(Dense):
    """Dense on [a point's features, its cloud's features]. The cloud's part is multiplied only once."""

    def forward(self, of_points: Tensor, of_cloud: Tensor) -> Tensor:  # type: ignore[override]
        local, shared = self.linear.weight.split([of_points.shape[2], of_cloud.shape[1]], 1)
        values = (
            functional.linear(of_points, local, self.linear.bias)
            + functional.linear(of_cloud, shared)[:, None]
        )
        return self.activate(self.norm(values.flatten(0, 1))).view(values.shape)


class EdgeConv(Dense):
    """maxⱼ Dense([xⱼ − xᵢ, xᵢ]) over each point's neighbours, with no tensor of edges.

    With batch norm folded in, W[xⱼ − xᵢ; xᵢ] = W₁xⱼ + (W₂ − W₁)xᵢ. The activation is increasing and the
    second term is the same for all j, so the max falls on W₁xⱼ alone.
    """

    def __init__(self, inputs: int, outputs: int, slope: float = 0.2) -> None:
        super().__init__(2 * inputs, outputs, slope)

    def forward(self, features: Tensor, index: Tensor) -> Tensor:  # type: ignore[override]
        weight, bias = self.folded(lambda: edge_moments(features, index))
        of_step, of_centre = weight.chunk(2, 1)
        largest = neighbour_max(functional.linear(features, of_step), index)
        # On rows, since working in place on a view costs a copy in the backward pass.
        rows = functional.linear(features.flatten(0, 1), of_centre - of_step, bias)
        return self.activate(rows.add_(largest.flatten(0, 1))).view(largest.shape)


class MLP(nn.Sequential):
    """Dense layers through the given widths, the first being the input's."""

    def __init__(self, *widths: int, slope: float = 0.0, bias: bool = False) -> None:
        super().__init__(*(Dense(inputs, outputs, slope, bias) for inputs, outputs in pairwise(widths)))

    def pooled(self, groups: Tensor) -> Tensor:
        *layers, last = self
        for layer in layers:
            groups = layer(groups)
        assert isinstance(last, Dense)
        return last.pooled(groups)
