import pytest
import torch

import pcaug_nb as pc
from pcaug_nb.da2 import SineAugmenter
from pcaug_nb.da2.sine_augmenter import step_warp


def test_shears_keep_volume_and_invert_however_strong():
    points = torch.randn(5, 50, 3, dtype=torch.float64)
    warp = pc.SineShears(1.0, 3.0, rounds=2).sample(points)
    torch.testing.assert_close(warp.jacobian(points).det(), torch.ones(5, 50).double())
    torch.testing.assert_close(warp.inverse(warp(points)), points)
    assert (warp(points) - points).norm(dim=2).mean() > 0.3


@pytest.mark.parametrize("scale", [0.0, 1.0, 1e4])
def test_the_sine_augmenter_cannot_fold_whatever_its_weights(scale):
    network, points = SineAugmenter(0.1), torch.randn(16, 200, 3)
    torch.nn.init.normal_(network.head.weight, std=scale)
    proposal = network(points)
    warp = step_warp(proposal.step.detach().double())
    torch.testing.assert_close(warp(points), proposal.view, atol=1e-4, rtol=0)
    assert (warp.jacobian(points.double()).det() > 0).all()
    assert warp.is_homeomorphism.all()


def test_the_certificate_replays_the_pool_and_notices_tampering(tiny):
    method = pc.fit(
        pc.models.PointNet(12, 0.1), tiny, pc.DA2(augmenter="sine", select=False), epochs=6, progress=False
    ).method
    certificate = method.certificate()
    assert certificate.degrees.unique().tolist() == [5]
    assert certificate.certified.all()
    assert certificate.replay_error.max() < 1e-4
    assert certificate.inverse_error.max() < 1e-10
    assert certificate.condition.min() > 1.1
    method.pool.accumulated[3, 0] += 0.1
    assert (method.certificate().replay_error > 0.01).nonzero().tolist() == [[3]]


def test_resets_empty_the_chain(tiny):
    run = pc.fit(
        pc.models.PointNet(12, 0.1),
        tiny,
        pc.DA2(augmenter="sine", select=False, max_degree=2),
        epochs=5,
        progress=False,
    )
    assert [row["mean_degree"] for row in run.history] == [0, 1, 2, 0, 1]
    assert run.method.certificate().replay_error.max() < 1e-5
    with pytest.raises(ValueError, match="sine"):
        pc.DA2().certificate()


def test_scene_waves_are_in_metres_whatever_the_scene():
    augment = pc.SceneSinPoint(amplitude=0.3, wavelengths=(4, 4), axes="xy")
    for size in (10, 1000):
        points = size * torch.rand(3000, 3, dtype=torch.float64) + 5e5
        warp = augment.sample(points, torch.Generator().manual_seed(0))
        shift = warp(points) - points
        torch.testing.assert_close(warp(points + 4) - (points + 4), shift)
        assert 0.01 < shift.abs().max() <= 0.3
        assert not shift[:, 2].any()
    assert pc.SceneSinPoint(amplitude=50).sample(points).is_homeomorphism.all()
