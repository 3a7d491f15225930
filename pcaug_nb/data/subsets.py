"""Fewer clouds, or fewer points, without bias."""

from dataclasses import replace

import torch
from torch import Generator, Tensor

from ..geometry.aggregate import gather
from ..geometry.frames import Frame
from ..geometry.neighbours import knn
from .dataset import Split


def stratified_share(split: Split, share: float, generator: Generator, leave_one: bool = False) -> Tensor:
    """A mask of `share` of each class's objects, and at least one; `leave_one` never takes a whole class."""
    objects = torch.arange(len(split)) if split.groups is None else split.groups
    picked = []
    for label in split.labels.unique():
        members = objects[split.labels == label].unique()
        count = min(max(1, round(share * len(members))), len(members) - leave_one)
        picked.append(members[torch.randperm(len(members), generator=generator)[:count]])
    chosen = torch.isin(objects, torch.cat(picked))
    if not chosen.any():
        raise ValueError("no clouds can be set aside: every class has only one")
    return chosen


def thin(split: Split, count: int) -> Split:
    """Keep `count` points of each cloud.

    The benchmarks store points so that the first ones cover the shape, and those are kept. Points stored
    part by part or line by line would lose whole regions that way, so they are sampled at random.
    """
    total = split.points.shape[1]
    if count == total:
        return split
    kept = torch.randperm(total, generator=torch.Generator().manual_seed(0))[:count]
    probe = split.points[:: -(-len(split) // 64)].double()
    probe = Frame.of(probe).to_local(probe)
    if _gap(probe, probe[:, :count]) <= 1.1 * _gap(probe, probe[:, kept]):
        kept = torch.arange(count)
    per_point = {name: values[:, kept] for name, values in split.tensors().items() if values.ndim > 1}
    return replace(split, **per_point)


def _gap(clouds: Tensor, subset: Tensor) -> Tensor:
    """The mean distance from a point to the nearest one in the subset."""
    queries = clouds[:, :: -(-clouds.shape[1] // 1024)]
    return (gather(subset, knn(subset, 1, queries)[..., 0]) - queries).norm(dim=2).mean()
