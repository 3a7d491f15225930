"""Scores by seed, and differences with their intervals."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from .style import BLUE, GREEN, GREY, INK, VERMILION, Picture, charts


def plot_intervals(
    scores: Mapping[str, Sequence[float]],
    gains: Mapping[str, tuple[float, float]],
    label: str,
    reference: str,
) -> Picture:
    """A row for each method. `gains` holds the mean and margin of its difference from `reference`."""
    figure, (left, right) = charts(f"comparison of {', '.join(scores)}", 2, height=0.9 + 0.3 * len(scores))
    for row, (name, values) in enumerate(scores.items()):
        percent = 100 * np.array(values)
        left.plot(percent, [row] * len(percent), "o", color=BLUE, alpha=0.55, markeredgewidth=0)
        left.plot(percent.mean(), row, "|", color=INK, markersize=13)
        if name in gains:
            mean, margin = (100 * value for value in gains[name])
            color = GREEN if mean > margin else VERMILION if mean < -margin else GREY
            right.errorbar(
                mean, row, xerr=margin if math.isfinite(margin) else None, fmt="o", color=color, capsize=3
            )
    right.axvline(0, color=INK, linewidth=0.8)
    left.set_yticks(range(len(scores)), list(scores), parse_math=False)
    right.set_yticks(range(len(scores)), [""] * len(scores))
    left.set_xlabel(f"{label[0].lower()}{label[1:]} (%): each seed, and the mean")
    right.set_xlabel(f"gain over {reference} (points), 95% interval", parse_math=False)
    for axes in (left, right):
        axes.set_ylim(len(scores) - 0.5, -0.5)
    return figure
