"""PointMLP (Ma et al., ICLR 2022)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from ..geometry.aggregate import gather, group_max, in_degree, neighbour_sum
from ..geometry.neighbours import knn
from ..geometry.precision import full_precision, widen
from .classifier import Classifier, build_head
from .grouping import PairDense, Pyramid
from .layers import Dense, scale_widths

NEIGHBOURS = 24


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        first, last = Dense(channels, channels), Dense(channels, channels, slope=1)
        # Starting as the identity (Goyal et al., 2017) lets sixteen of these learn within a short run.
        nn.init.zeros_(last.norm.weight)
        self.layers = nn.Sequential(first, last)

    def forward(self, features: Tensor) -> Tensor:
        return (features + self.layers(features)).relu_()


class Stage(nn.Module):
    """Residual MLPs before and after a max over neighbours, on [α (fⱼ − fᵢ) / s + β, fᵢ]."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.alpha, self.beta = nn.Parameter(torch.ones(inputs)), nn.Parameter(torch.zeros(inputs))
        self.first = PairDense(2 * inputs, outputs)
        self.before = nn.Sequential(Residual(outputs), Residual(outputs))
        self.after = nn.Sequential(Residual(outputs), Residual(outputs))

    def forward(self, points: Tensor, features: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
        centres = gather(points, chosen)
        index = knn(points, NEIGHBOURS, centres)
        of_step, of_centre = self.first.linear.weight.chunk(2, 1)
        with full_precision(features):
            features = widen(features)
            # Differences ignore a common shift, and removing it keeps the sums below from cancelling.
            centred = features - features.mean(1, keepdim=True)
            spread = _deviation_of_differences(centred, gather(centred, chosen), index) + 1e-5
            of_points = centred @ (of_step * self.alpha).T / spread
            of_centres = (
                gather(features, chosen) @ of_centre.T + of_step @ self.beta - gather(of_points, chosen)
            )
        return centres, self.after(group_max(self.before(self.first.pairs(of_points, of_centres, index))))


def _deviation_of_differences(features: Tensor, own: Tensor, index: Tensor) -> Tensor:
    """s (B, 1, 1): the standard deviation of all entries of fⱼ − fᵢ in a cloud, without forming them."""
    k, count = index.shape[2], index[0].numel() * features.shape[2]
    sums = neighbour_sum(features, index)
    total = (sums - k * own).sum((1, 2))
    squares = (in_degree(index, features.shape[1]) * features.square().sum(2)).sum(1)
    squares = squares + (own * (k * own - 2 * sums)).sum((1, 2))
    return ((squares - total.square() / count) / (count - 1)).clamp_min(1e-12).sqrt().view(-1, 1, 1)


class PointMLP(Classifier):
    """Four stages around 512, 256, 128 and 64 centres, or proportionally fewer under 1,024 points."""

    def __init__(self, num_classes: int = 40, width: float = 1.0) -> None:
        super().__init__(num_classes, width)
        widths = scale_widths(width, 64, 128, 256, 512, 1024)
        self.stem = Dense(3, widths[0])
        self.stages = nn.ModuleList(Stage(*pair) for pair in pairwise(widths))
        self.head = build_head(widths[-1], width, num_classes)

    def encode(self, points: Tensor) -> Tensor:
        with full_precision(points):
            pyramid, features = Pyramid(points, 512), self.stem(points)
        for level, stage in enumerate(self.stages):
            points, features = stage(points, features, pyramid.centres(level))
        return group_max(features)
