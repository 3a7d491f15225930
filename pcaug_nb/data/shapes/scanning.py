"""What a depth camera would make of an object: hidden sides, noise and bits of the room."""

import numpy as np
from numpy.random import Generator

from .solids import Y, around, cross

CLUTTER = -1
PIXELS = 14
DEPTH_TOLERANCE = 0.12


def scan(
    points: np.ndarray, normals: np.ndarray, parts: np.ndarray, count: int, rng: Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`count` scanned points with their true normals and parts, from a dense sample in the unit sphere."""
    heading = rng.uniform(0, 2 * np.pi)
    seen = np.zeros(len(points), dtype=bool)
    for turn in (0, rng.uniform(0.5, 1.6)):
        view = around(1, heading + turn)[0] + rng.uniform(0.1, 0.9) * Y
        seen |= _visible(points, normals, view / np.linalg.norm(view))
    clutter = int(count * rng.uniform(0.05, 0.3))
    kept = np.resize(np.flatnonzero(seen), count - clutter)
    room, room_normals = _room(points, -around(1, heading)[0], clutter, rng)
    scanned = np.concatenate([points[kept], room]) + rng.normal(0, rng.uniform(0.004, 0.015), (count, 3))
    order = rng.permutation(count)
    labels = np.concatenate([parts[kept], np.full(clutter, CLUTTER)])
    return scanned[order], np.concatenate([normals[kept], room_normals])[order], labels[order]


def _visible(points: np.ndarray, normals: np.ndarray, view: np.ndarray) -> np.ndarray:
    """Points that face a far camera and are close to the nearest surface in their pixel."""
    right = cross(Y, view)
    right /= np.linalg.norm(right)
    column, row = ((np.array([right, cross(view, right)]) @ points.T + 1) * PIXELS).astype(int)
    pixel, depth = row * (2 * PIXELS + 1) + column, points @ view
    nearest = np.full((2 * PIXELS + 1) ** 2, -np.inf)
    np.maximum.at(nearest, pixel, depth)
    return (normals @ view > 0) & (depth > nearest[pixel] - DEPTH_TOLERANCE)


def _room(points: np.ndarray, away: np.ndarray, count: int, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """A patch of floor under the object and, half of the time, of wall behind it."""
    reach, floor = np.abs(points[:, [0, 2]]).max() + 0.15, points[:, 1].min()
    side, step = rng.uniform(-1, 1, (2, count, 1))
    on_wall = rng.random((count, 1)) < rng.choice([0, 0.5])
    wall = ((points @ away).max() + 0.05) * away + (floor + 0.4 * (step + 1)) * Y
    ground = floor * Y + step * reach * away
    return np.where(on_wall, wall, ground) + side * reach * cross(away, Y), np.where(on_wall, -away, Y)
