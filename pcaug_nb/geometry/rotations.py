"""Rotations, and linear maps of points."""

import torch
from torch import Tensor

from .precision import full_precision


def rotation_matrix(angles: Tensor) -> Tensor:
    """R_z R_y R_x (..., 3, 3) for angles (..., 3) about x, y and z, in radians."""
    (sx, sy, sz), (cx, cy, cz) = angles.sin().unbind(-1), angles.cos().unbind(-1)
    rows = [
        (cz * cy, cz * sy * sx - sz * cx, cz * sy * cx + sz * sx),
        (sz * cy, sz * sy * sx + cz * cx, sz * sy * cx - cz * sx),
        (-sy, cy * sx, cy * cx),
    ]
    return torch.stack([torch.stack(row, -1) for row in rows], -2)


def apply_matrix(matrix: Tensor, points: Tensor) -> Tensor:
    """Mp for each point of (..., N, 3), in the points' own precision."""
    with full_precision(points):
        return points @ matrix.to(points).mT
