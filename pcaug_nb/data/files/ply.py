"""PLY, on NumPy's readers.

trimesh refuses binary files that mix triangles with quads and accepts text that is cut off; plyfile is GPL.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..cloud import PointCloud
from .columns import from_columns
from .limits import check_declared, check_found
from .polygons import triangles

TYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "float": "f4",
    "double": "f8",
}
ORDERS: dict[str, Any] = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


@dataclass
class Element:
    """Each property's type, and for a list the type of its length."""

    name: str
    count: int
    types: dict[str, np.dtype] = field(default_factory=dict)
    lengths: dict[str, np.dtype] = field(default_factory=dict)


def read_ply(path: Path) -> PointCloud:
    with path.open("rb") as file:
        encoding, elements = _header(file)
        if encoding == "ascii":
            with io.TextIOWrapper(file, "latin-1") as text:
                lines = (line for line in text if not line.isspace())
                tables = {each.name: _text_columns(each, lines) for each in elements}
                if next(lines, None):
                    raise ValueError("it holds more rows than its header declares")
        else:
            tables = {each.name: _binary_columns(each, file) for each in elements}
    vertices = {name: values for name, values in tables["vertex"].items() if getattr(values, "ndim", 0) == 1}
    polygons = [values for name, values in tables.get("face", {}).items() if name.startswith("vertex_ind")]
    return from_columns(list(vertices), list(vertices.values()), triangles(polygons[0]) if polygons else None)


def write_ply(file: IO[bytes], vertices: np.ndarray, faces: np.ndarray | None) -> None:
    """`vertices` is a structured, little-endian array."""
    words = {np.dtype(f"<{code}"): word for word, code in TYPES.items()}
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    lines += [
        f"property {words[vertices.dtype[name]]} {'_'.join(name.split())}"
        for name in vertices.dtype.names or ()
    ]
    if faces is not None:
        lines += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
    file.write("\n".join([*lines, "end_header\n"]).encode())
    file.write(vertices.data)
    if faces is not None:
        rows = np.empty(len(faces), [("length", "u1"), ("corners", "<i4", 3)])
        rows["length"], rows["corners"] = 3, faces
        file.write(rows.data)


def _header(file: IO[bytes]) -> tuple[str, list[Element]]:
    if file.readline(80).decode("utf-8-sig", "replace").strip().lower() != "ply":
        raise ValueError('it does not begin with "ply"')
    encoding, elements = "", []

    def dtype(word: str) -> np.dtype:
        return np.dtype(TYPES.get(word, word)).newbyteorder(ORDERS[encoding])

    for line in file:
        match line.decode(errors="replace").split():
            case ["format", encoding, _]:
                pass
            case ["element", name, count]:
                check_declared(int(count))
                elements.append(Element(name, int(count)))
            case ["property", "list", length, kind, name]:
                elements[-1].types[name], elements[-1].lengths[name] = dtype(kind), dtype(length)
            case ["property", kind, name]:
                elements[-1].types[name] = dtype(kind)
            case ["property" | "element", *_]:
                raise ValueError(f"its header has the broken line {line[:60]!r}")
            case ["end_header"]:
                return encoding, [each for each in elements if each.types]
    raise ValueError("it is cut off inside its header")


def _text_columns(element: Element, lines: Iterator[str]) -> dict[str, Any]:
    if not element.count:
        return _transposed(element, [])
    rows = chain([next(lines, "cut")], islice(lines, element.count - 1))
    try:
        if element.lengths:
            parsed = [_text_row(element, iter(row.split())) for row in rows]
            columns = _transposed(element, parsed)
        else:
            # Decimals are read in full: writers declare "float" for survey coordinates too.
            table = np.loadtxt(
                rows,
                [(name, kind if kind.kind != "f" else float) for name, kind in element.types.items()],
                ndmin=1,
            )
            columns = {name: table[name] for name in element.types}
    except (ValueError, StopIteration, RuntimeError) as error:
        raise ValueError(f"it is cut off, or a {element.name} does not fit the header ({error})") from None
    check_found(len(next(iter(columns.values()))), element.count, f"{element.name} rows")
    return columns


def _text_row(element: Element, cells: Iterator[str]) -> list[Any]:
    return [
        [float(next(cells)) for _ in range(int(next(cells)))]
        if name in element.lengths
        else float(next(cells))
        for name in element.types
    ]


def _binary_columns(element: Element, file: IO[bytes]) -> dict[str, Any]:
    def read(kind: np.dtype, count: int) -> np.ndarray:
        if len(raw := file.read(kind.itemsize * count)) < kind.itemsize * count:
            raise ValueError(f"it is cut off inside its {element.count:,} {element.name} rows")
        return np.frombuffer(raw, kind)

    def row() -> list[Any]:
        return [
            read(kind, int(read(element.lengths[name], 1)[0]))
            if name in element.lengths
            else read(kind, 1)[0]
            for name, kind in element.types.items()
        ]

    if not element.count:
        return _transposed(element, [])
    # Nearly always every list is as long as the first, and then all rows are one array.
    start, layout = file.tell(), list[Any]()
    for (name, kind), first in zip(element.types.items(), row(), strict=True):
        if name in element.lengths:
            layout.append((f"{name} length", element.lengths[name]))
        layout.append((name, kind, np.shape(first)))
    file.seek(start)
    dtype = np.dtype(layout)
    raw = file.read(dtype.itemsize * element.count)
    table = np.frombuffer(raw, dtype, len(raw) // dtype.itemsize)
    if not element.lengths:
        check_found(len(table), element.count, f"{element.name} rows")
    regular = all((table[f"{name} length"] == table[name].shape[1]).all() for name in element.lengths)
    if regular and len(table) == element.count:
        return {name: table[name] for name in element.types}
    file.seek(start)
    return _transposed(element, [row() for _ in range(element.count)])


def _transposed(element: Element, rows: list[list[Any]]) -> dict[str, Any]:
    columns = {name: [row[place] for row in rows] for place, name in enumerate(element.types)}
    return {name: values if name in element.lengths else np.array(values) for name, values in columns.items()}
