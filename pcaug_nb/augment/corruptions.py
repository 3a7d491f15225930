"""Corruptions for testing, never for training. They assume clouds in the unit sphere.

ModelNet-C's counts are for 1,024 points, and scale with the cloud.
"""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Generator, Tensor
from torch.nn import functional

from ..checks import require_choice
from ..geometry import draws
from ..geometry.aggregate import gather
from ..geometry.clouds import Cloud, as_batch, like
from ..geometry.frames import Frame
from ..geometry.ordering import ranks_of
from ..geometry.rotations import apply_matrix, rotation_matrix
from ..geometry.sampling import random_points

Corruption = Callable[[Tensor, Generator], Tensor]
LEVELS = range(1, 6)
MOST_CLUSTERS = 7


def corrupt(points: Cloud, name: str, level: int | None = None, seed: int = 0) -> Cloud:
    """Apply one of `SINPOINT`, or one of `MODELNET_C` at a `level` from 1 to 5. N may change."""
    require_choice("name", name, [*MODELNET_C, *SINPOINT])
    require_choice("level", level, LEVELS if name in MODELNET_C else [None])
    corruption = SINPOINT[name] if level is None else MODELNET_C[name][level - 1]
    return like(corruption(as_batch(points), torch.Generator().manual_seed(seed)), points)


def _noise(sigma: float, batch: Tensor, generator: Generator) -> Tensor:
    return batch + sigma * draws.normal(tuple(batch.shape), batch, generator)


def _times(factors: tuple[float, float, float], batch: Tensor, _: Generator) -> Tensor:
    return batch * batch.new_tensor(factors)


def _stretch(most: float, batch: Tensor, generator: Generator) -> Tensor:
    stretched = batch * draws.uniform((len(batch), 1, 3), 1 / most, most, batch, generator)
    return Frame.of(stretched).to_local(stretched)


def _rotate(degrees: float, batch: Tensor, generator: Generator) -> Tensor:
    limit = math.radians(degrees)
    angles = draws.uniform((len(batch), 3), -limit, limit, batch, generator)
    return apply_matrix(rotation_matrix(angles).mT, batch)


def _drop_anywhere(share: float, batch: Tensor, generator: Generator) -> Tensor:
    return gather(batch, random_points(batch, _count(1 - share, batch), generator))


def _drop_clusters(share: float, batch: Tensor, generator: Generator) -> Tensor:
    total = batch.shape[1]
    count = min(_count(share, batch), total - 1)
    sizes = functional.one_hot(_clusters(count, batch, generator), MOST_CLUSTERS).sum(1)
    gone = torch.zeros_like(batch[..., 0], dtype=torch.bool)
    for size in sizes.T:
        centre = draws.uniform(tuple(gone.shape), 0, 1, batch, generator).masked_fill(gone, -1).argmax(1)
        distances = (batch - gather(batch, centre[:, None])).norm(dim=2).masked_fill(gone, torch.inf)
        gone |= ranks_of(distances) < size[:, None]
    return batch[~gone].view(len(batch), total - count, 3)


def _add_anywhere(share: float, batch: Tensor, generator: Generator) -> Tensor:
    shape = (len(batch), _count(share, batch))
    directions = functional.normalize(draws.normal((*shape, 3), batch, generator), dim=2)
    return torch.cat([batch, directions * draws.uniform((*shape, 1), 0, 1, batch, generator) ** (1 / 3)], 1)


def _add_clusters(share: float, batch: Tensor, generator: Generator) -> Tensor:
    cluster = _clusters(_count(share, batch), batch, generator)
    centres = gather(batch, random_points(batch, MOST_CLUSTERS, generator))
    spreads = draws.uniform((len(batch), MOST_CLUSTERS, 1), 0.075, 0.125, batch, generator)
    noise = draws.normal((*cluster.shape, 3), batch, generator)
    added = gather(centres, cluster) + gather(spreads, cluster) * noise
    # The benchmark brings a stray point back by its squared norm.
    return torch.cat([batch, added / added.square().sum(2, keepdim=True).clamp_min(1)], 1)


def _count(share: float, batch: Tensor) -> int:
    return max(1, round(share * batch.shape[1]))


def _clusters(count: int, batch: Tensor, generator: Generator) -> Tensor:
    """The cluster (B, count) of each of `count` points, among 1 to 7 for each cloud."""
    clusters = 1 + draws.integers((len(batch), 1), MOST_CLUSTERS, batch, generator)
    return (clusters * draws.uniform((len(batch), count), 0, 1, batch, generator)).long()


# SinPoint's Table 4 gives only names and values; these are their most literal readings.
SINPOINT: dict[str, Corruption] = {
    "noise 0.01": partial(_noise, 0.01),
    "noise 0.05": partial(_noise, 0.05),
    "half turn x": partial(_times, (1, -1, -1)),
    "half turn z": partial(_times, (-1, -1, 1)),
    "scale 0.6": partial(_times, (0.6, 0.6, 0.6)),
    "scale 2.0": partial(_times, (2, 2, 2)),
    "dropout 25%": partial(_drop_anywhere, 0.25),
    "dropout 50%": partial(_drop_anywhere, 0.5),
}
MODELNET_C: dict[str, list[Corruption]] = {
    "scale": [partial(_stretch, 1.5 + level / 10) for level in LEVELS],
    "jitter": [partial(_noise, level / 100) for level in LEVELS],
    "rotate": [partial(_rotate, 6 * level) for level in LEVELS],
    "dropout_global": [partial(_drop_anywhere, (level + 1) / 8) for level in LEVELS],
    "dropout_local": [partial(_drop_clusters, 100 * level / 1024) for level in LEVELS],
    "add_global": [partial(_add_anywhere, 10 * level / 1024) for level in LEVELS],
    "add_local": [partial(_add_clusters, 100 * level / 1024) for level in LEVELS],
}
