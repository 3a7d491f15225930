import numpy as np
import pytest
import torch
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from torch import nn

import pcaug_nb as pc
from pcaug_nb.augment.pointaugment import Augmenter
from pcaug_nb.geometry import match, normalise

MIXERS = [
    pc.PointMixup(),
    pc.RSMix(probability=1),
    pc.PointCutMix("K", probability=1),
    pc.PointCutMix("R", probability=1),
    pc.SageMix(),
    pc.WOLFMix(probability=1),
]
ALL = [
    *MIXERS,
    pc.AugTune(),
    pc.PointAugment(width=0.03),
    pc.SineShears(),
    pc.DA2(width=0.06),
    pc.DA2(augmenter="sine"),
]


def name(method):
    return type(method).__name__


@pytest.fixture
def pair():
    return normalise(torch.randn(2 * 6, 100, 3, dtype=torch.float64)).chunk(2)


def costs(first, second, matches):
    return np.array(
        [cdist(a, b)[range(len(a)), rows].sum() for a, b, rows in zip(first, second, matches, strict=True)]
    )


def least_costs(first, second):
    return costs(
        first, second, [linear_sum_assignment(cdist(a, b))[1] for a, b in zip(first, second, strict=True)]
    )


@pytest.mark.parametrize("count", [1, 5, 77, 300, 1024])
def test_matching_is_a_permutation_near_the_least_cost(count):
    first, second = (
        torch.stack([pc.make_shape(each, count).points for each in names])
        for names in (("chair", "mug"), ("lamp", "table"))
    )
    for exact, excess in ((True, 1e-5), (False, 0.1)):
        matches = match(first, second, exact)
        assert torch.equal(matches.sort().values, torch.arange(count).expand(2, -1))
        assert (costs(first, second, matches) <= (1 + excess) * least_costs(first, second)).all()


def test_pointmixup_lies_on_the_shortest_path(pair):
    first, second = pair
    mixed, share = pc.PointMixup()(first, second)
    np.testing.assert_allclose(least_costs(first, mixed), share.numpy() * least_costs(first, second))
    np.testing.assert_allclose(least_costs(mixed, second), (1 - share.numpy()) * least_costs(first, second))
    assert (share <= 0.5).all()


def test_rsmix_moves_a_rigid_subset_into_a_ball(pair):
    for first, second, mixed, share in zip(*pair, *pc.RSMix()(*pair), strict=True):
        # The patch's centre lands on the hole's, so that one point may look unchanged.
        changed = ((mixed - first).abs() > 1e-12).any(1)
        assert (
            0
            <= round(100 * float(share)) - changed.sum()
            <= (mixed[:, None] - mixed).norm(dim=2).lt(1e-12).sum(1).max()
        )
        assert share <= 0.5
        if changed.any():
            shifts = mixed[changed][0] - second
            assert min(torch.cdist(mixed[changed], second + shift).amin(1).max() for shift in shifts) < 1e-6


@pytest.mark.parametrize("variant", "KR")
def test_pointcutmix_weighs_labels_by_point_shares(pair, variant):
    balls = []
    for first, second, mixed, share in zip(*pair, *pc.PointCutMix(variant)(*pair), strict=True):
        changed = (mixed != first).any(1)
        assert changed.double().mean() == pytest.approx(float(share))
        assert (mixed[changed, None] == second).all(2).sum() == len(mixed.unique(dim=0)) - (~changed).sum()
        distances = torch.cdist(first[changed], first)
        balls.append(bool((distances[:, changed].amax(1) < distances[:, ~changed].amin(1)).any()))
    assert all(balls) == (variant == "K")


def test_sagemix_slides_each_point_towards_its_match_and_labels_by_the_mean(pair):
    first, second = pair
    mixed, share = pc.SageMix()(first, second)
    way = pc.geometry.gather(second, match(first, second)) - first
    weights = ((mixed - first) * way).sum(2) / way.square().sum(2)
    torch.testing.assert_close(mixed, first + weights[..., None] * way)
    torch.testing.assert_close(weights.mean(1), share)
    assert -1e-9 <= weights.min() < weights.max() <= 1 + 1e-9


