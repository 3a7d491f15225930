"""Naming the class of new clouds."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import nn

from ..data.dataset import Split
from ..data.resampling import CloudSource, resampled, upright
from .hardware import Hardware
from .inference import predict


class Label(NamedTuple):
    name: str
    probability: float


def label_clouds(
    model: nn.Module, data: dict[str, Any], clouds: Sequence[CloudSource], up: str | None
) -> list[Label]:
    """Prepare the clouds as the training data was, whose summary is `data`, and classify them."""
    if "parts" in data:
        raise ValueError("this run labels points, not clouds; call run.model(points, category)")
    if not clouds:
        return []
    points = upright(
        torch.stack([resampled(each, data["points"]) for each in clouds]), up or data.get("up", "y")
    )
    split = Split(points, torch.zeros(len(points), dtype=torch.long))
    labels, probabilities, _ = predict(model, split, Hardware(next(model.parameters()).device, "float32"))
    return [
        Label(data["classes"][label], share)
        for label, share in zip(labels.tolist(), probabilities.tolist(), strict=True)
    ]
