"""Frames, neighbours, sampling and distances, on batched tensors with channels last."""

from .aggregate import gather, group_max, interpolate, neighbour_max, neighbour_sum
from .distances import sliced_wasserstein
from .frames import Frame, normalise
from .matching import match
from .neighbours import ball_query, knn
from .rotations import rotation_matrix
from .sampling import farthest_points, random_points

__all__ = [
    "Frame",
    "ball_query",
    "farthest_points",
    "gather",
    "group_max",
    "interpolate",
    "knn",
    "match",
    "neighbour_max",
    "neighbour_sum",
    "normalise",
    "random_points",
    "rotation_matrix",
    "sliced_wasserstein",
]
