"""Geometric figures whose topology is known at a glance. All fit the unit sphere."""

import math

import torch
from torch import Tensor


def circle(points: int = 256, radius: float = 1.0) -> Tensor:
    """(N, 3), in order around the circle, in the plane z = 0."""
    angles = torch.arange(points) * (2 * math.pi / points)
    return radius * torch.stack([angles.cos(), angles.sin(), torch.zeros(points)], 1)


def grid(lines: int = 9, points: int = 128, reach: float = math.sqrt(0.5)) -> Tensor:
    """(2 × lines, points, 3): the upright and then the level lines of a square in the plane z = 0."""
    x, y = torch.meshgrid(
        torch.linspace(-reach, reach, lines), torch.linspace(-reach, reach, points), indexing="ij"
    )
    return torch.cat([torch.stack([x, y, 0 * x], 2), torch.stack([y, x, 0 * x], 2)])


def torus(points: int = 4096, tube: float = 0.3) -> Tensor:
    """(N, 3) on a torus around the z axis, in a spiral that covers it without gaps."""
    steps = torch.arange(points, dtype=torch.float64)
    along, across = 2 * math.pi * steps / points, math.pi * (math.sqrt(5) - 1) * steps
    radius = 1 - tube + tube * across.cos()
    return torch.stack([radius * along.cos(), radius * along.sin(), tube * across.sin()], 1).float()


def linked_rings(points: int = 256) -> Tensor:
    """(2, N, 3): two circles, each through the other's centre, with their points in order."""
    ring, step = circle(points, 2 / 3), torch.tensor([1 / 3, 0, 0])
    return torch.stack([ring - step, ring[:, [0, 2, 1]] + step])
