import math
from dataclasses import replace
from itertools import combinations

import pytest
import torch
from torch import nn
from torch.testing import assert_close

import pcaug_nb as pc
from pcaug_nb.course.variants import TwinShears
from pcaug_nb.data import Split
from pcaug_nb.training import RECIPES


def small(**settings):
    torch.manual_seed(0)
    return pc.models.PointNet(12, width=0.125, **settings)


def fit(model, data, augment=None, **settings):
    return pc.fit(model, data, augment, **{"epochs": 2, "progress": False, **settings})


def training_batches(data, augment, **settings):
    model, seen = small(), []
    model.register_forward_pre_hook(
        lambda module, inputs: seen.append(inputs[0]) if module.training else None
    )
    fit(model, data, augment, epochs=1, **settings)
    return seen


@pytest.mark.parametrize("model", ["PointNet", "DGCNN", "PointNet2", "PointNeXt", "PointMLP", "PCT"])
def test_models_learn_the_shapes(model):
    data = pc.load("shapes", points=48, validation=0.1)
    network = getattr(pc.models, model)(12, width=0.25)
    run = fit(network, data, pc.SinPoint(), epochs=6)
    assert 0.4 < run.accuracy < 0.97
    assert run.accuracy == pc.evaluate(network, data.test).accuracy
    assert run.best_test_epoch_accuracy >= max(run.accuracy, run.best_validation_epoch_accuracy)


def test_twin_shears_train_on_two_draws_and_no_original(tiny):
    data = replace(tiny, train=tiny.train[:1])
    ((first, second),) = training_batches(data, TwinShears(), conventional=None)
    for one, other in combinations([first, second, data.train.points[0]], 2):
        assert (one - other).abs().max() > 0.01
    (doubled,) = training_batches(data, TwinShears(amplitude=0), conventional=lambda points: 2 * points)
    assert_close(doubled, 2 * data.train.points.expand(2, -1, -1))


class Transposed(nn.Module):
    """A built-in model as if it took (B, 3, N)."""

    def __init__(self, model):
        super().__init__()
        self.encoder, self.head, self.features = model, model.head, model.features

    def forward(self, points):
        return self.encoder(points.mT.contiguous())


@pytest.mark.parametrize("method", [None, pc.PointAugment()], ids=["plain", "PointAugment"])
def test_a_wrapped_model_keeps_its_penalty_and_its_features(method, tiny):
    def loss(wrap):
        model = small(tnet=True)
        model.align_features.matrix.bias.data *= 2  # far from orthogonal, so the penalty is large
        return fit(wrap(model), tiny, method, epochs=1, precision="float32").history[0]["loss"]

    wrapped = loss(lambda model: pc.models.ChannelsFirst(Transposed(model)))
    assert wrapped == pytest.approx(loss(lambda model: model), rel=1e-5)


def test_mix_puts_originals_and_deformed_copies_in_one_batch(tiny):
    data = replace(tiny, train=tiny.train[:1])
    (mixed,) = training_batches(data, pc.SinPoint(), conventional=None)
    (alone,) = training_batches(data, pc.SinPoint(mix=False), conventional=None)
    assert torch.equal(mixed, torch.cat([data.train.points, alone]))
    assert not torch.allclose(alone, data.train.points)


@pytest.mark.parametrize(
    ("augment", "same"), [(pc.SinPoint(0), False), (pc.SinPoint.released(amplitude=0), True)]
)
def test_only_the_released_preset_shares_the_conventional_draw(tiny, augment, same):
    assert torch.equal(*training_batches(tiny, augment)[0].chunk(2)) == same


@pytest.mark.parametrize(("clouds", "sizes"), [(33, [17, 16]), (5, [5]), (64, [32, 32])])
def test_every_cloud_is_trained_on_and_no_batch_is_a_single_one(tiny, clouds, sizes):
    batches = training_batches(replace(tiny, train=tiny.train[:clouds]), None, conventional=None)
    assert [len(batch) for batch in batches] == sizes
    assert len(torch.cat(batches).unique(dim=0)) == clouds


def test_held_out_data_chooses_nothing(tiny):
    first, second = small(), small()
    fit(first, tiny, pc.DA2())
    fit(
        second,
        replace(tiny, test=Split(tiny.test.points, tiny.test.labels.roll(1)), validation=tiny.test),
        pc.DA2(),
    )
    assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)


def test_the_seed_matters_and_the_callers_random_state_does_not(tiny):
    losses = []
    for seed, outside in [(0, 1), (0, 2), (1, 1)]:
        model = small()
        state = torch.manual_seed(outside).get_state()
        losses.append(fit(model, tiny, seed=seed).history[-1]["loss"])
        assert torch.equal(torch.get_rng_state(), state)
    assert losses[0] == losses[1] != losses[2]


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
@pytest.mark.parametrize("augment", [pc.SinPoint(anchors=2), pc.DA2()])
def test_each_precision_trains(tiny, augment, precision):
    run = fit(small(tnet=True), tiny, augment, precision=precision, epochs=4)
    assert run.history[-1]["loss"] < run.history[0]["loss"]


@pytest.mark.parametrize("name", RECIPES)
def test_each_recipe_changes_the_weights(tiny, name):
    assert not torch.equal(fit(small(), tiny, recipe=name).model.head[-1].weight, small().head[-1].weight)


def test_the_cosine_schedule_is_torchs():
    optimizer = RECIPES["dgcnn"].build_optimizer(small())
    reference = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 50, eta_min=0.001)
    for step in range(50):
        assert RECIPES["dgcnn"].rate(step / 50, 0) == pytest.approx(reference.get_last_lr()[0])
        optimizer.step()
        reference.step()


def test_evaluate_counts_the_last_batch_and_skips_absent_classes():
    class FirstPoint(nn.Module):
        def forward(self, points):
            return points[:, 0]

    predicted, labels = torch.tensor([0] * 31 + [1, 1]), torch.tensor([0] * 30 + [1] * 3)
    model = FirstPoint()
    scores = pc.evaluate(model, Split(torch.eye(3)[predicted, None], labels), batch_size=32)
    assert scores.accuracy == 32 / 33
    assert scores.mean_class_accuracy == pytest.approx((1 + 2 / 3) / 2)
    assert scores.confusion.tolist() == [[30, 0, 0], [1, 2, 0], [0, 0, 0]]
    assert model.training


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        (lambda: pc.models.PointNet(40, 0.1), {}, "num_classes=12"),
        (lambda: nn.Conv1d(3, 12, 1), {}, r"\(B, 3, N\)"),
        (lambda: nn.Linear(3, 12), {}, "logits"),
        (lambda: pc.models.PointNet, {}, "torch.nn.Module"),
        (small, {"augment": pc.SinPoint}, r"SinPoint\(\)"),
        (small, {"augment": "sinpoint"}, "augment must be"),
        (small, {"augment": lambda x: None}, "must return the points"),
        (small, {"augment": pc.DA2(), "epochs": 1}, "at least 2 epochs"),
        (small, {"epochs": 0}, "epochs"),
        (small, {"recipe": "adam"}, "'dgcnn'"),
    ],
)
def test_mistakes_are_named(tiny, model, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit(model(), tiny, **settings)


def test_a_non_finite_loss_stops_the_run(tiny):
    with pytest.raises(FloatingPointError, match="epoch 1"):
        fit(small(), tiny, lambda points: points * math.nan)
