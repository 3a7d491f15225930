"""The teacher: a moving average of the student."""

import copy

import torch
from torch import nn


class MovingAverage:
    """A frozen copy of a model that follows its weights and buffers."""

    def __init__(self, student: nn.Module) -> None:
        self.student = student
        self.model = copy.deepcopy(student).eval().requires_grad_(False)
        self.model.zero_grad()

    @torch.no_grad()
    def update(self, decay: float) -> None:
        """θ_t ← decay·θ_t + (1 − decay)·θ_s. Counters and other integers are copied."""
        averages, latest = [], []
        for mine, theirs in zip(_tensors(self.model), _tensors(self.student), strict=True):
            if mine.is_floating_point() and decay:
                averages.append(mine)
                latest.append(theirs)
            else:
                mine.copy_(theirs)
        if averages:
            torch._foreach_lerp_(averages, latest, 1 - decay)


def _tensors(model: nn.Module) -> list[torch.Tensor]:
    return [*model.parameters(), *model.buffers()]
