"""Linked 3D views in the browser. This is the only module that knows pythreejs."""

import html
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import ipywidgets
import numpy as np
import pythreejs as three
from IPython.display import display
from matplotlib.colors import to_hex

from .scene import EYE, Panel, Scale, Scene, as_float32
from .style import Picture

ROW_PIXELS, LARGEST_PANEL_PIXELS = 760, 360
FIELD_OF_VIEW = 25
DISTANCE = 1.08 / np.sin(np.radians(FIELD_OF_VIEW / 2))

# Each point is a small shaded ball, darker with depth, so the scene needs no lights.
# Its colour travels as a fourth coordinate: one message and one redraw then update both.
VERTEX_SHADER = """
uniform float diameter;
attribute vec4 point;
varying vec3 shade;
void main() {
    vec4 eye = modelViewMatrix * vec4(point.xyz, 1.0);
    vec3 tint = mod(floor(point.w / vec3(65536.0, 256.0, 1.0)), 256.0) / 255.0;
    float nearer = clamp(eye.z - modelViewMatrix[3].z, -1.0, 1.0);
    shade = tint * (0.88 + 0.3 * nearer);
    gl_PointSize = max(1.5, diameter * projectionMatrix[1][1] / -eye.z);
    gl_Position = projectionMatrix * eye;
}
"""
FRAGMENT_SHADER = """
varying vec3 shade;
void main() {
    vec2 spot = 2.0 * gl_PointCoord - 1.0;
    float rim = dot(spot, spot);
    if (rim > 1.0) discard;
    gl_FragColor = vec4(shade * (0.72 + 0.36 * (0.8 * sqrt(1.0 - rim) - 0.35 * spot.x - 0.5 * spot.y)), 1.0);
}
"""


class Viewer:
    """One view for each panel of a scene, all turned by the same camera."""

    def __init__(self, scene: Scene, pixels: int | None = None) -> None:
        columns = min(scene.columns, len(scene.panels))
        self.pixels = pixels or min(ROW_PIXELS // columns, LARGEST_PANEL_PIXELS)
        self.shown = list(scene.panels)
        self.buffers: list[three.BufferAttribute] = []
        self.titles: list[ipywidgets.HTML] = []
        self.legend = ipywidgets.HTML(legend(scene.scale))
        with _quiet():
            self.camera = three.PerspectiveCamera(
                position=tuple(DISTANCE * EYE), fov=FIELD_OF_VIEW, near=0.05, far=50
            )
            self.camera.lookAt((0, 0, 0))
            self.controls = three.OrbitControls(controlling=self.camera)
            views = [self._view(panel) for panel in scene.panels]
        layout = ipywidgets.Layout(flex_flow="row wrap", max_width=f"{columns * (self.pixels + 8)}px")
        self.widget = ipywidgets.VBox([ipywidgets.HBox(views, layout=layout), self.legend])

    def update(self, scene: Scene) -> None:
        """Show other points and colours, as many as before, in the same widgets. Only changes are sent."""
        for old, new, buffer, title in zip(self.shown, scene.panels, self.buffers, self.titles, strict=True):
            if new is not old:
                if new.points.shape != old.points.shape:
                    raise ValueError(f"a view of {len(old.points)} points cannot show {len(new.points)}")
                buffer.array = _packed(new)
                title.value = _caption(new.title)
        self.shown = list(scene.panels)
        self.legend.value = legend(scene.scale)

    def _view(self, panel: Panel) -> ipywidgets.Widget:
        self.buffers.append(three.BufferAttribute(_packed(panel), normalized=False))
        self.titles.append(ipywidgets.HTML(_caption(panel.title)))
        # three.js takes the number of points from "position".
        geometry = three.BufferGeometry(attributes={"position": self.buffers[-1], "point": self.buffers[-1]})
        material = three.ShaderMaterial(
            vertexShader=VERTEX_SHADER,
            fragmentShader=FRAGMENT_SHADER,
            uniforms={"diameter": {"value": panel.dot_radius * self.pixels}},
        )
        # The bounding sphere is computed once, so a cloud that moved would be culled.
        points = three.Points(geometry, material, frustumCulled=False)
        renderer = three.Renderer(
            camera=self.camera,
            scene=three.Scene(children=[points], background="white"),
            controls=[self.controls],
            width=self.pixels,
            height=self.pixels,
            antialias=False,
        )
        return ipywidgets.VBox(
            [self.titles[-1], renderer], layout=ipywidgets.Layout(width=f"{self.pixels + 6}px")
        )


def legend(scale: Scale | None) -> str:
    if scale is None:
        return ""
    stops = ", ".join(to_hex(scale.colormap(position)) for position in np.linspace(0, 1, 9))
    style = f"display:inline-block;width:160px;height:10px;background:linear-gradient(90deg,{stops})"
    bar = f'<span style="{style}"></span>'
    return f"{html.escape(scale.label)} &nbsp; {scale.low:.3g} {bar} {scale.high:.3g}"


def present(widget: ipywidgets.Widget, fallback: Picture) -> None:
    """Display a widget with a still picture behind it, for GitHub, exports and reopened notebooks."""
    if "google.colab" in sys.modules:
        from google.colab import output

        output.enable_custom_widget_manager()
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    display({**fallback.bundle(), "application/vnd.jupyter.widget-view+json": view}, raw=True)


def _packed(panel: Panel) -> np.ndarray:
    """x, y, z and a 24-bit colour, which float32 holds exactly."""
    color = np.rint(255 * panel.colors) @ np.array([65536, 256, 1], dtype="f4")
    return as_float32(np.concatenate([panel.points, color[:, None]], 1))


def _caption(title: str) -> str:
    return f'<div style="text-align:center">{html.escape(title)}</div>'


@contextmanager
def _quiet() -> Iterator[None]:
    """pythreejs passes arguments that current traitlets warns about."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        yield
