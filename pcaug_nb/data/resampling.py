"""Bringing clouds of any size, units and up axis to what a model is trained on."""

import os

import numpy as np
import torch
from torch import Tensor

from ..checks import require_choice
from ..geometry.frames import normalise
from ..geometry.sampling import farthest_points
from .cloud import PointCloud, as_cloud
from .files import read_cloud

CloudSource = str | os.PathLike[str] | PointCloud | np.ndarray | Tensor
# Turns, never reflections, that take each axis to y.
UPRIGHT = {"x": (1, 0, 2, -1, 1, 1), "y": (0, 1, 2, 1, 1, 1), "z": (0, 2, 1, 1, 1, -1)}
UPRIGHT |= {"-x": (1, 0, 2, 1, -1, 1), "-y": (0, 1, 2, 1, -1, -1), "-z": (0, 2, 1, 1, -1, 1)}
CANDIDATES, MOST_SPREAD = 4096, 2048


def resampled(source: CloudSource, count: int) -> Tensor:
    """`count` points (count, 3) in the unit sphere, in farthest point order, as the benchmarks have them."""
    source = read_cloud(source) if isinstance(source, str | os.PathLike) else as_cloud(source)
    if count > MOST_SPREAD or (source.faces is None and len(source) <= count):
        return normalise(torch.from_numpy(source.sample(count).points)).float()
    candidates = CANDIDATES if source.faces is not None else min(CANDIDATES, len(source))
    points = normalise(torch.from_numpy(source.sample(candidates).points)).float()
    return normalise(points[farthest_points(points[None], count)[0]])


def upright(vectors: Tensor, up: str) -> Tensor:
    """Turn points or normals so that the axis `up` becomes y."""
    require_choice("up", up, UPRIGHT)
    order, signs = UPRIGHT[up][:3], UPRIGHT[up][3:]
    return vectors if up == "y" else vectors[..., order] * vectors.new_tensor(signs)
