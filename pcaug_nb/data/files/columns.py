"""What a file's columns mean: from their names or, where they have none, from their values."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..cloud import PointCloud

XYZ, NORMAL, RGB = ("x", "y", "z"), ("nx", "ny", "nz"), ("red", "green", "blue")
SPELLINGS = {
    **{
        axis: rf"(pos|position|point|coord)?{axis}(pos|coord|coordinate|mm|cm|m)?|points{i}"
        for i, axis in enumerate(XYZ)
    },
    **{f"n{axis}": rf"(n|normal){axis}|{axis}normal|normals{i}" for i, axis in enumerate(XYZ)},
    **{color: rf"{color[0]}f?|(diffuse)?{color}" for color in RGB},
    "label": r"(scalar)?(labels?|class|classification)",
}
SURVEY = {"easting": "x", "northing": "y", "elevation": "z", "height": "z"}
UNITS = re.compile(r"\s*[(\[].*?[)\]]")


def standard_names(names: Sequence[str]) -> list[str]:
    """Known columns under one spelling, whatever their letter case and units; the others as they are."""
    keys = [re.sub(r"[\W_]", "", UNITS.sub("", name).lower()) for name in names]
    found = list(names)
    for standard, pattern in SPELLINGS.items():
        places = [place for place, key in enumerate(keys) if re.fullmatch(pattern, key)]
        places = places or [place for place, key in enumerate(keys) if SURVEY.get(key) == standard][:1]
        exact = [place for place in places if keys[place] == standard] or places
        if len(exact) > 1 and standard in XYZ:
            raise ValueError(f"both {names[exact[0]]!r} and {names[exact[1]]!r} could be {standard}")
        if exact:
            found[exact[0]] = standard
    return [
        name if name and name not in found[:place] else f"column{place + 1}"
        for place, name in enumerate(found)
    ]


def from_columns(
    names: Sequence[str], values: Sequence[np.ndarray], faces: np.ndarray | None = None
) -> PointCloud:
    if len(names) != len(values):
        raise ValueError(f"it has {len(values)} columns, but {len(names)} names: {' '.join(names)}")
    columns = dict(zip(standard_names(names), values, strict=True))

    def take(triple: Sequence[str], dtype: Any = None) -> np.ndarray | None:
        if not all(name in columns and columns[name].dtype.kind in "fiu" for name in triple):
            return None
        return np.stack([columns.pop(name) for name in triple], 1, dtype=dtype)

    if (points := take(XYZ, np.float64)) is None:
        raise ValueError(f"it has no numeric x, y and z among its columns {', '.join(names)}")
    normals, colors, labels = take(NORMAL, np.float64), take(RGB), None
    label_names: tuple[str, ...] = ()
    if "label" in columns and columns["label"].dtype.kind == "U":
        found, labels = np.unique(columns.pop("label"), return_inverse=True)
        label_names = tuple(found.tolist())
    elif "label" in columns and is_whole(columns["label"]):
        labels = columns.pop("label").astype(np.int64)
    others = {name: np.array(each, each.dtype.newbyteorder("=")) for name, each in columns.items()}
    faces = faces if faces is not None and len(faces) else None
    return PointCloud(
        points, normals, None if colors is None else unit_colors(colors), labels, faces, others, label_names
    )


def guess_names(values: Sequence[np.ndarray]) -> list[str]:
    """x, y, z come first. Three later columns of unit length are normals, and three bytes are a colour."""
    some = [each[:1000] for each in values]
    numeric = [place for place, each in enumerate(some) if each.dtype.kind != "U"]
    if len(numeric) < 3:
        raise ValueError(f"it has {len(numeric)} numeric columns, and points need three")
    if len(numeric) > 3 and _numbers_rows(some[numeric[0]], [some[place] for place in numeric[1:4]]):
        raise ValueError(
            'its first column may be x or a row number; name the columns, as in columns="id x y z"'
        )
    names = dict(zip(numeric, XYZ, strict=False))
    for first in range(3, len(numeric) - 2):
        places = numeric[first : first + 3]
        triple = np.stack([some[place] for place in places], 1, dtype=np.float64)
        lengths = np.linalg.norm(triple, axis=1)
        is_normal = (abs(lengths - 1) < 0.02).mean() > 0.9
        is_color = is_whole(triple) and triple.min() >= 0 and triple.max() <= 255
        kind = NORMAL if is_normal else RGB if is_color else None
        if kind and places[0] not in names and kind[0] not in names.values():
            names.update(zip(places, kind, strict=True))
    return [names.get(place, "") for place in range(len(values))]


def unit_colors(colors: np.ndarray) -> np.ndarray:
    """From 0 to 1. Many writers put 8-bit values into 16-bit or floating-point columns."""
    top = np.nanmax(colors, initial=0)
    scale = 65535 if top > 255 else 255 if top > 1 or colors.dtype.kind in "iu" else 1
    return colors.astype(np.float32) / scale


def is_whole(values: np.ndarray) -> bool:
    return bool(np.isfinite(values).all() and (values == values.round()).all())


def _numbers_rows(first: np.ndarray, following: list[np.ndarray]) -> bool:
    rising = len(first) > 2 and (np.diff(first.astype(float)) > 0).all()
    return len(first) > 1 and is_whole(first) and bool(rising or not any(map(is_whole, following)))
