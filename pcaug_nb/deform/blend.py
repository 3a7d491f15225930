"""Local affine maps blended around anchors: the deformation of PointWOLF and of DA²'s augmenter."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Generator, Tensor

from ..geometry import draws
from ..geometry.frames import Frame
from ..geometry.rotations import apply_matrix, rotation_matrix
from .warp import Warp


@dataclass(frozen=True, eq=False, repr=False)
class AnchorBlend(Warp):
    """f(p) = Σⱼ wⱼ(p) (Sⱼ Rⱼ (p − aⱼ) + tⱼ + aⱼ), in the local coordinates of `frame`.

    The weights are Gaussians of the distance to each anchor along `axes` (B, 1, 3), normalised to sum
    to 1. Anchors, angles (radians), scales and shifts are (B, M, 3).
    """

    anchors: Tensor
    angles: Tensor
    scales: Tensor
    shifts: Tensor
    axes: Tensor
    frame: Frame
    bandwidth: float = 0.5

    @classmethod
    def switched(
        cls,
        anchors: Tensor,
        angles: Tensor,
        scales: Tensor,
        shifts: Tensor,
        frame: Frame,
        bandwidth: float = 0.5,
        generator: Generator | None = None,
    ) -> AnchorBlend:
        """Toss PointWOLF's coins: each anchor's rotation, scale and shift is on or off, on some axes."""
        batch, count, _ = anchors.shape
        rotate, scale, shift = draws.integers((3, batch, count, 1), 2, anchors, generator)
        # The numbers 1 to 7, read as three bits, are the non-empty sets of axes.
        subsets = 1 + draws.integers((batch, count + 1, 1), 7, anchors, generator)
        masks = (subsets >> torch.arange(3, device=anchors.device) & 1).to(anchors)
        local_axes, blend_axes = masks.split([count, 1], 1)
        scales = 1 + (scales - 1) * scale * local_axes
        return cls(
            anchors, angles * rotate, scales, shifts * shift * local_axes, blend_axes, frame, bandwidth
        )

    def __len__(self) -> int:
        return len(self.anchors)

    def __repr__(self) -> str:
        return self._describe(
            anchors=self.anchors, angles=self.angles, scales=self.scales, shifts=self.shifts
        )

    @property
    def is_homeomorphism(self) -> Tensor:
        return torch.zeros(len(self), dtype=torch.bool, device=self.anchors.device)

    def move(self, batch: Tensor) -> Tensor:
        local = self.frame.to_local(batch)
        anchors, axes = self.anchors.to(local), self.axes.to(local)
        linear = self.scales.to(local)[..., None] * rotation_matrix(self.angles.to(local))
        offsets = self.shifts.to(local) + anchors - (linear * anchors[:, :, None]).sum(3)
        # The |p|² in |p − aⱼ|² is common to all anchors and cancels, which leaves a softmax of a linear map.
        # Unlike a ratio of Gaussians, that cannot become 0/0 far from the anchors.
        pulls = anchors * axes / self.bandwidth**2
        scores = apply_matrix(local, pulls) - (pulls * anchors).sum(2, keepdim=True) / 2
        images = apply_matrix(local, linear.flatten(1, 2)).unflatten(1, (-1, 3)) + offsets[..., None]
        return self.frame.to_world((scores.softmax(1)[:, :, None] * images).sum(1).mT)
