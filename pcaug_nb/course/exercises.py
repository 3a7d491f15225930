"""For each coding exercise: inputs, the library's own answer, and the usual mistakes."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ..data.resampling import upright
from ..deform import SineShear, SineWarp
from ..geometry import knn, neighbour_max
from ..models.loss import smoothed_cross_entropy
from ..training import Interval, PartScores


@dataclass(frozen=True)
class Exercise:
    """`mistakes` maps a piece of advice to the wrong answer that earns it."""

    cases: Callable[[], list[tuple[Any, ...]]]
    truth: Callable[..., Any]
    mistakes: dict[str, Callable[..., Any]]


def _random(*shape: int) -> Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


def _gaps(points: Tensor) -> Tensor:
    return (points[knn(points[None], 2)[0]] - points[:, None]).norm(dim=2).amax(1)


def _sheared(points: Tensor, amplitude: float, frequency: float) -> Tensor:
    return SineShear("x", amplitude, [frequency, 0])(points)


def _torchs_smoothing(logits: Tensor, labels: Tensor, share: float) -> Tensor:
    return functional.cross_entropy(logits, labels, label_smoothing=share)


def _margin(first: list[float], second: list[float]) -> float:
    return Interval.of([one - other for one, other in zip(first, second, strict=True)]).margin


def _iou(predicted: Tensor, true: Tensor, parts: list[int]) -> float:
    choices = torch.isin(torch.arange(1 + max(parts)), torch.tensor(parts))
    return PartScores(predicted[None], true[None], torch.zeros(1).long(), choices[None]).instance_miou


def _present(predicted: Tensor, true: Tensor) -> list[int]:
    return torch.cat([predicted, true]).unique().tolist()


EXERCISES = {
    "largest_amplitude": Exercise(
        lambda: [(4.0,), (0.5,), (-2.5,)],
        lambda frequency: SineWarp(1e3, frequency).limited(1).amplitude.max(),
        {
            "A negative ω is as steep as a positive one: the condition has |Aω|.": lambda frequency: (
                1 / frequency
            )
        },
    ),
    "nearest_distances": Exercise(
        lambda: [(_random(5, 3),), (_random(20, 3),)],
        _gaps,
        {
            "Every point is at distance 0 from itself: leave the diagonal out.": lambda points: (
                0 * points[:, 0]
            ),
            "These are the squares of the distances.": lambda points: _gaps(points) ** 2,
        },
    ),
    "least_slope": Exercise(
        lambda: [
            (_random(4) / 2, _random(2, 2).flatten().flip(0)),
            (_random(3), torch.tensor([1.0, -2.0, 0.5])),
        ],
        lambda a, w: 1 - SineWarp(a[:, None], w[:, None]).steepness.max(),
        {
            "Waves of opposite sign need not cancel: take each |Aω| before the mean.": lambda a, w: (
                1 - (a * w).mean().abs()
            ),
            "MSF takes the mean of its waves, not their sum.": lambda a, w: 1 - (a * w).abs().sum(),
        },
    ),
    "undo_shear": Exercise(
        lambda: [(_random(4, 3), 0.5, 3.0), (_random(9, 3), -2.0, 1.0)],
        lambda moved, a, w: SineShear("x", a, [w, 0]).inverse(moved),
        {"That shears once more. To undo it, subtract.": _sheared},
    ),
    "edge_max": Exercise(
        lambda: [(_random(6, 4), _random(4, 6).T.flip(0), knn(_random(1, 6, 3), 3)[0])],
        lambda u, v, index: neighbour_max(u[None], index[None])[0] + v,
        {
            "That is the mean over the neighbours; EdgeConv takes the maximum.": lambda u, v, index: (
                u[index].mean(1) + v
            ),
            "V belongs to the centre point, so it is not gathered.": lambda u, v, index: (u + v)[index].amax(
                1
            ),
        },
    ),
    "smoothed_loss": Exercise(
        lambda: [
            (3 * _random(4, 3), torch.tensor([0, 2, 1, 2]), 0.2),
            (_random(2, 5), torch.tensor([4, 0]), 0.3),
        ],
        smoothed_cross_entropy,
        {
            "torch's label_smoothing gives the true class a share of ε too; here only the others get it.": (
                _torchs_smoothing
            ),
            "Take the mean over the batch, not the sum.": lambda logits, labels, share: (
                len(logits) * smoothed_cross_entropy(logits, labels, share)
            ),
        },
    ),
    "class_thresholds": Exercise(
        lambda: [
            (
                torch.tensor([0.9, 0.2, 0.5, 0.6, 0.1]),
                torch.tensor([0, 0, 0, 1, 2]),
                torch.tensor([1, 0, 1, 1, 0]).bool(),
                3,
                0.8,
            )
        ],
        lambda scores, labels, correct, classes, ratio: (
            ratio * labels.bincount(scores * correct, classes) / labels.bincount(correct.float(), classes)
        ).nan_to_num(torch.inf, torch.inf),
        {
            "Only the correctly classified samples count.": (
                lambda scores, labels, _, classes, ratio: ratio * labels.bincount(scores) / labels.bincount()
            ),
            "A class with no correct sample should let nothing pass, and 0 lets everything pass.": (
                lambda scores, labels, correct, _, ratio: (
                    ratio * labels.bincount(scores * correct) / labels.bincount(correct.float()).clamp_min(1)
                )
            ),
        },
    ),
    "worst_condition": Exercise(
        lambda: [(torch.tensor([0.5]),), (torch.tensor([0.1, 0.3, 0.2]),)],
        lambda steepness: (2 * steepness.atanh().sum()).exp(),
        {
            "That is the most that a length can grow. Divide by the least.": lambda steepness: (
                1 + steepness
            ).prod(),
            "The steps' factors multiply.": lambda steepness: ((1 + steepness) / (1 - steepness)).sum(),
        },
    ),
    "paired_margin": Exercise(
        lambda: [
            ([81.0, 83.5, 82.0], [80.5, 82.0, 81.8]),
            ([1.0, 5.0, 3.0, 2.0, 9.0], [0.0, 4.5, 1.0, 2.5, 8.0]),
        ],
        _margin,
        {
            "With so few seeds the factor is Student's t, not 1.96.": (
                lambda a, b: 1.96 * statistics.stdev(x - y for x, y in zip(a, b, strict=True)) / len(a) ** 0.5
            ),
            "The sample deviation divides by n − 1.": lambda a, b: _margin(a, b) * (1 - 1 / len(a)) ** 0.5,
        },
    ),
    "shape_iou": Exercise(
        lambda: [
            (torch.tensor([0, 0, 1, 1, 1]), torch.tensor([0, 1, 1, 1, 1]), [0, 1]),
            (torch.tensor([4, 4, 5, 5, 7]), torch.tensor([4, 5, 5, 5, 4]), [4, 5, 6, 7]),
        ],
        _iou,
        {
            "That is the accuracy. IoU is taken part by part.": lambda predicted, true, _: (
                (predicted == true).float().mean()
            ),
            "A part that is rightly left out counts, and scores 1.": lambda p, t, _: _iou(
                p, t, _present(p, t)
            ),
            "A part that is rightly left out scores 1, not 0.": (
                lambda p, t, parts: _iou(p, t, _present(p, t)) * len(_present(p, t)) / len(parts)
            ),
        },
    ),
    "z_up_to_y_up": Exercise(
        lambda: [(_random(4, 3),)],
        lambda points: upright(points, "z"),
        {
            "Swapping two axes is a mirror: a left shoe becomes a right one.": lambda points: points[
                :, [0, 2, 1]
            ],
            "That turns the wrong way, so the shape is upside down.": lambda points: upright(points, "-z"),
        },
    ),
}
