"""PointWOLF (Kim et al., ICCV 2021): random local transformations, smoothly blended."""

import math
from dataclasses import dataclass

from torch import Generator, Tensor

from ..checks import require_count, require_number
from ..deform.blend import AnchorBlend
from ..deform.composition import Composition, Reframe
from ..geometry import draws
from ..geometry.aggregate import gather
from ..geometry.frames import Frame
from ..geometry.sampling import spread_points
from .method import Deformation


@dataclass(kw_only=True)
class PointWOLF(Deformation[Composition]):
    """Around each anchor, turn by up to `degrees`, stretch by up to `scale` and move by up to `shift`.

    Lengths are in units of the cloud's radius, and the result has the cloud's own centre and radius.
    Nothing keeps the blend from folding.
    """

    anchors: int = 4
    bandwidth: float = 0.5
    degrees: float = 10.0
    scale: float = 3.0
    shift: float = 0.25
    mix: bool = False

    def __post_init__(self) -> None:
        require_count("anchors", self.anchors)
        require_number("bandwidth", self.bandwidth, above=True)
        require_number("degrees", self.degrees, 0, 180)
        require_number("scale", self.scale, 1)
        require_number("shift", self.shift)

    def draw(self, batch: Tensor, generator: Generator | None) -> Composition:
        """The blend, then its renormalisation."""
        blend = self._blend(batch, generator)
        return Composition(blend, Reframe(Frame.of(blend.move(batch)), blend.frame))

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        blend = self._blend(batch, generator)
        moved = blend.move(batch)
        return Reframe(Frame.of(moved), blend.frame).move(moved)

    def _blend(self, batch: Tensor, generator: Generator | None) -> AnchorBlend:
        frame = Frame.of(batch)
        local = frame.to_local(batch)
        anchors = gather(local, spread_points(local, self.anchors, generator))
        angle = math.radians(self.degrees)
        angles, scales, shifts = (
            draws.uniform(tuple(anchors.shape), low, high, batch, generator)
            for low, high in ((-angle, angle), (1, self.scale), (-self.shift, self.shift))
        )
        return AnchorBlend.switched(anchors, angles, scales, shifts, frame, self.bandwidth, generator)
