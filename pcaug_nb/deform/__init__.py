"""Deformations as values: they can be printed, replayed, inverted and checked."""

from .blend import AnchorBlend
from .composition import Composition, Reframe
from .shear import SineShear
from .sine import SineWarp
from .warp import Warp

__all__ = ["AnchorBlend", "Composition", "Reframe", "SineShear", "SineWarp", "Warp"]
