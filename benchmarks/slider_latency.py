"""Time the deformation lab in real JupyterLab, from a drag of a slider to the browser's draw call.

python -m benchmarks.slider_latency
"""

import tempfile
from pathlib import Path

import nbformat
import numpy as np

from tools.browser import jupyterlab

SIZES, MOVES = (1024, 16_384, 100_000), 60
# The clock stops at the first draw after new points have been uploaded.
WATCH = """() => {
    const state = window.latency = {times: []};
    const press = () => { state.start = performance.now(); state.uploaded = false; };
    window.addEventListener("mousemove", press, true);
    const after = (name, action) => {
        for (const gl of [WebGLRenderingContext.prototype, WebGL2RenderingContext.prototype]) {
            const original = gl[name];
            gl[name] = function (...values) { action(); return original.apply(this, values); };
        }
    };
    for (const name of ["bufferData", "bufferSubData"]) after(name, () => { state.uploaded = true; });
    after("drawArrays", () => {
        if (state.start && state.uploaded) state.times.push(performance.now() - state.start);
        if (state.uploaded) state.start = null;
    });
}"""


def main() -> None:
    lines = ["| Points | Median (ms) | 90th percentile (ms) |", "|---|---|---|"]
    with tempfile.TemporaryDirectory() as folder, jupyterlab(Path(folder)) as run:
        for points in SIZES:
            cell = nbformat.v4.new_code_cell(
                f"import pcaug_nb as pc\npc.course.deformation_lab(points={points})"
            )
            metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
            nbformat.write(
                nbformat.v4.new_notebook(cells=[cell], metadata=metadata), f"{folder}/{points}.ipynb"
            )
            page = run(f"{points}.ipynb", height=900)
            page.locator(".jupyter-threejs canvas").nth(1).wait_for()
            page.wait_for_timeout(2000)
            page.evaluate(WATCH)
            handle = page.locator(".noUi-handle").first
            handle.hover()
            box = handle.bounding_box()
            page.mouse.down()
            for move in range(MOVES):
                page.mouse.move(box["x"] - move, box["y"])
                page.wait_for_timeout(200 + points // 200)
            times = page.evaluate("window.latency.times")
            lines.append(f"| {points:,} | {np.median(times):.0f} | {np.percentile(times, 90):.0f} |")
            page.close()
    print("\n".join(lines))


if __name__ == "__main__":
    main()
