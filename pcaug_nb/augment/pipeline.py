"""Augmentation inside other people's pipelines: data loaders, extra channels and PyTorch Geometric."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Generator, Tensor
from torch.utils.data import get_worker_info

from ..checks import require_count
from ..data.cloud import PointCloud
from ..geometry.clouds import Cloud, as_batch, like
from .context import PointFunction
from .method import Augmentation, as_augmentation


class CloudTransform:
    """An augmentation of clouds that carry more than coordinates. Normals turn, and the rest is kept.

    It takes arrays (N, C) or (B, N, C) that begin with x, y, z; a `PointCloud`; or a PyTorch Geometric
    `Data` or `Batch`, with `pos` and perhaps `normal`. Each cloud gets its own draw.

    Args:
        normals: for arrays, the first of the three channels that hold normals.
        seed: draw from a stream of its own, which differs between a loader's workers and epochs.
    """

    def __init__(
        self, augment: Augmentation | PointFunction, *, normals: int | None = None, seed: int | None = None
    ) -> None:
        self.augment, self.normals, self.seed = as_augmentation(augment, "augment"), normals, seed
        if normals is not None:
            require_count("normals", normals, 3)
        if seed is not None:
            require_count("seed", seed, 0)
        if not self.augment.keeps_points:
            raise ValueError(f"{augment!r} replaces points, so their other channels would no longer fit them")
        self._calls = 0

    def __repr__(self) -> str:
        return f"CloudTransform({self.augment!r}, normals={self.normals}, seed={self.seed})"

    def __call__(self, sample: Any, batch: Tensor | None = None) -> Any:
        """`batch` (N,) numbers the cloud of each row, where several are packed into one array."""
        if isinstance(sample, PointCloud):
            points, normals = self._moved(sample.points, sample.normals, None)
            return replace(sample, points=points, normals=normals)
        if isinstance(sample, Tensor | np.ndarray):
            return self._with_channels(sample, batch)
        if getattr(sample, "pos", None) is None:
            raise TypeError(
                f"expected an array, a PointCloud or a Data with pos; got {type(sample).__name__}"
            )
        result = copy.copy(sample)
        normals = getattr(sample, "normal", None)
        result.pos, normals = self._moved(sample.pos, normals, getattr(sample, "batch", None))
        if normals is not None:
            result.normal = normals
        return result

    def _with_channels(self, sample: Any, batch: Tensor | None) -> Any:
        channels = None if self.normals is None else slice(self.normals, self.normals + 3)
        if channels and channels.stop > sample.shape[-1]:
            raise ValueError(
                f"normals={self.normals} needs {channels.stop} channels, got shape {tuple(sample.shape)}"
            )
        if sample.ndim > 1 and sample.shape[-2] <= 9 < sample.shape[-1]:
            raise ValueError(
                f"shape {tuple(sample.shape)} looks channels-first, so pass points.swapaxes(-1, -2)"
            )
        result: Any = sample.clone() if isinstance(sample, Tensor) else sample.copy()
        result[..., :3], normals = self._moved(sample[..., :3], channels and sample[..., channels], batch)
        if channels:
            result[..., channels] = normals
        return result

    def _moved(
        self, points: Cloud, normals: Cloud | None, batch: Tensor | None
    ) -> tuple[Cloud, Cloud | None]:
        clouds, generator = as_batch(points), self._generator()
        vectors = None if normals is None else as_batch(normals, "normals").to(clouds)
        pieces: list[Any] = [slice(None)]
        if batch is not None:
            batch = torch.as_tensor(batch)
            if points.ndim != 2 or batch.shape != points.shape[:1]:
                raise ValueError(
                    f"batch must have one entry for each row of packed points {tuple(points.shape)}"
                )
            pieces = list(batch.argsort(stable=True).split(batch.unique(return_counts=True)[1].tolist()))
        moved, turned = torch.empty_like(clouds), None if vectors is None else torch.empty_like(vectors)
        for rows in pieces:
            if vectors is None or turned is None:
                moved[:, rows] = self.augment.apply(clouds[:, rows], generator)
            else:
                moved[:, rows], turned[:, rows] = self.augment.carry(
                    clouds[:, rows], vectors[:, rows], generator
                )
        return like(moved, points), None if turned is None or normals is None else like(turned, normals)

    def _generator(self) -> Generator | None:
        if self.seed is None:
            return None
        # Every worker starts each epoch from a copy of this object; only the worker's seed tells them apart.
        worker, self._calls = get_worker_info(), self._calls + 1
        stream = np.random.SeedSequence([self.seed, self._calls, worker.seed if worker else 0])
        return torch.Generator().manual_seed(int(stream.generate_state(1)[0]))
