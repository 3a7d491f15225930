"""NumPy's own files. Nothing in them is unpickled."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..cloud import PointCloud
from .columns import NORMAL, RGB, XYZ, from_columns, guess_names
from .limits import check_declared

TRIPLES = {"points": XYZ, "xyz": XYZ, "normals": NORMAL, "colors": RGB, "rgb": RGB}


def read_npy(path: Path, names: Sequence[str] | None) -> PointCloud:
    try:
        array = np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise ValueError(f"it is cut off, or no plain array of numbers ({error})") from None
    if array.dtype.names:
        check_declared(array.size)
        return from_columns(names or array.dtype.names, [array[name].ravel() for name in array.dtype.names])
    array = array[0] if array.ndim == 3 and len(array) == 1 else array
    if (
        array.ndim != 2
        or array.dtype.kind not in "fiu"
        or (len(array) <= 9 and array.shape[1] > max(9, len(names or ())))
    ):
        raise ValueError(
            f"it must hold numbers with a row for each point, but is {array.dtype} of shape {array.shape}"
        )
    check_declared(len(array))
    values = list(np.asarray(array).T)
    return from_columns(names or guess_names(values), values)


def read_npz(path: Path) -> PointCloud:
    """`points`, and any of `normals`, `colors`, `labels`, `class_names` and other columns."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            arrays = {key.lower(): np.asarray(archive[key]) for key in archive}
    except (zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"it is cut off or damaged ({error})") from None
    label_names = tuple(map(str, arrays.pop("class_names", ())))
    columns: dict[str, np.ndarray] = {}
    for key, values in arrays.items():
        if key in TRIPLES and (values.ndim != 2 or values.shape[1] != 3):
            raise ValueError(
                f"its {key} have shape {values.shape}, not (N, 3); for a data set use pcaug_nb.load"
            )
        if key in TRIPLES:
            columns |= dict(zip(TRIPLES[key], values.T, strict=True))
        elif values.ndim == 1:
            columns[key] = values
    cloud = from_columns(list(columns), list(columns.values()))
    return replace(cloud, label_names=cloud.label_names or label_names)
