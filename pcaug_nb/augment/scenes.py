"""SinPoint for rooms and streets, whose waves should not grow with the scan."""

import math
from dataclasses import dataclass

import torch
from torch import Generator, Tensor

from ..checks import require_number
from ..deform.sine import SineWarp
from ..geometry import draws
from ..geometry.frames import Frame
from .method import Deformation
from .sinpoint import STEEPEST


@dataclass
class SceneSinPoint(Deformation[SineWarp]):
    """A sine wave on each of `axes`, with lengths in the cloud's own units, such as metres.

    The wavelength is uniform between the two `wavelengths`, and A ~ U(−amplitude, amplitude).
    Amplitudes are scaled down where they would fold the scene.
    """

    amplitude: float = 0.2
    wavelengths: tuple[float, float] = (2.0, 6.0)
    axes: str = "xyz"

    def __post_init__(self) -> None:
        require_number("amplitude", self.amplitude)
        if not isinstance(self.wavelengths, tuple | list) or len(self.wavelengths) != 2:
            raise ValueError(f"wavelengths must be (shortest, longest), got {self.wavelengths!r}")
        require_number("the shortest wavelength", self.wavelengths[0], above=True)
        require_number("the longest wavelength", self.wavelengths[1], self.wavelengths[0])
        if not self.axes or not set(self.axes) <= set("xyz"):
            raise ValueError(f'axes must be some of "xyz", got {self.axes!r}')

    def draw(self, batch: Tensor, generator: Generator | None) -> SineWarp:
        amplitude, wavelength, phase = (
            draws.uniform((len(batch), 1, 3), *limits, batch, generator)
            for limits in ((-self.amplitude, self.amplitude), self.wavelengths, (-math.pi, math.pi))
        )
        moving = batch.new_tensor([axis in self.axes for axis in "xyz"])
        frame = Frame(batch[:, :1].clone(), torch.ones_like(batch[:, :1, :1]))
        return SineWarp(amplitude * moving, 2 * math.pi / wavelength, phase, frame).limited(STEEPEST)
