"""Warps one after another."""

import textwrap
from dataclasses import dataclass
from functools import reduce

import torch
from torch import Tensor

from ..geometry.frames import Frame
from .warp import Warp


class Composition(Warp):
    """The given warps, first to last. It is certified if they all are, but conditioning multiplies."""

    def __init__(self, *warps: Warp) -> None:
        if not warps or not all(isinstance(warp, Warp) for warp in warps):
            raise TypeError("Composition takes one or more warps, such as SinPoint().sample(points)")
        if len(counts := {len(warp) for warp in warps} - {1}) > 1:
            raise ValueError(f"the warps were drawn for different numbers of clouds: {sorted(counts)}")
        self.warps = warps

    def __len__(self) -> int:
        return max(map(len, self.warps))

    def __repr__(self) -> str:
        return "\n".join([self._describe(), *(textwrap.indent(repr(warp), "  ") for warp in self.warps)])

    @property
    def is_homeomorphism(self) -> Tensor:
        return reduce(
            lambda so_far, each: so_far & each.to(so_far), (warp.is_homeomorphism for warp in self.warps)
        )

    def doubt(self, cloud: int) -> str:
        steps = ((number, warp, cloud % len(warp)) for number, warp in enumerate(self.warps, 1))
        return next(
            f"in step {number}, {warp.doubt(row)}"
            for number, warp, row in steps
            if not warp.is_homeomorphism[row]
        )

    def move(self, batch: Tensor) -> Tensor:
        return reduce(lambda points, warp: warp.move(points), self.warps, batch)

    def move_back(self, batch: Tensor) -> Tensor:
        return reduce(lambda points, warp: warp.move_back(points), reversed(self.warps), batch)


@dataclass(frozen=True, eq=False, repr=False)
class Reframe(Warp):
    """The shift and uniform scaling that carry one frame onto another: a renormalisation, as a value."""

    source: Frame
    target: Frame

    def __len__(self) -> int:
        return max(len(self.source.centre), len(self.target.centre))

    def __repr__(self) -> str:
        return self._describe(scale=self.target.scale.cpu() / self.source.scale.cpu())

    @property
    def is_homeomorphism(self) -> Tensor:
        return torch.ones(len(self), dtype=torch.bool, device=self.source.centre.device)

    def move(self, batch: Tensor) -> Tensor:
        return self.target.to_world(self.source.to_local(batch))

    def move_back(self, batch: Tensor) -> Tensor:
        return self.source.to_world(self.target.to_local(batch))
