"""Flat figures of warps and of their topology."""

from collections.abc import Mapping

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from torch import Tensor

from ..deform.sine import SineWarp
from ..deform.warp import Warp
from .style import BLUE, FOLD, GREY, INK, Picture, charts


def plot_maps(warps: Mapping[str, SineWarp], reach: float = 2.0) -> Picture:
    """The graph of each warp's first axis, with the stretches where it runs backwards marked."""
    figure, panels = charts(f"graphs of f: {', '.join(warps)}", len(warps), height=9.6 / max(3, len(warps)))
    line = torch.linspace(-reach, reach, 600, dtype=torch.float64)[:, None].expand(-1, 3)
    for axes, (name, warp) in zip(panels, warps.items(), strict=True):
        inputs, outputs, slopes = (each[:, 0].numpy() for each in (line, warp(line), warp.slopes(line)))
        axes.plot(inputs, inputs, color=GREY, linestyle=":")
        axes.plot(inputs, outputs, color=BLUE, linewidth=2)
        if (slopes < 0).any():
            axes.plot(inputs, np.where(slopes < 0, outputs, np.nan), color=FOLD, linewidth=4, label="f′ < 0")
            axes.legend(frameon=False, loc="upper left")
        axes.set(title=name, xlabel="x", xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    panels[0].set_ylabel("f(x)")
    return figure


def plot_lines(warps: Mapping[str, Warp], grid: Tensor, curve: Tensor) -> Picture:
    """Each warp's image of lines (L, N, 3) and of a closed curve (N, 3), seen along z."""
    figure, panels = charts(
        f"a grid and a curve: {', '.join(warps)}", len(warps), height=9.9 / max(3, len(warps))
    )
    closed = torch.cat([curve, curve[:1]])[None]
    reach = 1.05 * max(
        float(warp(lines)[..., :2].abs().max()) for warp in warps.values() for lines in (grid, closed)
    )
    for axes, (name, warp) in zip(panels, warps.items(), strict=True):
        _draw_lines(axes, warp, grid, GREY, 0.7)
        _draw_lines(axes, warp, closed, BLUE, 2.2)
        axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
        axes.set_title(name, fontsize=10)
        axes.set_axis_off()
    return figure


def _draw_lines(axes: Axes, warp: Warp, lines: Tensor, color: str, width: float) -> None:
    moved = warp(lines)[..., :2].numpy()
    axes.add_collection(LineCollection(list(moved), colors=color, linewidths=width))
    if isinstance(warp, SineWarp):
        folded = (warp.slopes(lines)[..., :2] < 0).any(2, keepdim=True).numpy()
        axes.add_collection(
            LineCollection(list(np.where(folded, moved, np.nan)), colors=FOLD, linewidths=width)
        )


def plot_plane(draws: Mapping[str, SineWarp]) -> Picture:
    """The (A, ω) of each cloud's first axis, against the hyperbola |Aω| = 1."""
    figure, panels = charts(
        f"draws in the (A, ω) plane: {', '.join(draws)}", len(draws), 4.2 * len(draws), 3.4
    )
    for axes, (name, warp) in zip(panels, draws.items(), strict=True):
        amplitude, frequency = warp.amplitude[:, 0, 0].numpy(), warp.frequency[:, 0, 0].numpy()
        outside = np.abs(amplitude * frequency) > 1
        axes.scatter(amplitude, frequency, s=5, linewidths=0, c=np.where(outside, FOLD, BLUE))
        wide, tall = 1.2 * np.abs(amplitude).max(), 1.2 * np.abs(frequency).max()
        branch = np.linspace(1 / tall, wide, 100)
        for across, up in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
            axes.plot(across * branch, up / branch, color=INK, linewidth=1)
        axes.set(title=name, xlabel="A", ylabel="ω", xlim=(-wide, wide), ylim=(-tall, tall))
    return figure


def plot_diagrams(original: np.ndarray, others: Mapping[str, np.ndarray]) -> Picture:
    """Persistence diagrams, each over the original's."""
    figure, panels = charts(
        f"persistence diagrams: {', '.join(others)}", len(others), height=10.4 / max(3, len(others))
    )
    reach = 1.1 * max(bars.max(initial=0.1) for bars in (original, *others.values()))
    for axes, (name, bars) in zip(panels, others.items(), strict=True):
        axes.plot([0, reach], [0, reach], color=GREY, linewidth=1)
        axes.scatter(
            original[:, 0],
            original[:, 1],
            s=30,
            facecolors="none",
            edgecolors=GREY,
            linewidths=0.8,
            label="original",
        )
        axes.scatter(bars[:, 0], bars[:, 1], s=12, color=BLUE, label="after")
        axes.set(xlabel="birth", xlim=(0, reach), ylim=(0, reach), aspect="equal")
        axes.set_title(name, fontsize=10)
    panels[0].set_ylabel("death")
    panels[0].legend(frameon=False, loc="lower right", handletextpad=0, fontsize=9)
    return figure
