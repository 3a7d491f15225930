"""`write_cloud`: PLY or NPY, with every attribute and all of the coordinates' digits."""

import os
import warnings
from pathlib import Path

import numpy as np
from torch import Tensor

from ...atomic import replace_file
from ..cloud import PointCloud, as_cloud
from .columns import NORMAL, RGB, XYZ
from .ply import TYPES, write_ply


def write_cloud(
    path: str | os.PathLike[str], cloud: PointCloud | np.ndarray | Tensor, *, overwrite: bool = False
) -> None:
    """Write binary PLY or NPY. An NPY file is (N, 3) for points alone, and otherwise has named fields."""
    path, cloud = Path(path).expanduser(), as_cloud(cloud)
    if path.suffix.lower() not in (".ply", ".npy"):
        raise ValueError(f"{path}: clouds are written as .ply or .npy")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists; choose another name, or pass overwrite=True")
    path.parent.mkdir(parents=True, exist_ok=True)
    columns = _columns(cloud)
    if path.suffix.lower() == ".npy":
        if cloud.faces is not None:
            warnings.warn(f"{path} cannot hold the faces; write a .ply to keep them", stacklevel=2)
        array = cloud.points if len(columns) == 3 else _table(columns)
        replace_file(path, lambda file: np.save(file, array, allow_pickle=False))
        return
    if texts := [name for name, values in columns.items() if values.dtype.kind == "U"]:
        warnings.warn(
            f"{path} cannot hold the text in {', '.join(texts)}; write a .npy to keep it", stacklevel=2
        )
    table = _table({name: _ply_type(values) for name, values in columns.items() if name not in texts})
    replace_file(path, lambda file: write_ply(file, table, cloud.faces))


def _columns(cloud: PointCloud) -> dict[str, np.ndarray]:
    colors = cloud.colors
    # Every viewer reads bytes, so those are written wherever they lose nothing.
    if colors is not None and np.abs((levels := np.rint(colors * 255)) - colors * 255).max() < 1e-3:
        colors = levels.clip(0, 255).astype(np.uint8)
    columns: dict[str, np.ndarray] = {}
    for names, values in ((XYZ, cloud.points), (NORMAL, cloud.normals), (RGB, colors)):
        columns |= {} if values is None else dict(zip(names, values.T, strict=True))
    columns |= {} if cloud.labels is None else {"label": cloud.labels}
    if clashes := columns.keys() & cloud.attributes.keys():
        raise ValueError(f"an attribute cannot be called {min(clashes)!r}")
    return columns | cloud.attributes


def _ply_type(values: np.ndarray) -> np.ndarray:
    """PLY has no 64-bit whole numbers."""
    if values.dtype.str[1:] in TYPES.values():
        return values
    whole = values.dtype.kind in "biu" and values.min() >= -(2**31) and values.max() < 2**31
    return values.astype(np.int32 if whole else np.float64)


def _table(columns: dict[str, np.ndarray]) -> np.ndarray:
    table = np.empty(
        len(columns["x"]), [(name, values.dtype.newbyteorder("<")) for name, values in columns.items()]
    )
    for name, values in columns.items():
        table[name] = values
    return table
