"""Measuring what a deformation does to topology."""

import gudhi
import gudhi.hera
import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform
from torch import Tensor

from ..checks import require_choice
from ..geometry.clouds import as_batch

# Every pair of points is visited, and for persistence many triples.
MOST_FOR_LOOPS, MOST_FOR_PAIRS = 1000, 4096


def persistence(points: Tensor | np.ndarray, dimension: int = 1) -> np.ndarray:
    """The finite Vietoris–Rips bars (birth, death) of pieces (0) or loops (1), longest first.

    Two points are joined once the scale reaches their distance.
    """
    require_choice("dimension", dimension, (0, 1))
    distances = squareform(pdist(_one_cloud(points, MOST_FOR_LOOPS)))
    # From this scale on, one point is joined to all the others and every hole is filled.
    tree = gudhi.SimplexTree.create_from_array(distances, max_filtration=distances.max(1).min())
    tree.collapse_edges(2)
    tree.expansion(dimension + 1)
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=tree.dimension() <= dimension)
    bars = tree.persistence_intervals_in_dimension(dimension).reshape(-1, 2)
    bars = bars[np.isfinite(bars[:, 1])]
    return bars[np.argsort(bars[:, 0] - bars[:, 1], kind="stable")]


def bottleneck(first: np.ndarray, second: np.ndarray) -> float:
    """The least distance that the ends of bars must move to turn one diagram into the other."""
    return float(gudhi.hera.bottleneck_distance(first, second, delta=0))


def stretch_range(points: Tensor | np.ndarray, moved: Tensor | np.ndarray) -> tuple[float, float]:
    """The smallest and largest factor by which the distance between two distinct points changed."""
    before, after = (pdist(_one_cloud(cloud, MOST_FOR_PAIRS)) for cloud in (points, moved))
    if len(before) != len(after) or not before.any():
        raise ValueError("the clouds must have the same number of points, of which at least two differ")
    ratios = after[before > 0] / before[before > 0]
    return float(ratios.min()), float(ratios.max())


def linking_number(first: Tensor | np.ndarray, second: Tensor | np.ndarray) -> int:
    """How often one closed polygon winds through another. Each is (N, 3), its corners in order.

    Gauss's integral is the area that the direction from one curve to the other sweeps on the unit sphere,
    over 4π. For polygons that is exactly a sum of spherical triangles.
    """
    one, other = _one_cloud(first, MOST_FOR_PAIRS // 2), _one_cloud(second, MOST_FOR_PAIRS // 2)
    distances = cdist(one, other)
    if not distances.all():
        raise ValueError("the curves touch, so they have no linking number")
    a = (one[:, None] - other) / distances[..., None]
    b, c, d = np.roll(a, -1, 1), np.roll(a, (-1, -1), (0, 1)), np.roll(a, -1, 0)
    return round((_triangle_area(a, b, c) + _triangle_area(a, c, d)) / (4 * np.pi))


def _triangle_area(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> float:
    """Van Oosterom and Strackee's signed area, summed over triangles of unit vectors."""
    volume = (a * np.cross(b, c)).sum(2)
    if ((np.abs(volume) < 1e-13) & (1 + (a * b + b * c + c * a).sum(2) < 1e-13)).any():
        raise ValueError("the curves touch, so they have no linking number")
    return 2 * float(np.arctan2(volume, 1 + (a * b + b * c + c * a).sum(2)).sum())


def _one_cloud(points: Tensor | np.ndarray, most: int) -> np.ndarray:
    batch = as_batch(points)
    if len(batch) > 1 or batch.shape[1] > most:
        raise ValueError(
            f"this measure takes one cloud of at most {most} points, got shape {tuple(points.shape)}; "
            "choose some with geometry.farthest_points"
        )
    return batch[0].detach().cpu().double().numpy()
