import numpy as np
import ot
import pytest
import torch
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation
from torch.testing import assert_close

from pcaug_nb import geometry
from pcaug_nb.geometry import blocks


@pytest.mark.parametrize("block", [1 << 21, 1 << 12])
@pytest.mark.parametrize(("count", "k"), [(1, 5), (19, 20), (20, 20), (203, 20), (1021, 20), (500, 1)])
def test_knn_finds_scipys_distances_among_duplicates_and_far_from_the_origin(count, k, block, monkeypatch):
    monkeypatch.setattr(blocks, "CPU_ELEMENTS", block)
    points = torch.randn(3, count, 3) + 1000
    points[:, count // 2 :: 7] = points[:, :1].clone()
    with torch.autocast("cpu", torch.bfloat16):
        index = geometry.knn(points, k)
    for cloud, rows in zip(points.double().numpy(), index.numpy(), strict=True):
        expected, _ = KDTree(cloud).query(cloud, range(1, min(k, count) + 1))
        found = np.sort(np.linalg.norm(cloud[rows] - cloud[:, None], axis=2))
        np.testing.assert_allclose(found**2, expected**2, atol=1e-5)
        assert all(len(set(row)) == len(row) for row in rows)


def test_ball_query_takes_the_lowest_indices_and_pads_with_the_first():
    points = torch.rand(2, 150, 3).double()
    index = geometry.ball_query(points, 0.25, 8, points[:, :40])
    for cloud, rows in zip(points.numpy(), index.tolist(), strict=True):
        for inside, row in zip(KDTree(cloud).query_ball_point(cloud[:40], 0.25), rows, strict=True):
            assert row == (sorted(inside) + [min(inside)] * 8)[:8]


def test_each_farthest_point_is_the_farthest():
    points = torch.randn(3, 97, 3).double()
    for cloud, order in zip(points.numpy(), geometry.farthest_points(points, 30).tolist(), strict=True):
        assert order == [0] + [cdist(cloud, cloud[order[:n]]).min(1).argmax() for n in range(1, 30)]


def test_neighbour_reductions_match_the_edge_tensor():
    features = torch.randn(2, 30, 5, dtype=torch.float64, requires_grad=True)
    index = torch.randint(30, (2, 11, 4))
    edges = features[torch.arange(2)[:, None, None], index]
    assert_close(geometry.neighbour_max(features, index), edges.amax(2))
    assert_close(geometry.neighbour_sum(features, index), edges.sum(2))
    assert torch.autograd.gradcheck(lambda x: geometry.neighbour_max(x, index), features, fast_mode=True)
    assert torch.autograd.gradcheck(geometry.group_max, features, fast_mode=True)


def test_interpolation_weights_are_inverse_squares():
    points, features, queries = torch.randn(1, 20, 3), torch.randn(1, 20, 4), torch.randn(1, 9, 3)
    distances, index = KDTree(points[0]).query(queries[0], 3)
    weights = distances**-2 / (distances**-2).sum(1, keepdims=True)
    expected = (features[0].numpy()[index] * weights[..., None]).sum(1)
    np.testing.assert_allclose(geometry.interpolate(points, features, queries)[0], expected, atol=1e-5)


def test_rotations_are_scipys():
    angles = torch.randn(10, 3).double()
    expected = Rotation.from_euler("xyz", angles.numpy()).as_matrix()
    np.testing.assert_allclose(geometry.rotation_matrix(angles), expected, atol=1e-12)


def test_sliced_wasserstein_matches_pot():
    first, second = torch.randn(2, 3, 70, 3).double()
    directions = torch.nn.functional.normalize(torch.randn(25, 3).double(), dim=1)
    expected = [
        ot.sliced_wasserstein_distance(a.numpy(), b.numpy(), projections=directions.T.numpy()) ** 2
        for a, b in zip(first, second, strict=True)
    ]
    np.testing.assert_allclose(geometry.sliced_wasserstein(first, second, directions), expected)


def test_sliced_wasserstein_has_the_right_gradient():
    first, second = torch.randn(2, 1, 8, 3).double()
    directions = torch.randn(5, 3)
    distance = lambda points: geometry.sliced_wasserstein(points, second, directions)  # noqa: E731
    assert torch.autograd.gradcheck(distance, first.requires_grad_())


def test_sliced_wasserstein_ignores_order_and_measures_a_shift():
    points = torch.randn(1, 50, 3)
    shifted = points[:, torch.randperm(50)] + torch.tensor([1.0, 2.0, 2.0])
    # A random direction sees a third of the squared length of a shift.
    assert geometry.sliced_wasserstein(points, shifted, 20_000).item() == pytest.approx(9 / 3, rel=0.03)
