"""Variations that the recorded studies try, and that the library has no reason to offer."""

import math
from dataclasses import dataclass, field

import torch
from torch import Generator, Tensor, nn

from ..augment.context import Batch
from ..augment.method import Augmentation
from ..augment.shears import SineShears
from ..augment.sinpoint import STEEPEST, SinPoint
from ..da2 import DA2
from ..deform.sine import SineWarp
from ..geometry import draws
from ..geometry.frames import Frame
from ..geometry.precision import widen


@dataclass
class GaussianSinPoint(SinPoint):
    """SSF with A and ω drawn from Gaussians that have the uniform draws' variance."""

    def draw(self, batch: Tensor, generator: Generator | None) -> SineWarp:
        a, w = draws.normal((2, len(batch), 1, 3), batch, generator) / math.sqrt(3)
        warp = SineWarp(self.amplitude * a, self.frequency * w, 0, Frame.of(batch, self.frame))
        return warp.limited(STEEPEST)


@dataclass
class FixedSinPoint(SinPoint):
    """SSF with no randomness: A and ω are half of their ranges' ends, the uniform draws' mean sizes."""

    def draw(self, batch: Tensor, generator: Generator | None) -> SineWarp:
        return SineWarp(self.amplitude / 2, self.frequency / 2, 0, Frame.of(batch, self.frame))


@dataclass
class SharedDrawShears(SineShears):
    """One conventional draw serves both copies, as in SinPoint's released code."""

    def prepare(self, batch: Batch) -> Batch:
        originals = batch.with_points(self.context.conventional(batch.points))
        return originals.joined(originals.with_points(self.apply(originals.points)))


@dataclass
class ScheduledShears(Augmentation):
    """Shears whose amplitude goes from `first` to `last` over the run."""

    first: float
    last: float
    mix = True

    def before_epoch(self, epoch: int) -> None:
        done = epoch / max(1, self.context.epochs - 1)
        self.shears = SineShears(self.first + done * (self.last - self.first))

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        return self.shears.apply(batch, generator)


class Twins(Augmentation):
    """Trains on two of its draws for each cloud, and never on the original."""

    mix = True

    def prepare(self, batch: Batch) -> Batch:
        both = batch.joined(batch)
        return both.with_points(self.context.conventional(self.apply(both.points)))


@dataclass
class TwinShears(Twins, SineShears):
    """The search's last finalist."""

    mix: bool = field(default=True, init=False, repr=False)


@dataclass
class Twice(Twins):
    """Twins of any deformation."""

    deformation: Augmentation

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        return self.deformation.apply(batch, generator)


@dataclass
class MixedDA2(DA2):
    """Trains on the originals beside the pool, as SinPoint does."""

    @property
    def doubles_batch(self) -> bool:
        return True

    def prepare(self, batch: Batch) -> Batch:
        return super().prepare(batch).joined(batch.with_points(self.context.conventional(batch.points)))


@dataclass
class QuarterTurns(Augmentation):
    """A second copy, turned about y by a random multiple of 90°. It deforms nothing."""

    mix = True

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        angle = draws.integers((len(batch), 1), 4, batch, generator) * math.pi / 2
        x, y, z = batch.unbind(2)
        return torch.stack([x * angle.cos() + z * angle.sin(), y, z * angle.cos() - x * angle.sin()], 2)


@dataclass
class Mirror(Augmentation):
    """Reflect x and z, each with probability one half."""

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        signs = 1 - 2 * draws.integers((len(batch), 1, 3), 2, batch, generator)
        signs[..., 1] = 1
        return batch * signs


@dataclass
class EitherOf(Augmentation):
    """For each cloud, one of two deformations."""

    first: Augmentation
    second: Augmentation
    mix = True

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        heads = draws.integers((len(batch), 1, 1), 2, batch, generator).bool()
        return torch.where(heads, self.first.apply(batch, generator), self.second.apply(batch, generator))


@dataclass
class Agreeing(Augmentation):
    """Also asks for the same class probabilities on a cloud and on its copy, by their symmetric KL."""

    deformation: Augmentation
    weight: float = 1.0
    mix = True

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        return self.deformation.apply(batch, generator)

    def loss(self, model: nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
        loss, logits = super().loss(model, batch)
        first, second = widen(logits).log_softmax(-1).chunk(2)
        both_ways = ((first.exp() - second.exp()) * (first - second)).sum(-1).mean()
        return loss + self.weight * both_ways / 2, logits
