"""`show`: look at clouds."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..checks import require_choice, require_count
from .display import in_notebook

# A browser page can keep only so many 3D views alive.
MOST_LIVE_PANELS = 12


def show(
    *clouds: Any,
    color: Any = None,
    titles: Sequence[str] | str | None = None,
    label: str = "",
    up: str = "y",
    columns: int = 4,
    live: bool = True,
    save: str | os.PathLike[str] | None = None,
) -> None:
    """Show clouds (N, 3), batches (B, N, 3) or what `read_cloud` gives, side by side at one scale.

    In a notebook the views turn together when dragged. Elsewhere this opens a still picture.

    Args:
        color: a colour's name, or per point a number, an integer label, a bool or an RGB row;
            a list gives one of these for each cloud.
        label: what the numbers in `color` mean.
        live: False gives only the still picture, as do more than 12 clouds.
        save: write the still picture to this file instead.
    """
    from .scene import Scene
    from .still import still

    require_choice("up", up, "xyz")
    require_count("columns", columns)
    if color is None and all(hasattr(each, "colors") for each in clouds):
        color = [each.labels if each.colors is None else each.colors for each in clouds]
    scene = Scene.of(
        *(getattr(each, "points", each) for each in clouds),
        color=color,
        titles=titles,
        label=label,
        up=up,
        columns=columns,
    )
    figure = still(scene)
    if save is not None:
        figure.savefig(save, dpi=200)
    elif not in_notebook():
        from matplotlib import pyplot

        pyplot.figure(figsize=tuple(figure.get_size_inches()), dpi=100).figimage(np.asarray(figure.image()))
        pyplot.show()
    elif live and len(scene.panels) <= MOST_LIVE_PANELS:
        from .viewer import Viewer, present

        present(Viewer(scene).widget, figure)
    else:
        from IPython.display import display

        display(figure)
