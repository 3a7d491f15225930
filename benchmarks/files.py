"""Time reading, deforming, drawing and writing one large scan with normals and colours.

    python -m benchmarks.files --points 1000000

Each format is read in a fresh process, since a process's peak memory never falls. Linux and macOS only.
"""

import argparse
import multiprocessing
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

import pcaug_nb as pc

from .speed import peak_megabytes


def write(path: Path, count: int) -> None:
    normals = np.random.default_rng(0).normal(size=(count, 3))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    points, colors = 10 * normals + np.array([5e5, 5.4e6, 100]), np.rint(255 * abs(normals))
    if path.suffix == ".xyz":
        np.savetxt(path, np.hstack([points, normals, colors]), "%.4f " * 6 + "%d %d %d")
    else:
        pc.write_cloud(path, pc.PointCloud(points, normals, (colors / 255).astype("f4")))


def measure(path: Path) -> str:
    times = [time.perf_counter()]
    cloud = pc.read_cloud(path)
    times.append(time.perf_counter())
    moved = pc.CloudTransform(pc.SinPoint())(cloud)
    times.append(time.perf_counter())
    pc.show(moved, save=path.with_suffix(".png"))
    times.append(time.perf_counter())
    pc.write_cloud(path.with_name("out.ply"), moved, overwrite=True)
    cells = [f"{each:.1f}" for each in np.diff([*times, time.perf_counter()])]
    peak = peak_megabytes(torch.device("cpu"))
    return f"| {len(cloud):,} | {path.suffix} | {' | '.join(cells)} | {peak:,.0f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--points", type=int, default=1_000_000)
    parser.add_argument("--formats", nargs="+", choices=["ply", "npy", "xyz"], default=["ply", "npy", "xyz"])
    options = parser.parse_args()
    print(
        "| Points | Format | Read (s) | Deform (s) | Show (s) | Write PLY (s) | Peak (MB) |\n"
        + "|---" * 7
        + "|"
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
    ):
        for suffix in options.formats:
            pool.apply(write, (path := Path(folder, f"scan.{suffix}"), options.points))
            print(pool.apply(measure, (path,)), flush=True)
