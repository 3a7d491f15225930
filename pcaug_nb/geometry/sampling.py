"""Choosing some of a cloud's points."""

from typing import Any

import numpy as np
import torch
from torch import Generator, Tensor

from . import draws
from .aggregate import gather
from .kernels.dispatch import accelerated
from .precision import widen


def farthest_points(points: Tensor, count: int, start: Tensor | None = None) -> Tensor:
    """Indices (B, count) by farthest point sampling of (B, N, 3), from index `start` (B,) or 0.

    Every prefix of the result is itself a farthest point sample. Ties go to the lowest index.
    """
    first = torch.zeros(len(points), dtype=torch.long, device=points.device) if start is None else start
    return _farthest_points(widen(points.detach()), count, first)


@accelerated("sampling", "farthest_points", lambda result, expected, *_: torch.equal(result, expected))
def _farthest_points(points: Tensor, count: int, start: Tensor) -> Tensor:
    # Each step is a few tiny operations, and on a CPU NumPy starts those several times as fast.
    on_cpu = points.device.type == "cpu"
    library: Any = np if on_cpu else torch
    axes = points.permute(2, 0, 1).contiguous()
    result = start.repeat(count, 1)
    tensors = (
        torch.arange(len(points), device=points.device),
        axes,
        torch.full_like(axes[0], torch.inf),
        result,
    )
    arrays: list[Any] = [each.numpy() if on_cpu else each for each in tensors]
    clouds, table, nearest, chosen = arrays
    squares = library.empty_like(table)
    x, y, z = squares[0], squares[1], squares[2]
    for step in range(1, count):
        library.subtract(table, table[:, clouds, chosen[step - 1], None], out=squares)
        squares *= squares
        x += y
        x += z
        chosen[step] = library.minimum(nearest, x, out=nearest).argmax(1)
    return result.T.contiguous()


def random_points(points: Tensor, count: int, generator: Generator | None = None) -> Tensor:
    """Indices (B, count) of distinct random points; they repeat only if count > N."""
    total = points.shape[1]
    keys = draws.uniform(tuple(points.shape[:2]), 0, 1, points, generator)
    order = keys.topk(min(count, total)).indices
    return order.repeat(1, -(-count // total))[:, :count]


def spread_points(points: Tensor, count: int, generator: Generator | None = None) -> Tensor:
    """Indices (B, count) by farthest point sampling from a random first point."""
    return farthest_points(points, count, draws.integers((len(points),), points.shape[1], points, generator))


def distances_to_random_point(points: Tensor, generator: Generator | None) -> tuple[Tensor, Tensor]:
    """One point (B, 1, 3) of each cloud, and every point's distance (B, N) from it."""
    centre = gather(points, draws.integers((len(points), 1), points.shape[1], points, generator))
    return centre, torch.linalg.vector_norm(points - centre, dim=2)