def started(method, data, model=None):
    context = pc.Context(model or pc.models.PointNet(data.num_classes, 0.1), data.train, data.num_classes, 3)
    method.start(context)
    return context.batch(torch.arange(24))


def test_saliency_is_the_gradient_and_leaves_the_model_alone(tiny):
    model, method = pc.models.PointNet(12, 0.1), pc.SageMix()
    batch, before = (
        started(method, tiny, model),
        {key: each.clone() for key, each in model.state_dict().items()},
    )
    saliency = method.saliency(batch)
    assert model.training
    assert all(each.grad is None for each in model.parameters())
    torch.testing.assert_close(model.state_dict(), before)
    points = batch.points.requires_grad_()
    nn.functional.cross_entropy(model.eval()(points), batch.targets, reduction="sum").backward()
    torch.testing.assert_close(saliency, points.grad.norm(dim=2))


@pytest.mark.parametrize("method", MIXERS, ids=name)
def test_mixed_labels_sum_to_one_and_inputs_are_untouched(method, tiny):
    batch = started(method, tiny)
    before, mixed = batch.points.clone(), method.prepare(batch)
    torch.testing.assert_close(mixed.targets.sum(1), torch.ones(24))
    assert (mixed.targets > 0).sum(1).max() == 2
    assert torch.equal(batch.points, before)
    for count in (1, 8):
        assert method(np.zeros((count, 3)), np.zeros((count, 3)))[0].shape == (count, 3)


def test_augtune_aims_at_its_target_score():
    clean, deformed = torch.tensor([0.9, 0.9, 0.5, 0.5]), torch.tensor([0.1, 0.85, 0.7, 0.5])
    pull = pc.AugTune(difficulty=0.1).pull(clean, deformed)
    torch.testing.assert_close(
        deformed.lerp(clean, pull), torch.tensor([0.81, 0.85, 0.7, 0.5]), atol=1e-3, rtol=0
    )


def test_pointaugment_has_the_published_size_and_turns_rigidly():
    assert sum(each.numel() for each in Augmenter(1.0).parameters()) == 4_055_111
    network, points = Augmenter(0.05), torch.randn(4, 20, 3)
    for parameter in network.displace[-1].parameters():
        nn.init.zeros_(parameter)
    results = [network(points) for _ in range(8)]
    for moved in results:
        torch.testing.assert_close(moved @ moved.mT, points @ points.mT, atol=1e-4, rtol=0)
    assert not all(torch.allclose(moved, points) for moved in results)


class Theirs(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Conv1d(3, 16, 1), nn.BatchNorm1d(16), nn.ReLU(), nn.Conv1d(16, 12, 1))

    def forward(self, points):
        return self.layers(points).amax(2)


@pytest.mark.parametrize("method", ALL, ids=name)
def test_a_channels_first_model_trains_and_resumes_under_every_method(method, tiny, tmp_path, monkeypatch):
    def train(**options):
        torch.manual_seed(0)
        return pc.fit(pc.models.ChannelsFirst(Theirs()), tiny, method, epochs=4, progress=False, **options)

    whole, original = train(), type(method).before_epoch
    with monkeypatch.context() as patch:
        patch.setattr(
            type(method), "before_epoch", lambda self, epoch: original(self, epoch) if epoch < 2 else 1 / 0
        )
        with pytest.raises(ZeroDivisionError):
            train(out=tmp_path)
    torch.testing.assert_close(
        train(out=tmp_path).model.state_dict(), whole.model.state_dict(), atol=0, rtol=0
    )
    torch.manual_seed(0)
    assert not torch.equal(Theirs().layers[0].weight, whole.model.model.layers[0].weight)
    assert whole.clouds_seen == 4 * len(tiny.train) * (1 + method.doubles_batch)
