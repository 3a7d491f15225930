import copy

import pytest
import torch
from torch.testing import assert_close

from benchmarks import textbook
from pcaug_nb import models
from pcaug_nb.geometry import blocks
from pcaug_nb.models.loss import smoothed_cross_entropy

SMALL = {
    "PointNet": lambda: models.PointNet(5, width=0.125),
    "PointNet with T-Nets": lambda: models.PointNet(5, width=0.125, tnet=True),
    "DGCNN": lambda: models.DGCNN(5, width=0.125),
    "PointNet2": lambda: models.PointNet2(5, width=0.125),
    "PointNet2 MSG": lambda: models.PointNet2(5, width=0.125, msg=True),
    "PointNeXt": lambda: models.PointNeXt(5, width=0.125, height=True),
    "PointMLP": lambda: models.PointMLP(5, width=0.125),
    "PCT": lambda: models.PCT(5, width=0.125),
}


def active(model):
    """With no residual branch switched off, as after training."""
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm1d):
            torch.nn.init.ones_(module.weight)
    return model


def twins(name):
    """Our model and the textbook's with the same weights, half of the norms' scales being negative."""
    ours, theirs = getattr(models, name)(7).double(), getattr(textbook, name)(7).double()
    ours.densify = torch.nn.Identity()  # as it is from 1,024 points on
    for module in ours.modules():
        if isinstance(module, torch.nn.BatchNorm1d):
            torch.nn.init.normal_(module.weight)
            torch.nn.init.normal_(module.bias)
    for mine, other in zip(ours.state_dict().values(), theirs.state_dict().values(), strict=True):
        other.copy_(mine.view(other.shape))
    return ours, theirs


@pytest.mark.parametrize("block", [1 << 21, 1 << 12])
@pytest.mark.parametrize("name", ["PointNet", "DGCNN", "PointNet2", "PointNeXt", "PointMLP", "PCT"])
def test_outputs_gradients_and_running_statistics_match_the_textbook(name, block, monkeypatch):
    monkeypatch.setattr(blocks, "CPU_ELEMENTS", block)
    pair = twins(name)
    for training in (True, True, False):
        points, weights = torch.randn(3, 131, 3).double() / 4 + 0.5, torch.randn(3, 7).double()
        results = []
        for model in pair:
            torch.manual_seed(1)
            inputs = points.clone().requires_grad_()
            logits = model.train(training)(inputs)
            gradients = torch.autograd.grad((logits * weights).sum(), [inputs, *model.parameters()])
            results.append([logits, *gradients, *model.buffers()])
        for mine, other in zip(*results, strict=True):
            assert (mine.flatten() - other.flatten()).abs().max() <= 1e-6 * (1 + other.abs().max())


@pytest.mark.parametrize(
    ("model", "count"),
    [
        (models.PointNet, 696_168),
        (lambda: models.PointNet(tnet=True), 3_480_049),
        (models.DGCNN, 1_809_576),
        (models.PointNet2, 1_475_688),
        (lambda: models.PointNet2(msg=True), 1_747_368),
        (models.PointNeXt, 1_373_512),
        (lambda: models.PointNeXt(15, height=True), 1_367_119),
        (models.PointMLP, 13_238_504),
        (models.PCT, 2_876_136),
        (lambda: models.DGCNN(15), 1_803_151),
    ],
)
def test_published_sizes(model, count):
    assert sum(parameter.numel() for parameter in model().parameters()) == count


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize(("clouds", "points"), [(1, 64), (2, 1), (3, 19), (3, 20), (1, 32), (2, 333)])
def test_any_size_trains(name, clouds, points):
    inputs = torch.randn(clouds, points, 3, requires_grad=True)
    logits = SMALL[name]()(inputs)
    logits.square().sum().backward()
    assert logits.shape == (clouds, 5)
    assert inputs.grad.isfinite().all()


@pytest.mark.parametrize("name", SMALL)
def test_a_prediction_depends_on_neither_point_order_nor_batch(name):
    model, points = active(SMALL[name]()).double().eval(), torch.randn(4, 100, 3).double()
    # Sampling starts at the first point, and a ball that is not full is padded with its first one.
    order = torch.cat([torch.zeros(1, dtype=torch.long), 1 + torch.randperm(99)])
    assert_close(model(points[:1, order]), model(points)[:1])


@pytest.mark.parametrize("name", SMALL)
def test_half_precision_features_are_close_to_full_precision(name):
    model, points = active(SMALL[name]()), torch.randn(16, 128, 3)
    with torch.autocast("cpu", torch.bfloat16):
        half = model.features(points)
    full = model.features(points)
    assert (half - full).norm() / full.norm() < 0.08


@pytest.mark.parametrize("name", SMALL)
def test_no_tensor_is_made_on_the_wrong_device(name):
    points = torch.empty(4, 300, 3, device="meta", requires_grad=True)
    SMALL[name]().to("meta")(points).sum().backward()
    assert points.grad.shape == points.shape


@pytest.mark.parametrize("shape", [(2, 3, 64), (64, 3), (2, 0, 3)])
def test_wrong_shapes_are_named(shape):
    with pytest.raises(ValueError, match=r"\(B, N, 3\)"):
        SMALL["DGCNN"]()(torch.zeros(shape))


def test_tnet_penalty_is_the_papers():
    model = SMALL["PointNet with T-Nets"]()
    model.align_features.matrix.bias.data *= 2  # A = 2I, so AAᵀ − I = 3I, of size 8
    model(torch.randn(4, 32, 3))
    assert copy.deepcopy(model).take_penalty() == 0
    assert model.take_penalty().item() == pytest.approx(0.001 * 0.5 * 4 * 9 * 8)


def test_smoothing_gives_the_true_class_one_minus_epsilon():
    logits, labels = torch.randn(6, 5), torch.randint(5, (6,))
    targets = torch.full((6, 5), 0.2 / 4).scatter(1, labels[:, None], 0.8)
    assert_close(
        smoothed_cross_entropy(logits, labels, 0.2), -(targets * logits.log_softmax(1)).sum(1).mean()
    )


@pytest.mark.parametrize(("count", "factor"), [(64, 0.25), (1024, 1.0), (2048, 1.0)])
def test_balls_are_widened_for_sparse_training_clouds_only(count, factor):
    densify, points = models.PointNet2(5, 0.05).densify, torch.randn(2, count, 3)
    assert torch.equal(densify(points), factor * points)
    assert torch.equal(densify.eval()(points[:, :32]), factor * points[:, :32])
