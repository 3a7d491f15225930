"""One colour-blind-safe style for every figure."""

import base64
import io
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from PIL import Image

# Okabe and Ito's palette.
BLUE, ORANGE, GREEN, VERMILION, PINK, SKY, YELLOW = PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#F0E442",
)
GREY, INK = "#9A9A9A", "#222222"
SURFACE, FOLD = SKY, VERMILION
SEQUENTIAL = ListedColormap(colormaps["viridis"](np.linspace(0.15, 1, 256)))


class Picture(Figure):
    """A figure that shows itself in a notebook as a small PNG, with or without pyplot."""

    description = "figure"

    def image(self) -> Image.Image:
        canvas = FigureCanvasAgg(self)
        canvas.draw()
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    def png(self) -> bytes:
        buffer = io.BytesIO()
        self.image().quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(buffer, "png")
        return buffer.getvalue()

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self.bundle(), raw=True)

    def bundle(self) -> dict[str, Any]:
        return {"image/png": base64.b64encode(self.png()).decode(), "text/plain": repr(self)}

    def __repr__(self) -> str:
        return f"<{self.description}>"


def picture(description: str, width: float, height: float) -> Picture:
    figure = Picture(figsize=(width, height), dpi=100, layout="constrained", facecolor="white")
    figure.description = description
    return figure


def charts(
    description: str, count: int = 1, width: float = 9, height: float = 3.1
) -> tuple[Picture, list[Axes]]:
    """A row of axes in the course's style."""
    figure = picture(description, width, height)
    axes = list(figure.subplots(1, count, squeeze=False)[0])
    for each in axes:
        each.set_prop_cycle(color=PALETTE)
        each.spines[["top", "right"]].set_visible(False)
        each.grid(color="#EBEBEB")
        each.set_axisbelow(True)
    return figure, axes
