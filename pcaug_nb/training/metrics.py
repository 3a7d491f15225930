"""Accuracy for classes, and intersection over union for parts."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..data.dataset import Split


@dataclass(frozen=True, eq=False)
class Scores:
    """Each cloud's predicted and true label. Accuracies run from 0 to 1."""

    predictions: Tensor
    labels: Tensor
    num_classes: int

    @property
    def accuracy(self) -> float:
        return int((self.predictions == self.labels).sum()) / len(self.labels)

    @property
    def confusion(self) -> Tensor:
        """Counts, with a row for each true class and a column for each predicted one."""
        pairs = self.labels * self.num_classes + self.predictions
        return pairs.bincount(minlength=self.num_classes**2).view(self.num_classes, -1)

    @property
    def class_accuracy(self) -> Tensor:
        """One for each class; NaN for a class with no clouds."""
        confusion = self.confusion.double()
        return confusion.diagonal() / confusion.sum(1)

    @property
    def mean_class_accuracy(self) -> float:
        """The mean over the classes that occur."""
        return float(self.class_accuracy.nanmean())

    def summary(self) -> dict[str, float]:
        return {"accuracy": self.accuracy, "mean_class_accuracy": self.mean_class_accuracy}

    def __repr__(self) -> str:
        scores = f"accuracy {self.accuracy:.1%}, mean class accuracy {self.mean_class_accuracy:.1%}"
        return f"Scores({len(self.labels)} clouds: {scores})"


@dataclass(frozen=True, eq=False)
class PartScores:
    """Each point's predicted and true part (S, N), each shape's category (S,) and its parts (S, P)."""

    predictions: Tensor
    parts: Tensor
    categories: Tensor
    part_choices: Tensor

    @property
    def accuracy(self) -> float:
        """The share of labelled points that are right."""
        return int((self.predictions == self.parts).sum()) / max(1, int((self.parts >= 0).sum()))

    @property
    def shape_iou(self) -> Tensor:
        """For each shape, the mean IoU of its category's parts. A part rightly left out scores 1."""

        def count(parts: Tensor, where: Tensor) -> Tensor:
            counts = torch.zeros(self.part_choices.shape, dtype=torch.float64)
            return counts.scatter_add_(1, parts.clamp_min(0), where.double())

        known = self.parts >= 0
        both = count(self.parts, self.predictions == self.parts)
        either = count(self.parts, known) + count(self.predictions, known) - both
        return (torch.where(either > 0, both / either, 1) * self.part_choices).sum(1) / self.part_choices.sum(
            1
        )

    @property
    def instance_miou(self) -> float:
        return float(self.shape_iou.mean())

    @property
    def class_miou(self) -> float:
        """The mean, over the categories that occur, of their shapes' mean."""
        return float((self.categories.bincount(self.shape_iou) / self.categories.bincount()).nanmean())

    def summary(self) -> dict[str, float]:
        return {"accuracy": self.accuracy, "instance_miou": self.instance_miou, "class_miou": self.class_miou}

    def __repr__(self) -> str:
        scores = f"instance mIoU {self.instance_miou:.1%}, class mIoU {self.class_miou:.1%}"
        return f"PartScores({len(self.parts)} shapes: {scores})"


def score(predictions: Tensor, split: Split, num_classes: int) -> Scores | PartScores:
    if split.part_choices is None or split.parts is None:
        return Scores(predictions, split.labels.cpu(), num_classes)
    return PartScores(predictions, split.parts.cpu(), split.labels.cpu(), split.part_choices.cpu())
