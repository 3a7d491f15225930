"""What the methods that make one cloud from two have in common."""

from dataclasses import replace

import torch
from torch import Generator, Tensor
from torch.nn import functional

from ..geometry.clouds import Cloud, as_batch, like
from .context import Batch
from .method import Method


class Mixer(Method):
    """Mixes each cloud with a random partner from its batch, and their labels by their shares."""

    probability = 1.0

    @property
    def keeps_points(self) -> bool:
        return False

    def blend(self, first: Tensor, second: Tensor, generator: Generator | None) -> tuple[Tensor, Tensor]:
        """The mixed clouds (B, N, 3), and the second cloud's share (B,) of each."""
        raise NotImplementedError

    def __call__(
        self, first: Cloud, second: Cloud, generator: Generator | None = None
    ) -> tuple[Cloud, Cloud]:
        """Mix two clouds or batches of one shape, in the unit sphere. Also returns the second's share."""
        one, other = as_batch(first, "first"), as_batch(second, "second")
        if one.shape != other.shape:
            raise ValueError(
                f"the clouds must have one shape, got {tuple(first.shape)} and {tuple(second.shape)}"
            )
        mixed, share = self.blend(one, other.to(one), generator)
        return like(mixed, first), like(share, first)

    def prepare(self, batch: Batch) -> Batch:
        batch = super().prepare(batch)
        # The coin is tossed on the host, so that skipping a batch does not wait for the device.
        if torch.rand(()) >= self.probability:
            return batch
        partners = torch.randperm(len(batch.points), device=batch.points.device)
        points, share = self.blend_batch(batch, partners)
        own = functional.one_hot(batch.targets, self.context.num_classes).to(share)
        return replace(batch, points=points, targets=own.lerp(own[partners], share[:, None]))

    def blend_batch(self, batch: Batch, partners: Tensor) -> tuple[Tensor, Tensor]:
        return self.blend(batch.points, batch.points[partners], None)
