import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from torch.testing import assert_close

import pcaug_nb as pc
from pcaug_nb.geometry import Frame


@pytest.mark.parametrize("axis", range(3))
def test_a_shear_is_its_formula_keeps_volume_and_inverts_at_any_strength(axis):
    points = torch.randn(2, 30, 3).double()
    shear = pc.SineShear("xyz"[axis], [5, -9], [7, -3], 0.4)
    first, second = (points[..., other] for other in range(3) if other != axis)
    expected = points.clone()
    expected[..., axis] += torch.tensor([[5], [-9]]) * torch.sin(7 * first - 3 * second + 0.4)
    assert_close(shear(points), expected)
    assert_close(shear.jacobian(points).det(), torch.ones(2, 30).double())
    assert_close(shear.inverse(expected), points, atol=1e-13, rtol=0)


def test_a_composition_keeps_its_order_and_obeys_the_chain_rule():
    points = 3 * torch.randn(4, 20, 3).double()
    first, second = (
        pc.SinPoint(anchors=2).sample(points),
        pc.SineShear("y", 0.5, [2, 1], frame=Frame.of(points)),
    )
    both = pc.Composition(first, second)
    assert_close(both(points), second(first(points)))
    assert_close(both.jacobian(points), second.jacobian(first(points)) @ first.jacobian(points))
    assert_close(both.inverse(both(points)), points)
    assert "4 certified" in repr(both)


def test_normals_stay_perpendicular_under_a_full_jacobian():
    points, tangents, other = torch.randn(3, 50, 3).double()
    warp = pc.Composition(pc.SineShear("x", 1, [2, 1]), pc.SineShear("z", 0.5, [1, 3]))
    normals = warp.normals(points, torch.linalg.cross(tangents, other))
    moved_tangents = (warp(points + 1e-6 * tangents) - warp(points - 1e-6 * tangents)) / 2e-6
    assert (normals * moved_tangents).sum(1).abs().max() < 1e-7


def test_one_folding_step_spoils_the_certificate():
    both = pc.Composition(pc.SineShear("x", [1, 2], 1), pc.SineWarp([[[0.1]], [[0.9]]], 2))
    assert both.is_homeomorphism.tolist() == [True, False]
    with pytest.raises(ValueError, match=r"cloud 1 .* step 2, \|Aω\| = 1.8"):
        both.inverse(torch.randn(2, 5, 3))
    with pytest.raises(ValueError, match="different numbers"):
        pc.Composition(both, pc.SineShear("x", [1, 2, 3], 1))


def test_pointwolf_is_the_published_blend_with_true_rotations():
    points = pc.geometry.normalise(torch.randn(6, 50, 3).double())
    warp = pc.PointWOLF(degrees=90).sample(points)
    blend = warp.warps[0]
    for number, cloud in enumerate(points.numpy()):
        images, weights = [], []
        fields = (each[number].numpy() for each in (blend.anchors, blend.angles, blend.scales, blend.shifts))
        for anchor, angles, scale, shift in zip(*fields, strict=True):
            images.append(Rotation.from_euler("xyz", angles).apply(cloud - anchor) * scale + shift + anchor)
            weights.append(
                np.exp(-(((cloud - anchor) * blend.axes[number].numpy()) ** 2).sum(1) / (2 * 0.5**2))
            )
        mixed = np.einsum("mn,mni->ni", weights / np.sum(weights, 0), images)
        np.testing.assert_allclose(warp(points)[number], pc.geometry.normalise(mixed), atol=1e-10)
    assert not warp.is_homeomorphism.any()


def test_pointwolfs_coins_and_axis_masks():
    blend = pc.PointWOLF().sample(torch.randn(5000, 8, 3)).warps[0]
    assert len(blend.axes.unique(dim=0)) == 7
    assert (blend.angles != 0).float().mean().item() == pytest.approx(1 / 2, abs=0.02)
    assert (blend.scales != 1).float().mean().item() == pytest.approx(1 / 2 * 4 / 7, abs=0.02)
    both_on = (blend.scales != 1).any(2) & (blend.shifts != 0).any(2)
    assert torch.equal((blend.scales != 1)[both_on], (blend.shifts != 0)[both_on])


def test_pointwolf_ignores_units_replays_and_trains(tiny):
    points, augment = torch.randn(2, 40, 3).double(), pc.PointWOLF()
    moved = augment(points * 50 + 1e5, torch.Generator().manual_seed(1))
    assert_close((moved - 1e5) / 50, augment.sample(points, torch.Generator().manual_seed(1))(points))
    assert augment(torch.ones(5, 3)).isfinite().all()
    run = pc.fit(pc.models.PointNet(12, 0.125), tiny, augment, epochs=5, progress=False)
    assert run.history[-1]["loss"] < run.history[0]["loss"]
