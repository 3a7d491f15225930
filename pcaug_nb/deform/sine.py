"""SinPoint's sine field. Sliders, training and proofs all meet in this one formula."""

from __future__ import annotations

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from ..geometry.clouds import Cloud, like
from ..geometry.frames import Frame
from .warp import Warp, parameter

MAX_ITERATIONS = 200


class SineWarp(Warp):
    """f(x) = x + meanᵢ Aᵢ sin(ωᵢx + φᵢ) on each axis, with x in the local coordinates of `frame`.

    A, ω and φ broadcast to (clouds, terms, 3): a number serves all three axes, three numbers one axis
    each. One term is SSF, several are MSF. With no frame the sine acts on the coordinates as they are.
    """

    def __init__(
        self,
        amplitude: ArrayLike | Tensor,
        frequency: ArrayLike | Tensor,
        phase: ArrayLike | Tensor = 0.0,
        frame: Frame | None = None,
    ) -> None:
        self.frame = frame or Frame.identity()
        given = {"amplitude": amplitude, "frequency": frequency, "phase": phase}
        values = [parameter(name, value, 3) for name, value in given.items()]
        try:
            shape = torch.broadcast_shapes(self.frame.centre.shape, *(value.shape for value in values))
        except RuntimeError:
            shapes = ", ".join(str(tuple(value.shape)) for value in values)
            raise ValueError(f"A, ω and φ must broadcast to (clouds, terms, 3), got {shapes}") from None
        self.amplitude, self.frequency, self.phase = (value.expand(shape) for value in values)

    def __len__(self) -> int:
        return len(self.amplitude)

    def __repr__(self) -> str:
        return self._describe(A=self.amplitude, ω=self.frequency, φ=self.phase, **{"|Aω|": self.steepness})

    @property
    def steepness(self) -> Tensor:
        """meanᵢ |Aᵢωᵢ| for each cloud and axis, (B, 3): the slope f′ stays within 1 ± this."""
        return (self.amplitude * self.frequency.to(self.amplitude)).abs().mean(1)

    @property
    def is_homeomorphism(self) -> Tensor:
        # A = 1/ω is on the boundary, even where the rounded product lands one step above it.
        return (self.steepness <= 1 + torch.finfo(self.amplitude.dtype).eps).all(1)

    def doubt(self, cloud: int) -> str:
        steepest, axis = self.steepness[cloud].max(0)
        return f"|Aω| = {float(steepest):.6g} > 1 on the {'xyz'[axis]} axis"

    def limited(self, steepness: float) -> SineWarp:
        """This warp with the amplitudes scaled down on any axis that is steeper than `steepness`."""
        shrink = steepness / self.steepness.clamp_min(steepness)
        return SineWarp(self.amplitude * shrink[:, None], self.frequency, self.phase, self.frame)

    def slopes(self, points: Cloud) -> Cloud:
        """The Jacobian's diagonal at each point, (..., N, 3). Any negative entry is a fold."""
        return like(self._slope(self.frame.to_local(self._checked(points))), points)

    def move(self, batch: Tensor) -> Tensor:
        return batch + self.frame.scale.to(batch) * self._residual(self.frame.to_local(batch))

    def derivative(self, batch: Tensor) -> Tensor:
        return torch.diag_embed(self._slope(self.frame.to_local(batch)))

    def move_back(self, batch: Tensor) -> Tensor:
        target = self.frame.to_local(batch)
        root = self._solve(target.detach())
        # A Newton step of length zero carries the implicit function's gradient.
        miss = root + self._residual(root) - target
        root = root - (miss - miss.detach()) / self._slope(root).detach().clamp_min(1e-12)
        return self.frame.to_world(root)

    def _angles(self, local: Tensor) -> Tensor:
        return torch.addcmul(
            self.phase.to(local)[:, :, None], self.frequency.to(local)[:, :, None], local[:, None]
        )

    def _residual(self, local: Tensor) -> Tensor:
        return (self.amplitude.to(local)[:, :, None] * self._angles(local).sin()).mean(1)

    def _slope(self, local: Tensor) -> Tensor:
        products = self.amplitude.to(local) * self.frequency.to(local)
        return 1 + (products[:, :, None] * self._angles(local).cos()).mean(1)

    @torch.no_grad()
    def _solve(self, target: Tensor) -> Tensor:
        """Newton's method inside a shrinking bracket: alone it diverges where |Aω| = 1 makes f′ vanish."""
        reach = self.amplitude.to(target).abs().mean(1, keepdim=True)
        low, high, root = target - reach, target + reach, target
        tolerance = 2 * torch.finfo(target.dtype).eps * (target.abs() + reach)
        for _ in range(MAX_ITERATIONS):
            miss = root + self._residual(root) - target
            done = (miss.abs() <= tolerance) | (high - low <= tolerance)
            if done.all():
                break
            low, high = torch.where(miss < 0, root, low), torch.where(miss > 0, root, high)
            newton = root - miss / self._slope(root)
            inside = (low < newton) & (newton < high)
            root = torch.where(done, root, torch.where(inside, newton, (low + high) / 2))
        return root
