"""OFF, OBJ and STL. Vertices keep their number and order."""

import io
import re
from pathlib import Path

import numpy as np

from ..cloud import PointCloud
from .columns import NORMAL, RGB, XYZ, from_columns, unit_colors
from .limits import check_declared, check_found
from .polygons import triangles
from .text import open_text

# Many of ModelNet's files have the counts glued to the keyword.
OFF_HEADER = re.compile(r"(?:(?:ST)?(C?)(N?)OFF)?\s*(\d+)\s+(\d+).*\n?")


def read_off(path: Path) -> PointCloud:
    with open_text(path) as file:
        text = re.sub(r"#.*", "", file.read()).strip()
    if not (header := OFF_HEADER.match(text)):
        raise ValueError("it does not begin with OFF and the numbers of vertices and faces")
    points, faces = int(header[3]), int(header[4])
    check_declared(points)
    lines = [line for line in text[header.end() :].splitlines() if line and not line.isspace()]
    check_found(len(lines), points + faces, "vertices and faces")
    if not points:
        raise ValueError("it has no points")
    try:
        values = list(np.loadtxt(lines[:points], ndmin=2).T)
        polygons = _off_polygons(lines[points:])
    except (ValueError, IndexError) as error:
        raise ValueError(f"it is cut off or has a broken line ({error})") from None
    names = [*XYZ, *(NORMAL if header[2] else ()), *((*RGB, "alpha") if header[1] else ())]
    return from_columns([*names, *[""] * len(values)][: len(values)], values, triangles(polygons))


def _off_polygons(lines: list[str]) -> np.ndarray | list[list[int]]:
    if lines and all(line.startswith("3 ") for line in lines):
        return np.loadtxt(lines, np.int64, usecols=(1, 2, 3), ndmin=2)
    return [[int(row[corner + 1]) for corner in range(int(row[0]))] for row in map(str.split, lines)]


def read_obj(path: Path) -> PointCloud:
    from trimesh.exchange.obj import load_obj

    loaded = load_obj(io.StringIO(_plain_obj(path)), maintain_order=True, skip_materials=True)
    (mesh,) = loaded["geometry"].values() if "geometry" in loaded else [loaded]
    points = mesh.get("vertices")
    if points is None:
        raise ValueError("it has no points")
    normals, colors, faces = (mesh.get(key) for key in ("vertex_normals", "vertex_colors", "faces"))
    return PointCloud(
        np.asarray(points, np.float64),
        normals if normals is not None and len(normals) == len(points) else None,
        None if colors is None else unit_colors(np.asarray(colors)[:, :3]),
        faces=None if faces is None else triangles(np.asarray(faces)),
    )


def _plain_obj(path: Path) -> str:
    """One object of triangles: trimesh splits materials, and refuses corners counted from the end."""
    lines, polygons, counts = [], [], {"v": 0, "vn": 0}
    paired = True
    with open_text(path) as file:
        for number, line in enumerate(file.read().replace("\\\n", " ").splitlines(), 1):
            kind, *cells = line.partition("#")[0].split() or [""]
            if kind in ("v", "vn", "f") and len(cells) < 3:
                raise ValueError(f"line {number}, {line[:60]!r}, is cut off")
            if kind in counts:
                counts[kind] += 1
                lines.append(" ".join([kind, *cells]))
            elif kind == "f":
                parts = [cell.split("/") for cell in cells]
                paired &= all(each[2:] in ([], each[:1]) for each in parts)
                corners = [
                    index if index > 0 else counts["v"] + 1 + index
                    for index in (int(each[0]) for each in parts)
                ]
                polygons.append(corners)
    lines += [f"f {a} {b} {c}" for a, b, c in triangles(polygons).tolist()]
    # Normals that belong to corners, not to vertices, cannot be kept.
    return (
        "\n".join(
            line for line in lines if (paired and counts["v"] == counts["vn"]) or not line.startswith("vn")
        )
        + "\n"
    )


def read_stl(path: Path) -> PointCloud:
    from trimesh.exchange.stl import load_stl

    content = path.read_bytes()
    binary = len(content) == 84 + 50 * int.from_bytes(content[80:84], "little")
    if not binary and b"endsolid" not in content.rstrip().rpartition(b"\n")[2].lower():
        raise ValueError("it is cut off, or not an STL file")
    loaded = load_stl(io.BytesIO(content))
    solids = loaded["geometry"].values() if "geometry" in loaded else [loaded]
    points = np.concatenate(
        [np.empty((0, 3)), *(np.asarray(each["vertices"])[each["faces"]].reshape(-1, 3) for each in solids)]
    )
    return PointCloud(points, faces=np.arange(len(points)).reshape(-1, 3))
