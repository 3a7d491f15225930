import pytest
import torch
from torch.testing import assert_close

import pcaug_nb as pc


def test_scale_and_shift_cover_their_ranges():
    moved = pc.ScaleShift()(torch.tensor([[0.0, 0, 0], [1, 1, 1]]).expand(5000, 2, 3))
    shift, scale = moved[:, 0], moved[:, 1] - moved[:, 0]
    assert [*map(float, scale.aminmax()), *map(float, shift.aminmax())] == pytest.approx(
        [2 / 3, 1.5, -0.2, 0.2], abs=1e-3
    )


@pytest.mark.parametrize("axis", range(3))
def test_rotation_is_rigid_about_its_axis(axis):
    points = torch.randn(4, 20, 3).double()
    turned = pc.Rotate(axis="xyz"[axis])(points)
    assert_close(turned[..., axis], points[..., axis])
    assert_close(turned @ turned.mT, points @ points.mT)
    assert not torch.allclose(turned, points)


def test_jitter_is_clipped_noise():
    assert pc.Jitter()(torch.zeros(20_000, 3)).std().item() == pytest.approx(0.01, rel=0.02)
    assert pc.Jitter(sigma=1)(torch.zeros(100, 3)).abs().max().item() == pytest.approx(0.05)


def test_dropout_overwrites_with_the_first_point():
    points = torch.randn(2000, 100, 3)
    moved = pc.PointDropout()(points)
    dropped = (moved != points).any(2)
    assert torch.equal(moved[dropped], points[:, :1].expand_as(points)[dropped])
    assert dropped.float().mean().item() == pytest.approx(0.875 / 2, abs=0.02)


def test_compose_keeps_its_order_and_protects_the_input_from_in_place_steps():
    points = torch.ones(4, 3)
    assert torch.equal(pc.Compose(lambda x: x.add_(1), lambda x: 3 * x)(points), 6 * torch.ones(4, 3))
    assert torch.equal(points, torch.ones(4, 3))
