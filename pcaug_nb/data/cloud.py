"""One cloud or mesh, as a file holds it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from torch import Tensor

from ..checks import require_count
from ..geometry.clouds import as_batch


@dataclass(frozen=True, eq=False)
class PointCloud:
    """Points (N, 3) in float64 and, where known, what belongs to each of them.

    Attributes:
        normals: (N, 3).
        colors: (N, 3), red, green and blue from 0 to 1.
        labels: (N,) whole numbers.
        faces: (F, 3), the corners of a mesh's triangles.
        attributes: any other columns (N,) by name, such as "intensity".
        label_names: the name of each label from 0, where the file has them.
    """

    points: np.ndarray
    normals: np.ndarray | None = None
    colors: np.ndarray | None = None
    labels: np.ndarray | None = None
    faces: np.ndarray | None = None
    attributes: dict[str, np.ndarray] = field(default_factory=dict)
    label_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.points.ndim != 2 or self.points.shape[1] != 3:
            raise ValueError(f"points must have shape (N, 3), got {tuple(self.points.shape)}")
        for name, values in [*self._fields().items(), *self.attributes.items()]:
            if len(values) != len(self):
                raise ValueError(f"there are {len(self)} points but {len(values)} rows of {name}")
        if self.faces is not None and ((self.faces < 0) | (self.faces >= len(self))).any():
            raise ValueError(f"a face names a corner that is not among the {len(self)} points")

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        faces = [] if self.faces is None else [f"{len(self.faces):,} faces"]
        contents = [f"{len(self):,} points", *faces, *list(self._fields())[1:], *self.attributes]
        return f"PointCloud({', '.join(contents)})"

    def __getitem__(self, rows: np.ndarray | slice) -> PointCloud:
        """The points picked by a slice, a mask or an array of indices, without faces."""
        attributes = {name: values[rows] for name, values in self.attributes.items()}
        picked: dict[str, Any] = {name: values[rows] for name, values in self._fields().items()}
        return replace(self, **picked, faces=None, attributes=attributes)

    def sample(self, count: int, seed: int = 0) -> PointCloud:
        """`count` random points: from a mesh's surface by area, or from a cloud, repeating only if it must.

        A surface point has its triangle's normal, and the other attributes of the nearest corner.
        """
        require_count("count", count)
        rng = np.random.default_rng(seed)
        if self.faces is None:
            return self[np.resize(rng.choice(len(self), min(count, len(self)), replace=False), count)]
        first, second, third = self.points[self.faces.T]
        normals = np.cross(second - first, third - first)
        areas = np.linalg.norm(normals, axis=1)
        if not areas.any():
            raise ValueError("the mesh has no area to sample")
        faces, weights = (
            rng.choice(len(areas), count, p=areas / areas.sum()),
            rng.dirichlet(np.ones(3), count),
        )
        corners = self.faces[faces]
        return replace(
            self[corners[np.arange(count), weights.argmax(1)]],
            points=np.einsum("nc,ncd->nd", weights, self.points[corners]),
            normals=normals[faces] / areas[faces, None],
        )

    def _fields(self) -> dict[str, np.ndarray]:
        named = {"points": self.points, "normals": self.normals, "colors": self.colors, "labels": self.labels}
        return {name: values for name, values in named.items() if values is not None}


def as_cloud(points: PointCloud | np.ndarray | Tensor) -> PointCloud:
    if isinstance(points, PointCloud):
        return points
    if getattr(points, "ndim", 2) != 2:
        raise ValueError(f"one cloud must have shape (N, 3), got {tuple(points.shape)}")
    return PointCloud(as_batch(points)[0].detach().cpu().double().numpy())
