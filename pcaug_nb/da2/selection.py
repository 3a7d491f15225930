"""Curriculum dynamic threshold selection: how sure the student must be to keep a deformed sample."""

import torch
from torch import Tensor

from ..models.loss import share_correct, true_class_score


class ClassScores:
    """μ_c, the mean score of each class's correctly classified samples since the last `reset`."""

    def __init__(self, num_classes: int, device: torch.device) -> None:
        self.totals = torch.zeros(num_classes, device=device)
        self.counts = torch.zeros(num_classes, device=device)

    def add(self, logits: Tensor, targets: Tensor, classes: Tensor) -> None:
        """A segmented shape is correct if most of its points are."""
        scores = true_class_score(logits, targets).to(self.totals)
        correct = (share_correct(logits, targets) > 0.5) & scores.isfinite()
        self.totals.index_add_(0, classes, torch.where(correct, scores, 0))
        self.counts.index_add_(0, classes, correct.to(self.counts))

    def thresholds(self, ratio: float) -> Tensor:
        """ratio · μ_c. A class with no correct sample is not learnt yet, so none of it passes."""
        return torch.where(self.counts > 0, ratio * self.totals / self.counts, torch.inf)

    def reset(self) -> None:
        self.totals.zero_()
        self.counts.zero_()
