"""`read_cloud`: from a path to a checked cloud, or to an error that names the file and the cause."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..cloud import PointCloud
from .arrays import read_npy, read_npz
from .limits import check_size
from .meshes import read_obj, read_off, read_stl
from .ply import read_ply
from .scanners import read_las, read_pcd
from .scenes import read_kitti, read_room
from .text import read_table

READERS = {".ply": read_ply, ".off": read_off, ".obj": read_obj, ".stl": read_stl, ".pcd": read_pcd}
READERS |= {".las": read_las, ".laz": read_las, ".bin": read_kitti, ".npz": read_npz}
TABLES = {".npy": read_npy} | dict.fromkeys((".xyz", ".pts", ".txt", ".csv", ".tsv", ".asc"), read_table)
SUFFIXES = (*READERS, *TABLES)


def read_cloud(path: str | os.PathLike[str], columns: str | Sequence[str] | None = None) -> PointCloud:
    """Read PLY, OFF, OBJ, STL, PCD, LAS, LAZ, NPY, a text table, a KITTI scan or an S3DIS room's folder.

    `columns` names those of a table or array, such as "id x y z label", where the file does not.
    Points that a scanner marked as missing (NaN) are left out, with a warning.
    """
    path = Path(path).expanduser()
    suffix, names = (
        path.suffix.lower(),
        columns.replace(",", " ").split() if isinstance(columns, str) else columns,
    )
    try:
        if path.is_dir():
            return _complete(read_room(path), path)
        check_size(path)
        if suffix in TABLES:
            return _complete(TABLES[suffix](path, names), path)
        if suffix not in READERS:
            raise ValueError(f"its ending is none of {', '.join(SUFFIXES)}")
        if names is not None:
            raise ValueError("it names its own columns; leave columns= out")
        return _complete(READERS[suffix](path), path)
    except FileNotFoundError:
        raise FileNotFoundError(f"there is no file {path}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    # What the libraries and the header parsers raise on bytes that are not what the ending promises.
    except (LookupError, EOFError, RuntimeError, TypeError, AttributeError, OverflowError) as error:
        raise ValueError(f"{path}: it is damaged, cut off or not a {suffix} file ({error!r})") from error


def _complete(cloud: PointCloud, path: Path) -> PointCloud:
    present = np.isfinite(cloud.points).all(1)
    if not present.any():
        raise ValueError("it has no points")
    if present.all():
        return cloud
    if cloud.faces is not None:
        raise ValueError(f"corner {present.argmin()} of the mesh has a NaN or infinite coordinate")
    warnings.warn(
        f"{path}: left out {(~present).sum():,} points with NaN or infinite coordinates", stacklevel=3
    )
    return cloud[present]
