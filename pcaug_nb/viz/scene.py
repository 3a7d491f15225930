"""Users' clouds and colours, made ready to draw: one frame, one colour scale, a bounded size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.colors import Colormap, to_rgb
from torch import Tensor

from ..geometry.clouds import as_batch
from .style import FOLD, GREY, PALETTE, SEQUENTIAL, SURFACE

MOST_POINTS, MOST_PANELS = 100_000, 48
# Where the camera starts, seen from the centre of the scene, with y up.
EYE = np.array([0.62, 0.42, 0.9]) / np.linalg.norm([0.62, 0.42, 0.9])


@dataclass(frozen=True)
class Scale:
    """How numbers become colours."""

    low: float
    high: float
    label: str = ""
    colormap: Colormap = field(default_factory=lambda: SEQUENTIAL)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        table = self.colormap(np.arange(self.colormap.N))[:, :3].astype(np.float32)
        position = np.nan_to_num((values - self.low) / ((self.high - self.low) or 1)).clip(0, 1)
        return table.take((position * (len(table) - 1)).astype(int), axis=0)


@dataclass(frozen=True, eq=False)
class Panel:
    """Points (N, 3) near the unit sphere and their RGB colours (N, 3), both contiguous float32."""

    points: np.ndarray
    colors: np.ndarray
    title: str = ""

    @property
    def dot_radius(self) -> float:
        """Large enough for the dots to read as a surface."""
        return float(np.clip(1.4 / np.sqrt(len(self.points)), 0.006, 0.032))


@dataclass(frozen=True, eq=False)
class Scene:
    panels: list[Panel]
    scale: Scale | None = None
    columns: int = 4

    @classmethod
    def of(
        cls,
        *clouds: Tensor | np.ndarray,
        color: Any = None,
        titles: Sequence[str] | str | None = None,
        label: str = "",
        up: str = "y",
        columns: int = 4,
    ) -> Scene:
        """The arguments are those of `show`."""
        arrays = [cloud for each in clouds for cloud in as_batch(each).detach().cpu().numpy()]
        if not 0 < len(arrays) <= MOST_PANELS:
            raise ValueError(
                f"show takes 1 to {MOST_PANELS} clouds, got {len(arrays)}; pass a slice such as points[:8]"
            )
        names = (
            [titles] if isinstance(titles, str) else [""] * len(arrays) if titles is None else list(titles)
        )
        colors = _one_each(color, arrays)
        if len(names) != len(arrays):
            raise ValueError(f"there are {len(arrays)} clouds but {len(names)} titles")
        numbers = [each[np.isfinite(each)] for each in colors if each.ndim == 1 and each.dtype.kind == "f"]
        scale = None
        if numbers and (values := np.concatenate(numbers)).size:
            scale = Scale(float(values.min()), float(values.max()), label)
        labels = [each for each in colors if each.ndim == 1 and each.dtype.kind in "iu"]
        classes = np.unique(np.concatenate(labels).clip(-1)) if labels else np.empty(0)

        kept = [_some(len(points)) for points in arrays]
        # Centred in float64 first, or survey coordinates would fall into bands.
        shown = [
            np.roll(points[rows].astype(float), 1 - "xyz".index(up), 1)
            for points, rows in zip(arrays, kept, strict=True)
        ]
        centre = (np.min([each.min(0) for each in shown], 0) + np.max([each.max(0) for each in shown], 0)) / 2
        radius = max(np.linalg.norm(each - centre, axis=1).max() for each in shown) or 1
        panels = [
            Panel(
                as_float32((points - centre) / radius),
                paint(values[rows], scale, classes[classes >= 0]),
                str(name),
            )
            for points, values, rows, name in zip(shown, colors, kept, names, strict=True)
        ]
        return cls(panels, scale, columns)

    def __repr__(self) -> str:
        titles = ", ".join(panel.title for panel in self.panels if panel.title)
        return f"3D view of {titles or f'{len(self.panels)} point cloud' + 's' * (len(self.panels) > 1)}"


def as_float32(values: np.ndarray) -> np.ndarray:
    """The only layout that the browser draws."""
    return np.ascontiguousarray(values, dtype="<f4")


def paint(values: np.ndarray, scale: Scale | None = None, classes: np.ndarray | None = None) -> np.ndarray:
    """RGB for a mask, for labels among `classes`, for numbers on `scale`, or for RGB itself."""
    if values.ndim == 2:
        return as_float32((values / 255 if values.max() > 1 else values).clip(0, 1))
    if values.dtype.kind == "b":
        return as_float32(np.array([to_rgb(SURFACE), to_rgb(FOLD)])).take(values.astype(int), axis=0)
    if values.dtype.kind in "iu":
        rank = values if classes is None else np.searchsorted(classes, values)
        table = as_float32(np.array([to_rgb(each) for each in (*PALETTE, GREY)]))
        return table.take(np.where(values < 0, len(PALETTE), rank % len(PALETTE)), axis=0)
    return (scale or Scale(0, 1))(values)


def _some(count: int) -> np.ndarray | slice:
    return (
        slice(None)
        if count <= MOST_POINTS
        else np.random.default_rng(0).choice(count, MOST_POINTS, replace=False)
    )


def _one_each(color: Any, clouds: list[np.ndarray]) -> list[np.ndarray]:
    """One array of values or RGB rows for each cloud."""
    if isinstance(color, Tensor):
        color = color.detach().cpu()
        color = (color.float() if color.is_floating_point() else color).numpy()
    batched = isinstance(color, np.ndarray) and color.shape[:2] == (len(clouds), len(clouds[0]))
    if batched or (isinstance(color, list | tuple) and not any(isinstance(each, Real) for each in color)):
        if len(color) != len(clouds):
            raise ValueError(f"there are {len(clouds)} clouds but {len(color)} colourings")
        return [_one_each(each, [cloud])[0] for each, cloud in zip(color, clouds, strict=True)]
    if color is None or isinstance(color, str):
        return [np.broadcast_to(to_rgb(color or SURFACE), cloud.shape) for cloud in clouds]
    values = np.asarray(color)
    for cloud in clouds:
        if values.shape not in (cloud.shape, cloud.shape[:1]) or values.dtype.kind not in "biuf":
            raise ValueError(
                f"color needs one number or RGB row for each of {len(cloud)} points, got shape {values.shape}"
            )
    return [values] * len(clouds)
