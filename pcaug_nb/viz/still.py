"""Still pictures of clouds, for pages and readers that have no live widgets."""

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import FigureBase
from scipy.ndimage import gaussian_filter

from .scene import EYE, Panel, Scene
from .style import Picture, picture

WIDTH_INCHES, LARGEST_PANEL_INCHES = 9.0, 3.6
SUPERSAMPLING = 2


def still(scene: Scene) -> Picture:
    """The scene from the viewer's starting position."""
    columns = min(scene.columns, len(scene.panels))
    rows, size = -(-len(scene.panels) // columns), min(WIDTH_INCHES / columns, LARGEST_PANEL_INCHES)
    titled = any(panel.title for panel in scene.panels)
    figure = picture(repr(scene), size * columns + 0.8 * bool(scene.scale), (size + 0.25 * titled) * rows)
    draw_scene(figure, scene, size)
    return figure


def draw_scene(figure: FigureBase, scene: Scene, inches: float) -> None:
    columns = min(scene.columns, len(scene.panels))
    grid = figure.subplots(-(-len(scene.panels) // columns), columns, squeeze=False).ravel()
    reach = max(
        float(np.abs(_to_camera(panel.points)[:, :2]).max()) + 2 * panel.dot_radius for panel in scene.panels
    )
    for axes in grid:
        axes.set_axis_off()
    for axes, panel in zip(grid, scene.panels, strict=False):
        axes.imshow(render(panel, int(100 * inches * SUPERSAMPLING), reach))
        axes.set_title(panel.title, fontsize=10, parse_math=False)
    if scene.scale:
        colors = ScalarMappable(Normalize(scene.scale.low, scene.scale.high), scene.scale.colormap)
        bar = figure.colorbar(
            colors, ax=list(grid), shrink=min(0.7, 2 / (inches * len(grid) / columns)), aspect=18
        )
        bar.set_label(scene.scale.label, parse_math=False)


def render(panel: Panel, pixels: int, reach: float) -> np.ndarray:
    """An RGB image of the points as small balls, darkened where nearer ones stand in front."""
    zoom = pixels / (2 * reach)
    right, up, near = (_to_camera(panel.points) * zoom).T
    radius = max(panel.dot_radius * zoom, 1.2)
    dx, dy = np.mgrid[-int(radius) : int(radius) + 1, -int(radius) : int(radius) + 1].reshape(2, -1)
    dx, dy = dx[dx**2 + dy**2 <= radius**2], dy[dx**2 + dy**2 <= radius**2]
    bulge = np.sqrt(1 - (dx**2 + dy**2) / radius**2)
    column = (np.rint(pixels / 2 + right).astype(int)[:, None] + dx).clip(0, pixels - 1)
    row = (np.rint(pixels / 2 - up).astype(int)[:, None] + dy).clip(0, pixels - 1)
    pixel, height = row * pixels + column, near[:, None] + radius * bulge

    depth = np.full(pixels**2, -np.inf)
    np.maximum.at(depth, pixel.ravel(), height.ravel())
    point, spot = np.nonzero(height == depth[pixel])
    light = 0.72 + 0.36 * (0.8 * bulge - (0.35 * dx + 0.5 * dy) / radius)
    image = np.ones((pixels**2, 3))
    image[pixel[point, spot]] = panel.colors[point] * light[spot, None]

    covered = np.isfinite(depth).reshape(pixels, pixels)
    surface = np.where(covered, depth.reshape(pixels, pixels), 0) / zoom
    blur = pixels / 45
    around = gaussian_filter(surface, blur) / gaussian_filter(covered * 1.0, blur).clip(1e-6)
    shade = 1 - 0.5 * np.tanh(6 * (around - surface).clip(0)) + 0.1 * surface
    return (image.reshape(pixels, pixels, 3) * np.where(covered, shade, 1)[..., None]).clip(0, 1)


def _to_camera(points: np.ndarray) -> np.ndarray:
    right = np.cross([0, 1, 0], EYE)
    right /= np.linalg.norm(right)
    return points @ np.array([right, np.cross(EYE, right), EYE]).T
