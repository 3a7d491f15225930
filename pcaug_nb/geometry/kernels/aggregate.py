"""A max over neighbours that reads each one straight from the feature table."""

import torch
import triton
import triton.language as tl
from torch import Tensor

ROWS, CHANNELS = 32, 64


def gathered_max(table: Tensor, sources: Tensor) -> tuple[Tensor, Tensor] | None:
    (count, k), channels = sources.shape, table.shape[1]
    if k > 256:
        return None
    values = table.new_empty(count, channels)
    position = torch.empty_like(values, dtype=torch.uint8)
    grid = (triton.cdiv(count, ROWS), triton.cdiv(channels, CHANNELS))
    gathered_max_kernel[grid](
        table.contiguous(),
        sources.contiguous(),
        values,
        position,
        count,
        channels,
        k,
        ROWS,
        CHANNELS,
        enable_fp_fusion=True,
    )
    return values, position


@triton.jit
def gathered_max_kernel(
    table, sources, values, position, count, channels, k, ROWS: tl.constexpr, CHANNELS: tl.constexpr
):
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    columns = tl.program_id(1) * CHANNELS + tl.arange(0, CHANNELS)
    real = (rows[:, None] < count) & (columns[None, :] < channels)
    best = tl.full((ROWS, CHANNELS), float("-inf"), tl.float32)
    winner = tl.zeros((ROWS, CHANNELS), tl.int32)
    for slot in range(k):
        source = tl.load(sources + rows * k + slot, rows < count, 0)
        value = tl.load(table + source[:, None] * channels + columns[None, :], real, 0.0).to(tl.float32)
        better = (value > best) | (value != value)  # NaN wins, as in torch
        best, winner = tl.where(better, value, best), tl.where(better, slot, winner)
    out = rows[:, None] * channels + columns[None, :]
    tl.store(values + out, best, real)
    tl.store(position + out, winner, real)
