"""The border between users' arrays and the checked (B, N, 3) tensors used inside."""

import warnings
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

Cloud = TypeVar("Cloud", Tensor, np.ndarray)


def as_batch(points: Tensor | np.ndarray, name: str = "points") -> Tensor:
    """Check one cloud (N, 3) or several (B, N, 3); return (B, N, 3) in float32 or float64."""
    if not isinstance(points, Tensor | np.ndarray):
        raise TypeError(f"{name} must be a torch tensor or a NumPy array, got {type(points).__name__}")
    _check_shape(tuple(points.shape), name)
    if not (points.is_floating_point() if isinstance(points, Tensor) else points.dtype.kind == "f"):
        raise TypeError(
            f"{name} must be floating point, got {points.dtype}; "
            "convert with .float() (torch) or .astype(float) (NumPy)"
        )
    if isinstance(points, np.ndarray):
        # The copy also takes care of read-only, reversed and big-endian arrays.
        points = torch.from_numpy(
            np.array(points, np.float64 if points.itemsize > 4 else np.float32, order="C")
        )
    batch = points.to(torch.promote_types(points.dtype, torch.float32))
    batch = batch if batch.ndim == 3 else batch[None]
    _check_values(batch.detach(), name)
    return batch


def like[Array: (Tensor, np.ndarray)](result: Tensor, points: Array) -> Array:
    """Give a batched result the array type, dtype and batching that `points` came with."""
    result = result if points.ndim == 3 else result[0]
    if isinstance(points, np.ndarray):
        return result.detach().cpu().numpy().astype(points.dtype, copy=False)
    return result.to(points.dtype)


def require_one_shape(first: Tensor, second: Tensor) -> None:
    if first.shape != second.shape:
        raise ValueError(
            f"the clouds must have one shape, got {tuple(first.shape)} and {tuple(second.shape)}"
        )


def _check_shape(shape: tuple[int, ...], name: str) -> None:
    if 0 in shape:
        raise ValueError(f"{name} is empty: its shape is {shape}")
    if len(shape) not in (2, 3) or shape[-1] != 3:
        channels_first = len(shape) in (2, 3) and shape[-2] == 3
        hint = f"; it looks channels-first, so pass {name}.swapaxes(-1, -2)" if channels_first else ""
        raise ValueError(f"{name} must have shape (N, 3) or (B, N, 3), got {shape}{hint}")


def _check_values(batch: Tensor, name: str) -> None:
    low, high = batch.flatten(1).amin(1), batch.flatten(1).amax(1)
    if not (low.isfinite() & high.isfinite()).all():
        cloud, point, _ = (~batch.isfinite()).nonzero()[0].tolist()
        raise ValueError(f"{name} has NaN or infinite coordinates, first at point {point} of cloud {cloud}")
    some = batch[:, :: max(1, batch.shape[1] // 64)]
    extent = (some - batch[:, :1]).abs().flatten(1).amax(1)
    resolution = torch.maximum(low.abs(), high.abs()) * torch.finfo(batch.dtype).eps
    if ((extent > 0) & (resolution > 1e-3 * extent)).any():
        warnings.warn(
            f"{name} lies so far from the origin that {batch.dtype} has rounded its shape; "
            "read the coordinates as float64",
            stacklevel=4,
        )
