"""Training curves."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .style import Picture, charts

History = Sequence[Mapping[str, Any]]


def plot_history(history: History, epochs: int) -> Picture:
    """Loss and accuracy, and the pool's degree for a run that has one."""
    pooled = any("mean_degree" in row for row in history)
    figure, axes = charts("training curves", 3 if pooled else 2, height=2.7)
    _line(axes[0], history, "loss")
    watched = _watched(history)
    _line(axes[1], history, "train_accuracy", 100, "training batches")
    _line(axes[1], history, f"{watched}_accuracy", 100, watched)
    axes[1].legend(frameon=False, loc="lower right")
    if pooled:
        _line(axes[2], history, "mean_degree")
    _label(axes, ["training loss", "accuracy (%)", "mean degree of the pool"], epochs)
    return figure


def plot_histories(histories: Mapping[str, History]) -> Picture:
    """Several runs on the same axes."""
    figure, axes = charts(f"training curves: {', '.join(histories)}", 2)
    watched = _watched([row for history in histories.values() for row in history])
    for name, history in histories.items():
        _line(axes[0], history, "loss")
        _line(axes[1], history, f"{watched}_accuracy", 100, name)
    axes[1].legend(frameon=False, loc="lower right")
    _label(axes, ["training loss", f"{watched} accuracy (%)"], max(map(len, histories.values())))
    return figure


def _watched(history: History) -> str:
    return "validation" if any("validation_accuracy" in row for row in history) else "test"


def _line(axes: Axes, history: History, key: str, factor: float = 1, label: str | None = None) -> None:
    history = [row for row in history if key in row]
    values = [factor * row[key] for row in history]
    axes.plot([row["epoch"] for row in history], values, label=label, marker="." if len(history) < 3 else "")


def _label(axes: list[Axes], labels: list[str], epochs: int) -> None:
    for each, label in zip(axes, labels, strict=False):
        each.set(xlabel="epoch", ylabel=label, xlim=(0, max(1, epochs)))
        each.xaxis.set_major_locator(MaxNLocator(6, integer=True))
