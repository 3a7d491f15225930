"""Compare each Triton kernel with its reference implementation on the CPU."""

import os
from typing import Any

import torch

from pcaug_nb import geometry
from pcaug_nb.geometry.kernels.dispatch import _launch
from pcaug_nb.training.hardware import PRECISIONS, Hardware

NAMES = ("knn", "ball_query", "farthest_points", "gathered_max")


def check_kernel(name: str, hardware: Hardware) -> dict[str, Any]:
    """Count the kernel's wrong results in float32 and in the training precision. Raise if there is one."""
    if hardware.device.type == "cpu":
        os.environ["TRITON_INTERPRET"] = "1"
    mismatch_counts = {
        precision: _count_mismatches(name, hardware.device, PRECISIONS[precision])
        for precision in dict.fromkeys(["float32", hardware.precision])
    }
    if any(mismatch_counts.values()):
        raise ArithmeticError(f"expected no mismatches with the reference, got {mismatch_counts}")
    return {"mismatch_count": mismatch_counts}


def _count_mismatches(name: str, device: torch.device, dtype: torch.dtype) -> int:
    # On a lattice every distance is exact, so the results must be equal, ties included.
    generator = torch.Generator().manual_seed(0)
    points = torch.randint(-8, 9, (2, 300, 3), generator=generator) / 8
    queries, start = points[:, :70].clone(), torch.tensor([0, 7])
    device_points, device_queries = points.to(device, dtype), queries.to(device, dtype)
    if name == "knn":
        actual = _launch("neighbours", name, (device_points, 20, device_queries))
        distances = (queries[:, :, None] - points[:, None]).square().sum(3)
        actual, expected = distances.gather(2, actual.cpu()), distances.sort().values[..., :20]
    elif name == "ball_query":
        actual = _launch("neighbours", name, (device_points, 0.55, 32, device_queries))
        expected = geometry.ball_query(points, 0.55, 32, queries)
    elif name == "farthest_points":
        actual = _launch("sampling", name, (device_points, 40, start.to(device)))
        expected = geometry.farthest_points(points, 40, start)
    else:
        index = torch.randint(300, (70, 24), generator=generator)
        actual = _launch("aggregate", name, (device_points[0], index.to(device)))[0]
        expected = points[0][index].amax(1)
    return int((actual.cpu() != expected).sum())
