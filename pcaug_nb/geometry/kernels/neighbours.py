"""Neighbour search that keeps its distances in registers, and never writes them out."""

import torch
import triton
import triton.language as tl
from torch import Tensor

MOST_POINTS, DISTANCES_PER_PROGRAM = 4096, 16_384
BALL_QUERIES, BALL_POINTS = 16, 128


def knn(points: Tensor, k: int, queries: Tensor) -> Tensor | None:
    (batch, total, channels), count = points.shape, queries.shape[1]
    if total > MOST_POINTS:
        return None
    index = torch.empty(batch, count, k, dtype=torch.long, device=points.device)
    block = triton.next_power_of_2(total)
    rows = min(64, DISTANCES_PER_PROGRAM // block)
    grid = (batch * triton.cdiv(count, rows),)
    knn_kernel[grid](
        _by_channel(points),
        _by_channel(queries),
        index,
        total,
        count,
        channels,
        k,
        rows,
        block,
        num_warps=8,
        enable_fp_fusion=True,
    )
    return index


def ball_query(points: Tensor, radius: float, k: int, queries: Tensor) -> Tensor:
    (batch, total, channels), count = points.shape, queries.shape[1]
    index = torch.empty(batch, count, k, dtype=torch.long, device=points.device)
    ball_query_kernel[(batch * triton.cdiv(count, BALL_QUERIES),)](
        _by_channel(points), _by_channel(queries), index, total, count, channels, k, float(radius) ** 2,
        BALL_QUERIES, BALL_POINTS, triton.next_power_of_2(k), enable_fp_fusion=True,
    )  # fmt: skip
    return index


def _by_channel(points: Tensor) -> Tensor:
    return points.mT.float().contiguous()


@triton.jit
def _my_queries(count, QUERIES: tl.constexpr):
    programs = tl.cdiv(count, QUERIES)
    return (tl.program_id(0) // programs).to(tl.int64), tl.program_id(0) % programs * QUERIES + tl.arange(
        0, QUERIES
    )


@triton.jit
def _squared_distances(points, queries, cloud, rows, columns, total, count, channels):
    distances = tl.zeros((rows.shape[0], columns.shape[0]), tl.float32)
    for channel in range(channels):
        line = cloud * channels + channel
        query = tl.load(queries + line * count + rows, rows < count, 0.0)
        gap = query[:, None] - tl.load(points + line * total + columns, columns < total, 0.0)[None, :]
        distances += gap * gap
    return tl.where(columns[None, :] < total, distances, float("inf"))


@triton.jit
def knn_kernel(
    points, queries, index, total, count, channels, k, QUERIES: tl.constexpr, POINTS: tl.constexpr
):
    cloud, rows = _my_queries(count, QUERIES)
    columns = tl.arange(0, POINTS)
    distances = _squared_distances(points, queries, cloud, rows, columns, total, count, channels)
    for rank in range(k):
        nearest = tl.argmin(distances, 1)
        # Only rows of NaN can choose the padding.
        tl.store(index + (cloud * count + rows) * k + rank, tl.minimum(nearest, total - 1), rows < count)
        distances = tl.where(columns[None, :] == nearest[:, None], float("inf"), distances)


@triton.jit
def ball_query_kernel(
    points, queries, index, total, count, channels, k, squared_radius,
    QUERIES: tl.constexpr, POINTS: tl.constexpr, SLOTS: tl.constexpr,
):  # fmt: skip
    cloud, rows = _my_queries(count, QUERIES)
    out, real = index + (cloud * count + rows[:, None]) * k, rows[:, None] < count
    found = tl.zeros((QUERIES,), tl.int32)
    first = found + total
    for start in range(0, total, POINTS):
        columns = start + tl.arange(0, POINTS)
        inside = (
            _squared_distances(points, queries, cloud, rows, columns, total, count, channels)
            <= squared_radius
        )
        slot = found[:, None] + tl.cumsum(inside.to(tl.int32), 1) - 1
        tl.store(out + slot, columns[None, :], real & inside & (slot < k))
        found += tl.sum(inside.to(tl.int32), 1)
        first = tl.minimum(first, tl.min(tl.where(inside, columns[None, :], total), 1))
    slots = tl.arange(0, SLOTS)[None, :]
    tl.store(out + slots, (first % total)[:, None], real & (slots >= found[:, None]) & (slots < k))
