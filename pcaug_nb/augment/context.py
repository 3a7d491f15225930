"""What a method is given: batches, and the run that they belong to."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import KW_ONLY, dataclass, field, replace

import torch
from torch import Tensor, nn

from ..data.dataset import Split
from ..geometry.precision import widen
from ..models.loss import smoothed_cross_entropy, take_penalties
from ..models.modes import beside
from ..ranks import Ranks

PointFunction = Callable[[Tensor], Tensor]


@dataclass(frozen=True, eq=False)
class Batch:
    """Points (B, N, 3), their targets, and each cloud's row in the training split.

    Targets are labels (B,) or probabilities (B, classes). In segmentation they are parts (B, N), and
    `extras` holds each cloud's "category".
    """

    points: Tensor
    targets: Tensor
    indices: Tensor
    extras: dict[str, Tensor] = field(default_factory=dict)

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        """The model's arguments."""
        return (self.points, self.extras["category"]) if "category" in self.extras else (self.points,)

    @property
    def classes(self) -> Tensor:
        return self.extras.get("category", self.targets)

    def with_points(self, points: Tensor) -> Batch:
        return replace(self, points=points)

    def joined(self, other: Batch) -> Batch:
        return Batch(
            torch.cat([self.points, other.points]),
            torch.cat([self.targets, other.targets]),
            torch.cat([self.indices, other.indices]),
            {name: torch.cat([values, other.extras[name]]) for name, values in self.extras.items()},
        )


@dataclass(frozen=True, eq=False)
class Context:
    """What a method may know about its run. `fit` makes one; a loop of your own can too.

    The model is unwrapped. The training split is on its device, unless it is too large for that.
    """

    model: nn.Module
    train: Split
    num_classes: int
    epochs: int
    _: KW_ONLY
    batch_size: int = 32
    smoothing: float = 0.2
    conventional: PointFunction = nn.Identity()  # noqa: RUF009
    autocast: Callable[[], AbstractContextManager[object]] = nullcontext
    ranks: Ranks = field(default_factory=Ranks)

    def on_device(self, tensor: Tensor) -> Tensor:
        return beside(self.model, tensor)

    def shuffled_batches(self) -> list[Tensor]:
        """Every row once, in batches of nearly one size: batch norm cannot train on a lone last cloud.

        Several ranks each get their share of every batch.
        """
        count = len(self.train)
        batches = math.ceil(count / self.batch_size)
        if self.batch_size > 1 or self.ranks.size > 1:
            batches = max(1, min(batches, count // (2 * self.ranks.size)))
        order = self.ranks.first(lambda: torch.randperm(count)).to(self.train.points.device)
        return [self.ranks.mine(rows) for rows in order.tensor_split(batches)]

    def batch(self, rows: Tensor) -> Batch:
        """These rows of the training split, on the model's device."""
        points, labels = self.on_device(self.train.points[rows]), self.on_device(self.train.labels[rows])
        if not self.train.segmented:
            return Batch(points, labels, rows)
        assert self.train.parts is not None
        return Batch(points, self.on_device(self.train.parts[rows]), rows, {"category": labels})

    def logits(self, batch: Batch, model: nn.Module | None = None) -> Tensor:
        """What the run's model, or another, makes of a batch, in full precision."""
        with self.autocast():
            return widen((self.model if model is None else model)(*batch.inputs))

    def criterion(self, logits: Tensor, targets: Tensor) -> Tensor:
        return smoothed_cross_entropy(logits, targets, self.smoothing) + take_penalties(self.model)
