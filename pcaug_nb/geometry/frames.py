"""A cloud's own centre and size, so that results do not depend on units or position."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from .clouds import Cloud, as_batch, like

FRAMES = ("sphere", "std")


@dataclass(frozen=True, eq=False)
class Frame:
    """Local coordinates (p − centre) / scale, with centre (B, 1, 3) and scale (B, 1, 1)."""

    centre: Tensor
    scale: Tensor

    @classmethod
    def of(cls, batch: Tensor, kind: str = "sphere") -> Frame:
        """Centre on the centroid; scale by the radius ("sphere") or the coordinates' deviation ("std")."""
        # Averaging offsets from one point keeps a cloud of identical points exactly at its centre.
        centre = batch[:, :1] + (batch - batch[:, :1]).mean(1, keepdim=True)
        centred = batch - centre
        if kind == "sphere":
            scale = torch.linalg.vector_norm(centred, dim=2, keepdim=True).amax(1, keepdim=True)
        else:
            coordinates = 3 * batch.shape[1]
            scale = torch.linalg.vector_norm(centred, dim=(1, 2), keepdim=True) / math.sqrt(coordinates - 1)
        return cls(centre, torch.where(scale > 0, scale, 1.0))

    @classmethod
    def identity(cls) -> Frame:
        return cls(torch.zeros(1, 1, 3), torch.ones(1, 1, 1))

    def to_local(self, batch: Tensor) -> Tensor:
        return (batch - self.centre.to(batch)) / self.scale.to(batch)

    def to_world(self, local: Tensor) -> Tensor:
        return local * self.scale.to(local) + self.centre.to(local)


def normalise(points: Cloud) -> Cloud:
    """Centre each cloud on its centroid and scale it to fit the unit sphere."""
    batch = as_batch(points)
    return like(Frame.of(batch).to_local(batch), points)
