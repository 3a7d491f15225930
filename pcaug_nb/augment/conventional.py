"""The ordinary augmentations, with the papers' constants. Lengths assume clouds in the unit sphere."""

import math
from dataclasses import dataclass

import torch
from torch import Generator, Tensor
from torch.nn import functional

from ..checks import require_choice, require_number
from ..geometry import draws
from ..geometry.rotations import apply_matrix, rotation_matrix
from .context import PointFunction
from .method import Augmentation, as_augmentation


@dataclass
class ScaleShift(Augmentation):
    """Scale each axis by U(low, high), then shift it by U(−shift, shift)."""

    low: float = 2 / 3
    high: float = 3 / 2
    shift: float = 0.2

    def __post_init__(self) -> None:
        require_number("low", self.low, above=True)
        require_number("high", self.high, self.low)
        require_number("shift", self.shift)

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        return self._scaled(batch, generator)[0]

    def carry(self, batch: Tensor, normals: Tensor, generator: Generator | None) -> tuple[Tensor, Tensor]:
        moved, scale = self._scaled(batch, generator)
        return moved, functional.normalize(normals / scale, dim=2)

    def _scaled(self, batch: Tensor, generator: Generator | None) -> tuple[Tensor, Tensor]:
        shape = (len(batch), 1, 3)
        scale = draws.uniform(shape, self.low, self.high, batch, generator)
        shift = draws.uniform(shape, -self.shift, self.shift, batch, generator)
        return torch.addcmul(shift, batch, scale), scale


@dataclass
class Rotate(Augmentation):
    """Turn about one axis by U(−degrees, degrees)."""

    degrees: float = 180.0
    axis: str = "y"

    def __post_init__(self) -> None:
        require_number("degrees", self.degrees, 0, 180)
        require_choice("axis", self.axis, "xyz")

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        angles, limit = batch.new_zeros(len(batch), 3), math.radians(self.degrees)
        angles[:, "xyz".index(self.axis)] = draws.uniform((len(batch),), -limit, limit, batch, generator)
        return apply_matrix(rotation_matrix(angles), batch)

    def carry(self, batch: Tensor, normals: Tensor, generator: Generator | None) -> tuple[Tensor, Tensor]:
        moved, turned = self.apply(torch.cat([batch, normals], 1), generator).chunk(2, 1)
        return moved, turned


@dataclass
class Jitter(Augmentation):
    """Add N(0, sigma²) to each coordinate, with the noise clipped to ±clip."""

    sigma: float = 0.01
    clip: float = 0.05

    def __post_init__(self) -> None:
        require_number("sigma", self.sigma)
        require_number("clip", self.clip)

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        noise = self.sigma * draws.normal(tuple(batch.shape), batch, generator)
        return batch + noise.clamp(-self.clip, self.clip)

    def carry(self, batch: Tensor, normals: Tensor, generator: Generator | None) -> tuple[Tensor, Tensor]:
        return self.apply(batch, generator), normals


@dataclass
class PointDropout(Augmentation):
    """Overwrite a share U(0, most) of each cloud's points with its first point, which keeps N."""

    most: float = 0.875

    def __post_init__(self) -> None:
        require_number("most", self.most, 0, 1)

    @property
    def keeps_points(self) -> bool:
        return False

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        share = draws.uniform((len(batch), 1, 1), 0, self.most, batch, generator)
        dropped = draws.uniform((*batch.shape[:2], 1), 0, 1, batch, generator) < share
        return torch.where(dropped, batch[:, :1], batch)


class Compose(Augmentation):
    """Several augmentations or functions of points, in turn."""

    def __init__(self, *steps: Augmentation | PointFunction) -> None:
        self.steps = [as_augmentation(step, "each step") for step in steps]

    def __repr__(self) -> str:
        return f"Compose({', '.join(map(repr, self.steps))})"

    @property
    def capturable(self) -> bool:
        return all(step.capturable for step in self.steps)

    @property
    def keeps_points(self) -> bool:
        return all(step.keeps_points for step in self.steps)

    def carry(self, batch: Tensor, normals: Tensor, generator: Generator | None) -> tuple[Tensor, Tensor]:
        for step in self.steps:
            batch, normals = step.carry(batch, normals, generator)
        return batch, normals

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        for step in self.steps:
            batch = step.apply(batch, generator)
        return batch
