import copy
import math
from dataclasses import dataclass

import pytest
import torch
from torch import nn
from torch.testing import assert_close

import pcaug_nb as pc
from pcaug_nb.da2 import AnchorAugmenter, Pool, Proposal, Schedule, losses
from pcaug_nb.da2.selection import ClassScores
from pcaug_nb.da2.teacher import MovingAverage


class Stranger(nn.Module):
    """A model that shares nothing with the library."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Conv1d(3, 32, 1), nn.BatchNorm1d(32), nn.GELU())
        self.out = nn.Linear(32, 12)

    def forward(self, points):
        return self.out(self.layers(points.mT).amax(2))


def test_the_published_schedule_and_its_scaling():
    full, short = Schedule(300), Schedule(30)
    assert (full.warmup, short.warmup, full.teacher_decay) == (50, 5, 0.995)
    for t in (1, 10, 250):
        assert full.ratio(49 + t) == pytest.approx(0.8 + 0.4 * 1.1**-t)
    assert short.ratio(5) == pytest.approx(full.ratio(59))
    assert short.teacher_decay**30 == pytest.approx(0.995**300)


def test_the_teacher_student_loss_is_the_papers_and_cannot_overflow():
    assert losses.teacher_student(torch.tensor(2.0), torch.tensor(0.5)).item() == pytest.approx(
        math.exp(0.5) - 1
    )
    student = torch.tensor(1e4, requires_grad=True)
    losses.teacher_student(student, torch.tensor(0.0)).backward()
    assert 0 < student.grad < math.inf


def test_thresholds_use_correct_samples_only():
    scores = ClassScores(3, torch.device("cpu"))
    probabilities = torch.tensor(
        [[0.8, 0.1, 0.1], [0.6, 0.3, 0.1], [0.1, 0.8, 0.1], [0.5, 0.4, 0.1], [math.nan] * 3]
    )
    scores.add(probabilities.log(), *[torch.tensor([0, 0, 0, 1, 0])] * 2)
    assert scores.thresholds(1.2).tolist() == pytest.approx([1.2 * 0.7, math.inf, math.inf])


def test_the_pool_accumulates_deformations_but_not_views_and_resets():
    pool, rows = Pool(torch.zeros(2, 1, 3), max_degree=3), torch.arange(2)
    trace = []
    for passed in ([1, 1], [1, 0], [1, 1], [1, 1]):
        pool.update(rows, Proposal(pool.accumulated + 1, pool.accumulated + 1.5), torch.tensor(passed).bool())
        trace.append(pool.degrees.tolist())
        assert pool.accumulated[:, 0, 0].tolist() == trace[-1]
    assert trace == [[1, 1], [2, 0], [3, 1], [0, 2]]
    assert pool.views[:, 0, 0].tolist() == [0, 2.5]


def test_the_teacher_averages_weights_and_buffers():
    student = Stranger()
    average, before = MovingAverage(student), copy.deepcopy(student.state_dict())
    student(torch.randn(4, 9, 3))
    student.out.weight.data += 1
    average.update(0.9)
    for name, now in student.state_dict().items():
        expected = 0.9 * before[name] + 0.1 * now if now.is_floating_point() else now
        assert_close(average.model.state_dict()[name], expected)


def test_the_augmenter_offsets_masks_and_reaches_all_its_weights():
    network, points = AnchorAugmenter(0.125, 0.3), pc.geometry.normalise(torch.randn(8, 100, 3))
    deformed, view, _ = network(points)
    dropped = view.norm(dim=2) < 1e-5
    assert 0.2 < dropped.float().mean() < 0.45
    assert 0.01 < (view - deformed)[~dropped].abs().max() <= 0.0501
    assert_close(deformed.norm(dim=2).amax(1), torch.ones(8))
    (view * torch.randn_like(view)).sum().backward()
    assert all(parameter.grad.any() for name, parameter in network.named_parameters() if "weight" in name)


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 5, 3), (2, 33, 3)])
def test_the_augmenter_takes_tiny_and_degenerate_clouds(shape):
    assert AnchorAugmenter(0.125, 0.05)(torch.ones(shape)).view.isfinite().all()


def test_the_released_augmenter_has_six_million_parameters():
    network = AnchorAugmenter(pc.DA2.released().width, 0.5)
    assert round(sum(parameter.numel() for parameter in network.parameters()) / 1e6, 1) == 6.0


@dataclass
class Watched(pc.DA2):
    def before_epoch(self, epoch):
        student, augmenter = (copy.deepcopy(each.state_dict()) for each in (self.context.model, self.network))
        if epoch <= self.schedule.warmup:
            assert_close(self.teacher.state_dict(), student)
        super().before_epoch(epoch)
        assert_close(self.context.model.state_dict(), student, rtol=0, atol=0)
        moved = not torch.equal(self.network.stem.linear.weight, augmenter["stem.linear.weight"])
        assert moved == (epoch >= self.schedule.warmup)


@pytest.mark.parametrize("regulariser", ["logits", "cross-entropy"])
def test_algorithm_1_on_a_users_model(tiny, regulariser):
    before, model = tiny.fingerprint(), Stranger()
    model.out.bias.requires_grad = False
    run = pc.fit(
        model,
        tiny,
        Watched(regulariser=regulariser),
        epochs=12,
        recipe=pc.Recipe(learning_rate=0.03, batch_size=8),
        progress=False,
    )
    pool = run.method.pool
    assert [row["kept"] for row in run.history[:2]] == [0, 0]
    assert pool.degrees.max() > 1
    assert torch.equal((pool.views == tiny.train.points).flatten(1).all(1), pool.degrees == 0)
    assert not torch.equal(run.teacher.out.weight, model.out.weight)
    assert [parameter.requires_grad for parameter in model.out.parameters()] == [True, False]
    assert tiny.fingerprint() == before


def test_a_nan_in_the_augmenters_loss_does_not_poison_the_run(tiny, monkeypatch):
    monkeypatch.setattr(losses, "squared_cross_entropy", lambda loss: loss * math.nan)
    run = pc.fit(Stranger(), tiny, pc.DA2(regulariser="cross-entropy"), epochs=3, progress=False)
    assert all(parameter.isfinite().all() for parameter in run.method.network.parameters())


def test_one_method_object_serves_two_runs(tiny):
    method, model = pc.DA2(), Stranger()
    first, second = (pc.fit(copy.deepcopy(model), tiny, method, epochs=3, progress=False) for _ in range(2))
    assert first.teacher is not second.teacher
    assert_close(first.teacher.state_dict(), second.teacher.state_dict(), rtol=0, atol=0)
