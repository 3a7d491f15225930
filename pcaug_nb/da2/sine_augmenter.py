"""A learned augmenter that cannot fold: whatever its weights, it proposes a homeomorphism."""

import math

import torch
from torch import Tensor, nn

from ..deform.composition import Composition, Reframe
from ..deform.shear import SineShear
from ..deform.sine import SineWarp
from ..geometry import draws
from ..geometry.frames import Frame
from ..geometry.precision import widen
from ..models.layers import MLP, scale_widths
from .pool import Proposal

AMPLITUDE, FIELD_FREQUENCY, SHEAR_FREQUENCY = 0.3, 2.5, 1.5
# Far below 1, because the conditioning of up to ten accumulated steps multiplies.
STEEPEST = 0.5
# A step's numbers: for each axis the field's A, ω, φ and the shear's A, ω₁, ω₂, φ; then three frames.
WAVES, FRAME = 3 * 7, 4


def step_warp(step: Tensor) -> Composition:
    """The warp that a step's numbers (B, 33) stand for: a sine field, three shears, a renormalisation."""
    waves, *frames = step.split([WAVES, FRAME, FRAME, FRAME], 1)
    unit, source, target = (Frame(each[:, None, :3], each[:, None, 3:]) for each in frames)
    return Composition(*_waves(waves.view(-1, 3, 7), unit).warps, Reframe(source, target))


def idle_step() -> Tensor:
    """The numbers of the identity."""
    return torch.tensor([0.0] * WAVES + [0, 0, 0, 1] * 3)


class SineAugmenter(nn.Module):
    """A small PointNet that sets, for each cloud, the distribution that its step is drawn from.

    It never sees the draw, so it cannot learn to cancel it, and amplitudes keep half their range at least.
    """

    def __init__(self, width: float) -> None:
        super().__init__()
        widths = scale_widths(width, 128, 256, 1024)
        self.encoder = MLP(3, *widths)
        self.head = nn.Linear(widths[-1], WAVES)
        nn.init.normal_(self.head.weight, std=0.01)

    def forward(self, points: Tensor) -> Proposal:
        unit, target = Frame.of(points, "std"), Frame.of(points)
        lean = widen(self.head(self.encoder.pooled(target.to_local(points)))).view(-1, 3, 7)
        draw = draws.uniform(tuple(lean.shape), -1, 1, lean, None)
        amplitudes = AMPLITUDE * draw * (1 + lean.sigmoid()) / 2
        frequencies, phases = (lean + 2 * draw).tanh(), lean + math.pi * draw
        field = [amplitudes[..., :1], FIELD_FREQUENCY * frequencies[..., 1:2], phases[..., 2:3]]
        shear = [amplitudes[..., 3:4], SHEAR_FREQUENCY * frequencies[..., 4:6], phases[..., 6:]]
        waves = torch.cat(field + shear, 2)
        moved = _waves(waves, unit).move(points)
        source = Frame.of(moved)
        deformed = Reframe(source, target).move(moved)
        frames = [torch.cat([each.centre, each.scale], 2)[:, 0] for each in (unit, source, target)]
        return Proposal(deformed, deformed, torch.cat([waves.flatten(1), *frames], 1))


def _waves(waves: Tensor, unit: Frame) -> Composition:
    field = SineWarp(waves[:, None, :, 0], waves[:, None, :, 1], waves[:, None, :, 2], unit)
    shears = (
        SineShear(axis, each[:, 3], each[:, 4:6], each[:, 6], unit)
        for axis, each in zip("xyz", waves.unbind(1), strict=True)
    )
    return Composition(field.limited(STEEPEST), *shears)
