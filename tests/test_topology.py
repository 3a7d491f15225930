import numpy as np
import pytest
import torch
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

import pcaug_nb as pc
from pcaug_nb.data import figures
from pcaug_nb.theory import bottleneck, linking_number, persistence, stretch_range


def test_pieces_merge_along_the_minimum_spanning_tree():
    points = np.random.default_rng(0).normal(size=(60, 3))
    edges = np.sort(minimum_spanning_tree(cdist(points, points)).data)
    np.testing.assert_allclose(persistence(points, 0)[::-1, 1], edges)


def test_a_circles_loop_lives_from_one_side_to_the_inscribed_triangle():
    np.testing.assert_allclose(
        persistence(figures.circle(30)), [[2 * np.sin(np.pi / 30), np.sqrt(3)]], atol=1e-6
    )
    assert persistence(torch.eye(3)).shape == (0, 2)


def test_bottleneck_moves_a_bar_or_collapses_it():
    bars = np.array([[0.0, 1.0]])
    assert bottleneck(bars, np.array([[0.1, 1.3]])) == pytest.approx(0.3)
    assert bottleneck(bars, np.empty((0, 2))) == pytest.approx(0.5)


@pytest.mark.parametrize("seed", range(4))
def test_both_stability_bounds(seed):
    torch.manual_seed(seed)
    points = figures.torus(120).double()
    warp = pc.SinPoint(0.3, 2).sample(points)
    moved, sigma = warp(points), float(warp.steepness.max())
    least, most = stretch_range(points, moved)
    assert 1 - sigma <= least < most <= 1 + sigma
    before, after = persistence(points), persistence(moved)
    assert 0 < bottleneck(before, after) <= 2 * (moved - points).norm(dim=1).max()
    assert bottleneck(np.log(before), np.log(after)) <= -np.log(1 - sigma)


@pytest.mark.parametrize("turns", [-2, 0, 1, 3])
def test_the_linking_number_is_gauss_integral(turns):
    t = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    radius = 1 + 0.4 * np.cos(turns * t)
    core, coil = (
        figures.circle(300).numpy(),
        np.stack([radius * np.cos(t), radius * np.sin(t), 0.4 * np.sin(turns * t)], 1),
    )
    gap = core[:, None] - coil
    da, db = ((np.roll(curve, -1, 0) - np.roll(curve, 1, 0)) / 2 for curve in (core, coil))
    integral = ((gap * np.cross(da[:, None], db)).sum(2) / np.linalg.norm(gap, axis=2) ** 3).sum() / (
        4 * np.pi
    )
    assert abs(linking_number(core, coil)) == abs(turns)
    assert linking_number(core, coil) == pytest.approx(integral, abs=0.01)


def test_limits_and_touching_curves_are_refused():
    with pytest.raises(ValueError, match="at most 1000"):
        persistence(torch.randn(5000, 3))
    square = np.array([[0.0, 0, 0], [2, 0, 0], [2, 2, 0], [0, 2, 0]])
    for other in (square, square[:, [0, 2, 1]] + [0.5, 0, -1]):
        with pytest.raises(ValueError, match="touch"):
            linking_number(square, other)
