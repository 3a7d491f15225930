"""What any method, learned or not, does to the clouds that it trains on."""

import copy
from dataclasses import replace
from statistics import fmean

import torch
from torch import Tensor, nn

from ..augment import Method
from ..geometry import normalise
from ..theory.topology import bottleneck, persistence

BATCHES, CLOUDS = 16, 8


def augmented(method: Method, rows: Tensor) -> Tensor:
    """What `run.method` makes of these training clouds, without the conventional augmentation."""
    method = copy.copy(method)
    method.context = replace(method.context, conventional=nn.Identity())
    return method.prepare(method.context.batch(rows)).points[-len(rows) :].detach()


def topology_damage(method: Method) -> float:
    """The mean bottleneck distance, in radii, between the loops of a training cloud and of its image."""
    distances, train = [], method.context.train
    for rows in torch.randperm(len(train))[: BATCHES * CLOUDS].split(CLOUDS):
        for before, after in zip(train.points[rows], normalise(augmented(method, rows)), strict=True):
            distances.append(bottleneck(persistence(before), persistence(after)))
    return fmean(distances)
