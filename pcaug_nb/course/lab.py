"""The deformation lab: a shape, its image under a sine warp, and the controls of that warp."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

import ipywidgets
import numpy as np
import torch
from matplotlib.colors import to_rgb
from torch import Tensor

from ..checks import require_choice, require_count, require_number
from ..data import CLASS_NAMES, figures, make_shape
from ..deform.sine import SineWarp
from ..geometry.sampling import random_points, spread_points
from ..viz.controls import menu, row, slider
from ..viz.scene import MOST_POINTS, Panel, Scale, Scene, as_float32, paint
from ..viz.still import still
from ..viz.style import FOLD, INK
from ..viz.verdict import LARGEST_AMPLITUDE, LARGEST_FREQUENCY, verdict, verdict_html
from ..viz.viewer import Viewer, present

SHAPES = [*CLASS_NAMES, "torus", "circle and grid"]
COLORINGS = {
    "displacement": Scale(0, 1, "displacement"),
    "stretch": Scale(0, 2, "most extreme slope"),
    "folds only": None,
}
LIMITS = {"A": LARGEST_AMPLITUDE, "ω": LARGEST_FREQUENCY, "φ": 3.14}
# Leaves room for the shape to grow.
ZOOM = 0.8
FRAMES_PER_SWEEP = 120


def deformation_lab(
    shape: str = "chair",
    amplitude: float = 0.3,
    frequency: float = 2.5,
    points: int = 16_384,
    simple: bool = False,
) -> None:
    """Show the lab. `simple` leaves only the shape, A and ω to choose."""
    lab = Lab(shape, amplitude, frequency, points, simple)
    picture = still(lab.scene)
    picture.suptitle(". ".join(verdict(lab.warp, lab.folded_share)), fontsize=10)
    present(lab.widget, picture)


class Lab:
    """Every change redraws into the same widgets. `warp` is the deformation on show."""

    def __init__(self, shape: str, amplitude: float, frequency: float, points: int, simple: bool) -> None:
        require_choice("shape", shape, SHAPES)
        require_number("amplitude", amplitude, -LIMITS["A"], LIMITS["A"])
        require_number("frequency", frequency, -LIMITS["ω"], LIMITS["ω"])
        require_count("points", points, 64)
        require_number("points", points, 64, MOST_POINTS)
        self.count, self.draw, self.paused = points, 0, False
        self._make_controls(shape, {"A": float(amplitude), "ω": float(frequency), "φ": 0.0})
        self._make_cloud()
        self._make_terms()
        self._compute()
        self.viewer = Viewer(self.scene, pixels=300)
        self.status = ipywidgets.HTML(verdict_html(self.warp, self.folded_share))
        if simple:
            rows = [row(self.shape, self.together["A"], self.together["ω"])]
        else:
            rows = [
                row(self.shape, self.coloring, self.per_axis, self.play),
                self.together_row,
                self.axis_rows,
            ]
            rows.append(row(self.waves, self.anchor_row))
        self.widget = ipywidgets.VBox([*rows, row(self.viewer.widget, self.status)])
        self._connect()

    def _make_controls(self, shape: str, values: dict[str, float]) -> None:
        def sliders(suffix: str) -> dict[str, ipywidgets.Widget]:
            return {
                name: slider(name + suffix, -limit, limit, values[name], pixels=270)
                for name, limit in LIMITS.items()
            }

        self.shape, self.coloring = menu("shape", SHAPES, 190), menu("colour", list(COLORINGS), 190)
        self.shape.value = shape
        self.together, self.by_axis = sliders(""), [sliders(f" {axis}") for axis in "xyz"]
        self.per_axis = ipywidgets.Checkbox(description="per axis", indent=False, layout={"width": "100px"})
        self.play = ipywidgets.Play(max=FRAMES_PER_SWEEP - 1, interval=60, repeat=True, show_repeat=False)
        self.waves, self.sampling = (
            menu("waves", ["SSF", "MSF"], 190),
            menu("chosen by", ["random", "FPS"], 170),
        )
        self.anchors = slider("anchors", 1, 8, 4, pixels=250)
        self.redraw = ipywidgets.Button(description="draw again")
        self.together_row = row(*self.together.values())
        self.axis_rows = ipywidgets.VBox([row(*each.values()) for each in self.by_axis])
        self.anchor_row = row(self.anchors, self.sampling, self.redraw)
        self.axis_rows.layout.display = self.anchor_row.layout.display = "none"

    def _connect(self) -> None:
        for group in (self.together, *self.by_axis, {"": self.coloring}):
            for control in group.values():
                control.observe(self._update, "value")
        for control in (self.waves, self.anchors, self.sampling):
            control.observe(self._change_terms, "value")
        self.shape.observe(self._change_shape, "value")
        self.per_axis.observe(self._change_axes, "value")
        self.play.observe(self._sweep, "value")
        self.redraw.on_click(self._draw_again)

    def _make_cloud(self) -> None:
        if self.shape.value == "torus":
            self.points = figures.torus(self.count)
        elif self.shape.value == "circle and grid":
            lines = figures.grid(9, self.count // 24).flatten(0, 1)
            self.points = torch.cat([lines, figures.circle(self.count - len(lines))])
        else:
            self.points = make_shape(self.shape.value, self.count, seed=1).points

    def _make_terms(self) -> None:
        """Each wave's share of the sliders' A and ω, its anchor, and the left-hand view that marks those."""
        self.shares, self.phases = torch.ones(2, 1, 1, dtype=torch.float64), torch.zeros(1, 3)
        colors = paint(np.zeros(self.count, dtype=bool))
        title = "original"
        if self.waves.value == "MSF":
            generator = torch.Generator().manual_seed(self.draw)
            # Waves of one frequency would add up to a single sine, so all but the first get random shares.
            others = 2 * torch.rand(2, self.anchors.max, 1, generator=generator) - 1
            self.shares = torch.cat([self.shares, others[:, : self.anchors.value - 1]], 1)
            pick = spread_points if self.sampling.value == "FPS" else random_points
            self.phases = self.points[pick(self.points[None], self.anchors.value, generator)[0]]
            colors[(torch.cdist(self.points, self.phases).amin(1) < 0.08).numpy()] = to_rgb(INK)
            title = "original, anchors in black"
        self.original = Panel(as_float32(ZOOM * self.points.numpy()), colors, title)

    def _values(self, name: str) -> Tensor:
        groups = self.by_axis if self.per_axis.value else [self.together] * 3
        return torch.tensor([group[name].value for group in groups], dtype=torch.float64)

    def _compute(self) -> None:
        amplitude, frequency, phase = map(self._values, LIMITS)
        self.warp = SineWarp(self.shares[0] * amplitude, self.shares[1] * frequency, self.phases + phase)
        moved = self.warp.move(self.points[None])[0].numpy()
        slopes = self.warp.slopes(self.points).numpy()
        lowest = reduce(np.minimum, slopes.T)
        scale = COLORINGS[self.coloring.value]
        if scale is None:
            colors = paint(np.zeros(self.count, dtype=bool))
        elif self.coloring.value == "displacement":
            step = moved - self.points.numpy()
            colors = scale(np.sqrt(np.einsum("ij,ij->i", step, step)))
        else:
            highest = slopes.max(1)
            colors = scale(np.where(highest - 1 > 1 - lowest, highest, lowest))
        # A certified warp has no folds, though float32 can round a slope of 0 to just below it.
        folded = (lowest < 0) & (not self.warp.is_homeomorphism.all())
        colors[folded] = to_rgb(FOLD)
        self.folded_share = float(folded.mean())
        self.scene = Scene([self.original, Panel(as_float32(ZOOM * moved), colors, "deformed")], scale)

    def _update(self, _: Any = None) -> None:
        if not self.paused:
            self._compute()
            self.viewer.update(self.scene)
            self.status.value = verdict_html(self.warp, self.folded_share)

    @contextmanager
    def _one_update(self) -> Iterator[None]:
        self.paused = True
        try:
            yield
        finally:
            self.paused = False
        self._update()

    def _change_terms(self, _: Any) -> None:
        with self._one_update():
            self.anchor_row.layout.display = None if self.waves.value == "MSF" else "none"
            self._make_terms()

    def _change_shape(self, change: Any) -> None:
        self._make_cloud()
        self._change_terms(change)

    def _draw_again(self, button: Any) -> None:
        self.draw += 1
        self._change_terms(button)

    def _change_axes(self, _: Any) -> None:
        with self._one_update():
            apart = self.per_axis.value
            self.axis_rows.layout.display, self.together_row.layout.display = (
                (None, "none") if apart else ("none", None)
            )
            for group in self.by_axis if apart else []:
                for name, control in group.items():
                    control.value = self.together[name].value

    def _sweep(self, change: Any) -> None:
        with self._one_update():
            for group in self.by_axis if self.per_axis.value else [self.together]:
                group["A"].value = round(0.7 * math.sin(2 * math.pi * change["new"] / FRAMES_PER_SWEEP), 2)
