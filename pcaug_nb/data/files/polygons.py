"""Faces with any number of corners, as triangles."""

from collections.abc import Sequence

import numpy as np


def triangles(polygons: np.ndarray | Sequence[Sequence[int]]) -> np.ndarray:
    """A fan (F, 3) from each polygon's first corner."""
    if isinstance(polygons, np.ndarray):
        fans = [(0, corner, corner + 1) for corner in range(1, polygons.shape[1] - 1)]
        return polygons[:, np.array(fans, int).reshape(-1, 3)].reshape(-1, 3).astype(np.int64)
    corners = [
        (each[0], each[corner], each[corner + 1]) for each in polygons for corner in range(1, len(each) - 1)
    ]
    return np.array(corners, np.int64).reshape(-1, 3)
