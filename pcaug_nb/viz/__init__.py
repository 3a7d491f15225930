"""Pictures and widgets. Each is loaded on first use, so that importing the package stays quick."""

from ..lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "SEQUENTIAL": "style",
        "Scene": "scene",
        "charts": "style",
        "explore": "controls",
        "plot_diagrams": "diagrams",
        "plot_histories": "curves",
        "plot_lines": "diagrams",
        "plot_maps": "diagrams",
        "plot_plane": "diagrams",
    },
)
