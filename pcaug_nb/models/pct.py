"""PCT, the point cloud transformer (Guo et al., Computational Visual Media 2021)."""

import torch
from torch import Tensor, nn

from ..geometry.aggregate import gather
from ..geometry.neighbours import knn
from ..geometry.precision import full_precision, widen
from .classifier import Classifier, build_head
from .grouping import PairDense, Pyramid
from .layers import MLP, Dense, scale_widths

NEIGHBOURS, SLOPE = 32, 0.2


class Stage(nn.Module):
    """The max over each centre's nearest points of two layers on [fⱼ − fᵢ, fᵢ]."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = PairDense(2 * inputs, outputs), Dense(outputs, outputs)

    def forward(self, points: Tensor, features: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
        centres = gather(points, chosen)
        pairs = self.first.differences(features, chosen, knn(points, NEIGHBOURS, centres))
        return centres, self.second.pooled(pairs)


class OffsetAttention(nn.Module):
    """x + Dense(x − attention), where queries and keys share one map."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.keys, self.values = nn.Linear(channels, channels // 4, bias=False), nn.Linear(channels, channels)
        self.offset = Dense(channels, channels, bias=True)

    def forward(self, features: Tensor) -> Tensor:
        keys = self.keys(features)
        # The scores are not scaled, so they grow too large for half precision to tell apart.
        with full_precision(keys):
            weights = (widen(keys) @ widen(keys).mT).softmax(2)
            weights = weights / (1e-9 + weights.sum(1, keepdim=True))
        return features + self.offset(features - weights.mT @ self.values(features))


class PCT(Classifier):
    """Two local stages around 512 and 256 centres (fewer under 1,024 points), then four attention layers."""

    def __init__(self, num_classes: int = 40, width: float = 1.0) -> None:
        super().__init__(num_classes, width)
        narrow, middle, channels, wide = scale_widths(width, 64, 128, 256, 1024)
        self.stem = MLP(3, narrow, narrow)
        self.stages = nn.ModuleList([Stage(narrow, middle), Stage(middle, channels)])
        self.embed = MLP(channels, channels, channels)
        self.attention = nn.ModuleList(OffsetAttention(channels) for _ in range(4))
        self.fuse = Dense(5 * channels, wide, SLOPE)
        self.head = build_head(wide, width, num_classes, SLOPE, biases=(False, True))

    def encode(self, points: Tensor) -> Tensor:
        with full_precision(points):
            pyramid, local = Pyramid(points, 512), self.stem(points)
        for level, stage in enumerate(self.stages):
            points, local = stage(points, local, pyramid.centres(level))
        levels = [self.embed(local)]
        for layer in self.attention:
            levels.append(layer(levels[-1]))
        return self.fuse.pooled(torch.cat([*levels[1:], local], 2))
