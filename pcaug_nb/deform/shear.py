"""A sine wave that moves points along one axis by an amount that depends on the other two."""

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from ..checks import require_choice
from ..geometry.frames import Frame
from .warp import Warp, parameter


class SineShear(Warp):
    """x ← x + A sin(ω₁y + ω₂z + φ) for `axis="x"`, in the local coordinates of `frame`.

    The two frequencies belong to the other axes in alphabetical order. Since those axes do not move,
    subtracting the same wave undoes it, for any A and ω. A and φ are numbers or (B,); ω is (2,) or (B, 2).
    """

    def __init__(
        self,
        axis: str,
        amplitude: ArrayLike | Tensor,
        frequency: ArrayLike | Tensor,
        phase: ArrayLike | Tensor = 0.0,
        frame: Frame | None = None,
    ) -> None:
        require_choice("axis", axis, "xyz")
        self.axis, self.frame = axis, frame or Frame.identity()
        values = [parameter("amplitude", amplitude, 1)[:, None], parameter("frequency", frequency, 2)]
        values.append(parameter("phase", phase, 1)[:, None])
        try:
            count, _ = torch.broadcast_shapes((len(self.frame.centre), 2), *(value.shape for value in values))
        except RuntimeError:
            raise ValueError(
                "A and φ must be numbers or one per cloud, and ω two numbers or two per cloud"
            ) from None
        self.amplitude, self.phase = values[0].expand(count, 1), values[2].expand(count, 1)
        self.frequency = values[1].expand(count, 2)

    def __len__(self) -> int:
        return len(self.amplitude)

    def __repr__(self) -> str:
        return self._describe(A=self.amplitude, ω=self.frequency, φ=self.phase) + f"\n  along     {self.axis}"

    @property
    def is_homeomorphism(self) -> Tensor:
        return torch.ones(len(self), dtype=torch.bool, device=self.amplitude.device)

    def move(self, batch: Tensor) -> Tensor:
        return batch + self._displacement(batch)

    def move_back(self, batch: Tensor) -> Tensor:
        return batch - self._displacement(batch)

    def _displacement(self, batch: Tensor) -> Tensor:
        moving = "xyz".index(self.axis)
        first, second = (
            values for axis, values in enumerate(self.frame.to_local(batch).unbind(2)) if axis != moving
        )
        frequency = self.frequency.to(batch)
        wave = (frequency[:, :1] * first + frequency[:, 1:] * second + self.phase.to(batch)).sin()
        along = self.frame.scale.to(batch) * (self.amplitude.to(batch) * wave)[..., None]
        return torch.nn.functional.pad(along, (moving, 2 - moving))
