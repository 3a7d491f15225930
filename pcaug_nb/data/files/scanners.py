"""PCD and LAS, the formats of scanners."""

import io
import re
from pathlib import Path

import numpy as np

from ..cloud import PointCloud
from .columns import RGB, XYZ, from_columns
from .limits import check_declared, check_found


def read_pcd(path: Path) -> PointCloud:
    import pypcd4

    # Older versions lack only VIEWPOINT, but the library refuses their number.
    content = re.sub(
        rb"(?m)^VERSION .*", b"VERSION 0.7", path.read_bytes().removeprefix(b"\xef\xbb\xbf"), count=1
    )
    if not (declared := re.search(rb"(?m)^POINTS\s+(\d+)", content)):
        raise ValueError("its header is cut off, or has no POINTS")
    check_declared(int(declared[1]))
    try:
        table = np.atleast_1d(pypcd4.PointCloud.from_fileobj(io.BufferedReader(io.BytesIO(content))).pc_data)
    except Exception as error:  # from pydantic, struct, LZF or NumPy, depending on where the file ends
        raise ValueError(f"it is cut off or damaged ({error})") from None
    check_found(len(table), int(declared[1]))
    columns = {name: table[name] for name in table.dtype.names or ()}
    for name in columns.keys() & {"rgb", "rgba"}:
        packed = np.ascontiguousarray(columns.pop(name))
        # PCL declares the four bytes a float but, in text, may print them as a whole number.
        printed_whole = packed.dtype.kind == "f" and b"DATA ascii" in content[:4096] and (packed >= 1).any()
        bits = packed.astype(np.uint32) if printed_whole else packed.view(np.uint32)
        columns |= {
            color: (bits >> shift).astype(np.uint8) for color, shift in zip(RGB, (16, 8, 0), strict=True)
        }
    return from_columns(list(columns), list(columns.values()))


def read_las(path: Path) -> PointCloud:
    import laspy

    try:
        with laspy.open(path) as file:
            check_declared(declared := file.header.point_count)
            scan = file.read()
    except (laspy.LaspyException, RuntimeError) as error:
        raise ValueError(f"it is cut off or damaged ({error})") from None
    except ValueError as error:
        raise ValueError(f"it is cut off or too large ({error})") from None
    check_found(len(scan.points), declared)
    others = [name for name in scan.point_format.dimension_names if name not in ("X", "Y", "Z")]
    # Every point format has dozens of fields, and a scanner leaves most of them at zero.
    columns = {
        name: values for name in others if (values := np.asarray(scan[name])).ndim == 1 and values.any()
    }
    if columns.keys() & set(RGB):
        columns |= {name: np.asarray(scan[name]) for name in RGB}
    return from_columns([*XYZ, *columns], [*(np.asarray(scan[axis]) for axis in XYZ), *columns.values()])
