import gc
import tracemalloc

import numpy as np
import pytest
import torch
from matplotlib.colors import to_rgb
from PIL import Image

import pcaug_nb as pc
from pcaug_nb.course import Lab
from pcaug_nb.course.lab import SHAPES, ZOOM
from pcaug_nb.viz.scene import EYE, MOST_POINTS, Panel, Scene
from pcaug_nb.viz.still import render
from pcaug_nb.viz.style import FOLD
from pcaug_nb.viz.viewer import Viewer

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def test_survey_coordinates_are_drawn_like_centred_ones():
    points = np.random.default_rng(0).random((200, 3))
    far, near = (Scene.of(each).panels[0].points for each in (points + np.array([5e5, 5.4e6, 100]), points))
    np.testing.assert_allclose(far, near, atol=1e-6)


def test_views_share_one_scale_and_large_clouds_are_capped():
    points = torch.randn(MOST_POINTS + 5, 3)
    small, large = Scene.of(points, 2 * points, color=points[:, 0]).panels
    assert len(small.points) == len(small.colors) == MOST_POINTS
    assert large.points.std(0) == pytest.approx(2 * small.points.std(0), rel=1e-3)


def test_the_still_picture_shows_the_nearer_point(tmp_path):
    panel = Panel(np.float32([EYE / 2, -EYE / 2]), np.float32([[1, 0, 0], [0, 0, 1]]))
    red, _, blue = render(panel, 200, 1)[100, 100]
    assert red > 0.8 > 0.1 > blue
    pc.show(torch.randn(2, 99, 3), titles=["$5 to $6^^", "b"], save=tmp_path / "cloud.png")
    assert np.asarray(Image.open(tmp_path / "cloud.png")).std() > 10


def test_titles_stay_text_and_views_are_linked():
    viewer = Viewer(Scene.of(torch.randn(2, 9, 3), color=torch.rand(2, 9), titles=["<b>", "&"], label="<i>"))
    assert "&lt;b&gt;" in viewer.titles[0].value
    assert "&lt;i&gt;" in viewer.legend.value
    first, second = (view.children[1] for view in viewer.widget.children[0].children)
    assert first.camera is second.camera
    assert first.controls == second.controls


@pytest.mark.parametrize(
    ("options", "message"), [({"color": torch.ones(4)}, "each of 9"), ({"titles": ["a", "b"]}, "2 titles")]
)
def test_mismatches_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        pc.show(torch.randn(9, 3), **options)


@pytest.fixture
def lab():
    return Lab("mug", 0.3, 2.5, 512, simple=False)


def sent(lab):
    """The positions and the fold marks that the browser has."""
    array = lab.viewer.buffers[1].array
    return array[:, :3] / ZOOM, array[:, 3] == np.rint(255 * np.array(to_rgb(FOLD))) @ [65536, 256, 1]


def test_the_lab_marks_folds_that_the_determinant_misses(lab):
    lab.together["A"].value = -0.9
    points = lab.points.numpy()
    slopes = 1 - 0.9 * 2.5 * np.cos(2.5 * points)
    positions, marked = sent(lab)
    np.testing.assert_allclose(positions, points - 0.9 * np.sin(2.5 * points), atol=1e-5)
    assert np.array_equal(marked, (slopes < 0).any(1))
    assert (marked & (slopes.prod(1) > 0)).any()


@pytest.mark.parametrize(
    ("amplitude", "frequency", "words"),
    [
        (0.3, 2.5, "≤ 1: a homeomorphism"),
        (-0.4, 2.5, "boundary"),
        (-0.41, 2.5, "in a fold (orange"),
        (1, 1.1, "folds space"),
    ],
)
def test_the_verdict(lab, amplitude, frequency, words):
    lab.together["A"].value, lab.together["ω"].value = amplitude, frequency
    assert words in lab.status.value


def test_every_control_changes_what_is_sent(lab):
    changes = [(lab.shape, name) for name in SHAPES] + [
        (lab.coloring, "stretch"),
        (lab.coloring, "folds only"),
    ]
    changes += [
        (lab.together["φ"], 1),
        (lab.waves, "MSF"),
        (lab.anchors, 7),
        (lab.sampling, "FPS"),
        (lab.play, 20),
    ]
    for control, value in changes:
        before = lab.viewer.buffers[1].array
        control.value = value
        assert not np.array_equal(lab.viewer.buffers[1].array, before), control
    lab.per_axis.value = True
    before, _ = sent(lab)
    lab.by_axis[1]["A"].value = -0.2
    assert (sent(lab)[0] != before).any(0).tolist() == [False, True, False]


def test_a_thousand_moves_leave_nothing_behind(lab):
    def move(times):
        for number in range(times):
            lab.together["A"].value = number % 100 / 100
        gc.collect()
        widgets = sum(hasattr(type(each), "_model_name") for each in gc.get_objects())
        return widgets, tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        (widgets, memory), (widgets_after, memory_after) = move(50), move(1000)
    finally:
        tracemalloc.stop()
    assert widgets_after == widgets
    assert memory_after - memory < 100_000  # one frame kept for each move would be 8 MB
