"""Farthest point sampling in one launch: a program holds its cloud in registers."""

import torch
import triton
import triton.language as tl
from torch import Tensor

MOST_POINTS = 16_384


def farthest_points(points: Tensor, count: int, start: Tensor) -> Tensor | None:
    batch, total, _ = points.shape
    if total > MOST_POINTS:
        return None
    chosen = torch.empty(batch, count, dtype=torch.long, device=points.device)
    block = triton.next_power_of_2(total)
    # Without fused multiply-adds the distances round as torch's do, so near-ties go the same way.
    options = {"num_warps": max(1, min(16, block // 256)), "enable_fp_fusion": False}
    farthest_points_kernel[(batch,)](
        points.float().contiguous(), start.contiguous(), chosen, total, count, block, **options
    )
    return chosen


@triton.jit
def farthest_points_kernel(points, starts, chosen, total, count, POINTS: tl.constexpr):
    cloud = tl.program_id(0).to(tl.int64)
    base, lanes = points + cloud * total * 3, tl.arange(0, POINTS)
    real = lanes < total
    x = tl.load(base + 3 * lanes, real, 0.0)
    y = tl.load(base + 3 * lanes + 1, real, 0.0)
    z = tl.load(base + 3 * lanes + 2, real, 0.0)
    nearest = tl.where(real, float("inf"), -1.0)
    latest = tl.load(starts + cloud).to(tl.int32)
    for step in range(count):
        tl.store(chosen + cloud * count + step, latest)
        dx = x - tl.load(base + 3 * latest)
        dy = y - tl.load(base + 3 * latest + 1)
        dz = z - tl.load(base + 3 * latest + 2)
        nearest = tl.minimum(nearest, dx * dx + dy * dy + dz * dz)
        latest = tl.minimum(tl.argmax(nearest, 0).to(tl.int32), total - 1)
