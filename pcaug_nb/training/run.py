"""The result of training."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from torch import nn

from ..augment.method import Method
from ..data.resampling import CloudSource
from .labelling import Label, label_clouds

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Record = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Run:
    """A run's record (what `record.json` holds) with the trained model and the method's final state."""

    record: Record
    model: nn.Module
    method: Method

    @property
    def history(self) -> list[dict[str, Any]]:
        """One row for each finished epoch."""
        return self.record["history"]

    @property
    def finished(self) -> bool:
        """False if the run was interrupted."""
        return len(self.history) == self.record["settings"]["epochs"]

    @property
    def accuracy(self) -> float:
        """On the test split after the last epoch that was scored, from 0 to 1."""
        return self._last("accuracy")

    @property
    def mean_class_accuracy(self) -> float:
        return self._last("mean_class_accuracy")

    @property
    def instance_miou(self) -> float:
        return self._last("instance_miou")

    @property
    def class_miou(self) -> float:
        return self._last("class_miou")

    @property
    def best_validation_epoch_accuracy(self) -> float:
        """The test accuracy at the epoch that did best on the validation split."""
        return max(reversed(self._scored("validation")), key=lambda row: row["validation_accuracy"])[
            "test_accuracy"
        ]

    @property
    def best_test_epoch_accuracy(self) -> float:
        """The papers' figure. It picks the epoch on the test split, so it is too high."""
        return max(row["test_accuracy"] for row in self._scored("test"))

    @property
    def clouds_seen(self) -> int:
        return sum(row["clouds"] for row in self.history)

    @property
    def seconds(self) -> float:
        return sum(row["seconds"] for row in self.history)

    @property
    def teacher(self) -> nn.Module | None:
        """The moving-average model, for methods that have one."""
        return getattr(self.method, "teacher", None)

    def label(self, *clouds: CloudSource, up: str | None = None) -> list[Label]:
        """Classify files or arrays (N, 3) of any size, units and position.

        `up` is their upward axis, by default that of the training data's source.
        """
        return label_clouds(self.model, self.record["data"], clouds, up)

    def plot(self) -> Figure:
        """The loss and accuracy of every epoch."""
        from ..viz.curves import plot_history

        return plot_history(self.history, self.record["settings"]["epochs"])

    def __repr__(self) -> str:
        progress = f"{len(self.history)} of {self.record['settings']['epochs']} epochs"
        scored = any("test_accuracy" in row for row in self.history)
        result = f", test accuracy {self.accuracy:.1%}, {self.seconds:.0f} s" if scored else ""
        return f"Run({'' if self.finished else 'interrupted, '}{progress}{result})"

    def _last(self, measure: str) -> float:
        row = self._scored("test")[-1]
        if f"test_{measure}" not in row:
            task = "segmentation" if "parts" in self.record["data"] else "classification"
            raise ValueError(f"a {task} run has no {measure}")
        return row[f"test_{measure}"]

    def _scored(self, split: str) -> list[dict[str, Any]]:
        if split not in self.record["data"]:
            advice = "; load the data with validation=0.1" if split == "validation" else ""
            raise ValueError(f"this run has no {split} split{advice}")
        if not (rows := [row for row in self.history if f"{split}_accuracy" in row]):
            raise ValueError(
                "this run was interrupted before its first epoch was scored, so it has no accuracy"
            )
        return rows
