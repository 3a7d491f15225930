"""What the training loop asks of an augmentation method."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Generator, Tensor, nn

from ..deform.warp import Warp
from ..geometry.clouds import Cloud, as_batch, like
from .context import Batch, Context, PointFunction


class Method:
    """Plain training with conventional augmentation. Other methods override the hooks that they need."""

    context: Context

    @property
    def doubles_batch(self) -> bool:
        return False

    @property
    def capturable(self) -> bool:
        """Whether a step is the same device work every time, so that a CUDA graph could replay it."""
        return type(self) is Method

    @property
    def keeps_points(self) -> bool:
        """Whether point i of the result is point i of the input, moved, so that its label still holds."""
        return True

    def start(self, context: Context) -> None:
        """Begin a run. State is made here, so that one method object can serve several runs."""
        self.context = context

    def before_epoch(self, epoch: int) -> None:
        """Called before each epoch, counted from 0."""

    def prepare(self, batch: Batch) -> Batch:
        """The batch that the model will see."""
        return batch.with_points(self.context.conventional(batch.points))

    def loss(self, model: nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
        """The loss and the logits. The only hook that calls the model as the user wrapped it."""
        logits = model(*batch.inputs)
        return self.context.criterion(logits, batch.targets), logits

    def after_step(self, batch: Batch, logits: Tensor) -> None:
        """Called after the optimiser's step."""

    def after_epoch(self) -> None:
        """Called after an epoch's last step: the place to bring the ranks' states together."""

    def statistics(self) -> dict[str, Any]:
        """Entries for this epoch's row of the history."""
        return {}

    def state_dict(self) -> dict[str, Any]:
        """Everything needed to go on from the end of an epoch, as tensors and plain values."""
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Called after `start` when a run resumes."""


class Augmentation(Method):
    """A method that maps clouds to clouds and keeps their labels, so it also works as a function."""

    mix = False

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        """Augment a checked batch (B, N, 3), without changing it or waiting for the device."""
        raise NotImplementedError

    def carry(self, batch: Tensor, normals: Tensor, generator: Generator | None) -> tuple[Tensor, Tensor]:
        """`apply`, with the normals of the surface that results."""
        raise TypeError(f"{self!r} cannot say how normals turn; use a deformation such as SinPoint()")

    def __call__(self, points: Cloud, generator: Generator | None = None) -> Cloud:
        """Augment (N, 3) or (B, N, 3), torch or NumPy, with a new draw for each cloud."""
        return like(self.apply(as_batch(points), generator), points)

    @property
    def doubles_batch(self) -> bool:
        return self.mix

    @property
    def capturable(self) -> bool:
        return True

    def prepare(self, batch: Batch) -> Batch:
        augmented = super().prepare(batch.with_points(self.apply(batch.points)))
        return super().prepare(batch).joined(augmented) if self.mix else augmented


class Deformation[WarpT: Warp](Augmentation):
    """An augmentation that draws a map of space, which can be had as a value."""

    def draw(self, batch: Tensor, generator: Generator | None) -> WarpT:
        raise NotImplementedError

    def sample(self, points: Tensor | np.ndarray, generator: Generator | None = None) -> WarpT:
        """One draw for each cloud, as a fixed map of space."""
        return self.draw(as_batch(points).detach(), generator)

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        return self.draw(batch, generator).move(batch)

    def carry(self, batch: Tensor, normals: Tensor, generator: Generator | None) -> tuple[Tensor, Tensor]:
        warp = self.draw(batch, generator)
        return warp.move(batch), warp.normals(batch, normals)


class Control(Augmentation):
    """Two conventional copies of each cloud and nothing else: as many clouds as SinPoint trains on."""

    mix = True

    def __repr__(self) -> str:
        return "Control()"

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        return batch


@dataclass
class Transform(Augmentation):
    """Any function of a tensor (B, N, 3), as a method. `mix` trains on the originals as well."""

    function: PointFunction
    mix: bool = False

    @property
    def capturable(self) -> bool:
        return False

    @property
    def keeps_points(self) -> bool:
        return getattr(self.function, "keeps_points", True)

    def apply(self, batch: Tensor, generator: Generator | None = None) -> Tensor:
        # Many published augmentations work in place.
        result = self.function(batch.clone())
        if not isinstance(result, Tensor | np.ndarray):
            raise TypeError(f"the augmentation must return the points, but returned {type(result).__name__}")
        if result.ndim != 3 or len(result) != len(batch) or result.shape[2] != 3:
            raise ValueError(f"the augmentation turned shape {tuple(batch.shape)} into {tuple(result.shape)}")
        return torch.as_tensor(result).to(batch)


def as_augmentation(function: object, name: str) -> Augmentation:
    if isinstance(function, Augmentation):
        return function
    if isinstance(function, type):
        raise TypeError(f"{name} must be an instance: write {function.__name__}(), not {function.__name__}")
    if not callable(function):
        raise TypeError(f"{name} must be an augmentation, a function of points or None; got {function!r}")
    return Transform(function)


def as_method(augment: object) -> Method:
    if augment is None:
        return Method()
    return augment if isinstance(augment, Method) else as_augmentation(augment, "augment")
