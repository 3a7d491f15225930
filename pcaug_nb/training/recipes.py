"""Optimisers and learning-rate schedules."""

import math
from dataclasses import dataclass

import torch
from torch import nn

from ..checks import require_choice, require_count, require_number

WARMUP_SHARE = 0.3


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to optimise. The defaults suit short runs; `RECIPES` has the papers' settings for long ones.

    Args:
        optimizer: "adamw", "adam", or "sgd" with momentum 0.9.
        schedule: "one-cycle" rises to `learning_rate` over 30% of the run and then falls to `final_rate`;
            "cosine" only falls; "steps" multiplies by 0.7 every 200,000 clouds, down to `final_rate`.
        smoothing: the share of each target that goes to the wrong classes.
        clip: the largest gradient norm.
    """

    optimizer: str = "adamw"
    learning_rate: float = 3e-3
    final_rate: float = 0.0
    weight_decay: float = 0.05
    schedule: str = "one-cycle"
    batch_size: int = 32
    smoothing: float = 0.2
    clip: float | None = None

    def __post_init__(self) -> None:
        require_choice("optimizer", self.optimizer, ("adamw", "adam", "sgd"))
        require_choice("schedule", self.schedule, ("one-cycle", "cosine", "steps"))
        require_number("learning_rate", self.learning_rate, above=True)
        require_number("final_rate", self.final_rate, 0, self.learning_rate)
        require_number("weight_decay", self.weight_decay)
        require_count("batch_size", self.batch_size)
        require_number("smoothing", self.smoothing, 0, 0.5)
        if self.clip is not None:
            require_number("clip", self.clip, above=True)

    def build_optimizer(self, model: nn.Module) -> torch.optim.Optimizer:
        parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        if self.optimizer == "sgd":
            return torch.optim.SGD(
                parameters, self.learning_rate, momentum=0.9, weight_decay=self.weight_decay
            )
        kind = torch.optim.AdamW if self.optimizer == "adamw" else torch.optim.Adam
        return kind(parameters, self.learning_rate, weight_decay=self.weight_decay, fused=True)

    def rate(self, progress: float, clouds_seen: int) -> float:
        """The learning rate when `progress`, from 0 to 1, of the run is done."""
        if self.schedule == "steps":
            return max(self.final_rate, self.learning_rate * 0.7 ** (clouds_seen // 200_000))
        if self.schedule == "one-cycle":
            if progress < WARMUP_SHARE:
                return _ease(self.learning_rate / 25, self.learning_rate, progress / WARMUP_SHARE)
            progress = (progress - WARMUP_SHARE) / (1 - WARMUP_SHARE)
        return _ease(self.learning_rate, self.final_rate, progress)


def _ease(start: float, end: float, progress: float) -> float:
    return end + (start - end) * (1 + math.cos(math.pi * progress)) / 2


def _sgd(rate: float, final: float, decay: float, clip: float | None = None) -> Recipe:
    return Recipe(
        optimizer="sgd",
        learning_rate=rate,
        final_rate=final,
        weight_decay=decay,
        schedule="cosine",
        clip=clip,
    )


RECIPES = {
    "default": Recipe(),
    "pointnet": Recipe(
        optimizer="adam", learning_rate=1e-3, final_rate=1e-5, weight_decay=0, schedule="steps", smoothing=0
    ),
    "pointnet2": Recipe(
        optimizer="adam",
        learning_rate=1e-3,
        final_rate=1e-5,
        weight_decay=0,
        schedule="steps",
        smoothing=0,
        batch_size=16,
    ),
    "pointnext": Recipe(learning_rate=2e-3, final_rate=1e-4, schedule="cosine", smoothing=0.3, clip=10),
    "pointmlp": _sgd(0.1, 5e-3, 2e-4),
    "pct": _sgd(0.01, 1e-4, 5e-4),
    "dgcnn": _sgd(0.1, 1e-3, 1e-4),
    "sinpoint-modelnet40": _sgd(0.1, 1e-3, 1e-4, clip=1),
    "sinpoint-scanobjectnn": _sgd(0.01, 1e-4, 1e-4),
}
