"""Sine shears: an augmentation that bends straight lines and cannot fold, whatever its settings."""

import math
from dataclasses import KW_ONLY, dataclass

from torch import Generator, Tensor

from ..checks import require_choice, require_count, require_number
from ..deform.composition import Composition
from ..deform.shear import SineShear
from ..geometry import draws
from ..geometry.frames import FRAMES, Frame
from .method import Deformation


@dataclass
class SineShears(Deformation[Composition]):
    """x ← x + A sin(ω₁y + ω₂z + φ), then the same along y and along z. Volumes are kept exactly.

    A ~ U(−amplitude, amplitude) and each ω ~ U(−frequency, frequency), in the units of `frame`.

    Args:
        rounds: how often the three shears are drawn and applied.
        phase: φ ~ U(−phase, phase).
        mix: in training, put the originals in the batch too.
    """

    amplitude: float = 0.3
    frequency: float = 1.5
    _: KW_ONLY
    rounds: int = 1
    phase: float = math.pi
    frame: str = "std"
    mix: bool = True

    def __post_init__(self) -> None:
        for name in ("amplitude", "frequency", "phase"):
            require_number(name, getattr(self, name))
        require_count("rounds", self.rounds)
        require_choice("frame", self.frame, FRAMES)

    def draw(self, batch: Tensor, generator: Generator | None) -> Composition:
        frame = Frame.of(batch, self.frame)
        units = draws.uniform((3 * self.rounds, len(batch), 4), -1, 1, batch, generator)
        shears = (
            SineShear(axis, self.amplitude * u[:, 0], self.frequency * u[:, 1:3], self.phase * u[:, 3], frame)
            for axis, u in zip("xyz" * self.rounds, units, strict=True)
        )
        return Composition(*shears)
