"""Labelled scenes, in metres with z up: an S3DIS room and a SemanticKITTI scan."""

import re
import warnings
from pathlib import Path

import numpy as np

from ..cloud import PointCloud
from .limits import check_found

S3DIS = (
    "ceiling",
    "floor",
    "wall",
    "beam",
    "column",
    "window",
    "door",
    "table",
    "chair",
    "sofa",
    "bookcase",
    "board",
    "clutter",
)
SIX_NUMBERS = re.compile(r"\s*(?:[-+.\deE]+[ \t]+){5}[-+.\deE]+\s*", re.ASCII)
KITTI = {
    "unlabelled": (0, 1, 52, 99), "car": (10, 252), "bicycle": (11,), "motorcycle": (15,), "truck": (18, 258),
    "other-vehicle": (20, 13, 16, 256, 257, 259), "person": (30, 254), "bicyclist": (31, 253),
    "motorcyclist": (32, 255), "road": (40, 60), "parking": (44,), "sidewalk": (48,), "other-ground": (49,),
    "building": (50,), "fence": (51,), "vegetation": (70,), "trunk": (71,), "terrain": (72,), "pole": (80,),
    "traffic-sign": (81,),
}  # fmt: skip


def read_room(folder: Path) -> PointCloud:
    """The objects in a room's `Annotations`. Stairs count as clutter, as in PointNet."""
    inner = folder if folder.name == "Annotations" else folder / "Annotations"
    if not (files := sorted(inner.glob("[!.]*.txt"))):
        raise ValueError(
            "it is a folder, and no S3DIS room with Annotations; for a data set use pcaug_nb.load"
        )
    objects, labels = [], []
    for file in files:
        lines = [line for line in file.read_text("latin-1").split("\n") if line.strip()]
        # The published archive has a few stray bytes, which no one substitution repairs.
        intact = list(filter(SIX_NUMBERS.fullmatch, lines))
        if len(intact) < 0.99 * len(lines) or not intact:
            raise ValueError(f"{file.name} does not have x y z r g b on its lines")
        if len(intact) < len(lines):
            warnings.warn(f"{file}: left out {len(lines) - len(intact)} damaged lines", stacklevel=3)
        kind = file.stem.rpartition("_")[0]
        objects.append(np.loadtxt(intact, ndmin=2))
        labels.append(S3DIS.index(kind if kind in S3DIS else "clutter"))
    rows, sizes = np.concatenate(objects), list(map(len, objects))
    colors = rows[:, 3:].astype(np.float32) / 255
    return PointCloud(rows[:, :3].copy(), colors=colors, labels=np.repeat(labels, sizes), label_names=S3DIS)


def read_kitti(path: Path) -> PointCloud:
    """With the 20 training labels, if the scan's `.label` file is in the `labels` folder or beside it."""
    if path.stat().st_size % 16:
        raise ValueError("it is cut off, or no KITTI scan of four float32 for each point")
    rows = np.fromfile(path, "<f4").reshape(-1, 4)
    # The format has no header, and other .bin files have other columns.
    if not (np.isfinite(rows).all() and rows[:, 3].min() >= 0 and rows[:, 3].max() <= 1):
        raise ValueError("it is no KITTI scan: every fourth float32 would be a remission from 0 to 1")
    points, attributes = rows[:, :3].astype(np.float64), {"remission": rows[:, 3].copy()}
    beside = path.resolve().with_suffix(".label")
    source = next(
        (each for each in (beside.parent.parent / "labels" / beside.name, beside) if each.exists()), None
    )
    if source is None:
        return PointCloud(points, attributes=attributes)
    raw = np.fromfile(source, "<u4")
    check_found(len(raw), len(points), f"points for {source.name}")
    training = np.zeros(1 << 16, np.int64)
    for label, ids in enumerate(KITTI.values()):
        training[list(ids)] = label
    attributes["instance"] = raw >> 16
    return PointCloud(points, labels=training[raw & 0xFFFF], attributes=attributes, label_names=tuple(KITTI))
