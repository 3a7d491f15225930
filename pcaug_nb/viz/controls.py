"""Sliders and menus that redraw a 3D view."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets

from .scene import Scene
from .still import still
from .style import Picture
from .viewer import Viewer, present


def slider(
    name: str, low: float, high: float, value: float, step: float | None = None, pixels: int = 360
) -> ipywidgets.Widget:
    """Over whole numbers if `value` is one."""
    kind, usual_step = (ipywidgets.IntSlider, 1) if isinstance(value, int) else (ipywidgets.FloatSlider, 0.01)
    return kind(value, min=low, max=high, step=step or usual_step, **_labelled(name, pixels))


def menu(name: str, options: Sequence[str], pixels: int = 230) -> ipywidgets.Widget:
    return ipywidgets.Dropdown(options=list(options), **_labelled(name, pixels))


def row(*widgets: ipywidgets.Widget) -> ipywidgets.Widget:
    return ipywidgets.HBox(widgets, layout=ipywidgets.Layout(flex_flow="row wrap", align_items="center"))


def explore(draw: Callable[..., Scene | Picture], **ranges: tuple[float, float, float] | list[str]) -> None:
    """Show `draw(**values)` with a slider for each (low, high, start) and a menu for each list.

    `draw` gives a chart, or a scene that always has the same numbers of points.
    """
    controls = {
        name: menu(name, each) if isinstance(each, list) else slider(name, *each)
        for name, each in ranges.items()
    }

    def current() -> Any:
        return draw(**{name: control.value for name, control in controls.items()})

    first = current()
    view = Viewer(first) if isinstance(first, Scene) else _Chart(first)
    for control in controls.values():
        control.observe(lambda _: view.update(current()), "value")
    present(
        ipywidgets.VBox([row(*controls.values()), view.widget]),
        still(first) if isinstance(first, Scene) else first,
    )


class _Chart:
    def __init__(self, figure: Picture) -> None:
        self.widget = ipywidgets.Image(value=figure.png(), format="png", layout={"width": "fit-content"})

    def update(self, figure: Picture) -> None:
        self.widget.value = figure.png()


def _labelled(name: str, pixels: int) -> dict[str, Any]:
    return {
        "description": name,
        "style": {"description_width": "initial"},
        "layout": {"width": f"{pixels}px", "margin": "2px 14px 2px 2px"},
    }
