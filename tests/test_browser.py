import io
import os

import nbformat
import numpy as np
import pytest
from PIL import Image

from pcaug_nb.course.files import source_folder
from tools.browser import CHROMIUM, jupyterlab

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not installed")


def pixels(canvas):
    return np.asarray(Image.open(io.BytesIO(canvas.screenshot())).convert("RGB")).astype(int)


def eventually(page, canvas, condition):
    for _ in range(100):
        if condition(image := pixels(canvas)):
            return image
        page.wait_for_timeout(100)
    pytest.fail("the view never showed what was expected")


def fold_pixels(image):
    return (image[..., 0] > image[..., 1] * 1.8 + 10).sum()


def test_a_slider_removes_the_folds_and_a_drag_turns_both_views(tmp_path):
    notebook = nbformat.read(source_folder() / "00_start_here.ipynb", as_version=4)
    notebook.cells = [cell for cell in notebook.cells if "import " in cell.source or "_lab(" in cell.source]
    nbformat.write(notebook, tmp_path / "start.ipynb")
    with jupyterlab(tmp_path) as run:
        page = run("start.ipynb")
        page.get_by_text("it folds").wait_for()
        views = page.locator(".jupyter-threejs")
        original, deformed = views.nth(0), views.nth(1)
        eventually(page, deformed, lambda image: fold_pixels(image) > 1000)

        page.locator(".noUi-handle").first.focus()
        for _ in range(15):
            page.keyboard.press("ArrowLeft")
        page.get_by_text("|Aω| = 0.600 ≤ 1: a homeomorphism").wait_for()
        eventually(page, deformed, lambda image: fold_pixels(image) == 0 and (image < 200).mean() > 0.05)

        before, box = pixels(original), deformed.bounding_box()
        page.mouse.move(box["x"] + 100, box["y"] + 100)
        page.mouse.down()
        page.mouse.move(box["x"] + 170, box["y"] + 120, steps=4)
        page.mouse.up()
        eventually(page, original, lambda image: (image != before).mean() > 0.05)
        assert page.errors == []
