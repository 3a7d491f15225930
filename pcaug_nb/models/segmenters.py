"""Part segmentation: from clouds (B, N, 3) and their classes (B,) to logits (B, N, parts)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..checks import require_count
from ..geometry.aggregate import gather, interpolate
from ..geometry.neighbours import knn
from ..geometry.precision import full_precision
from .classifier import Backbone
from .dgcnn import SLOPE
from .grouping import Densify, PairDense, Pyramid, SetAbstraction
from .layers import MLP, BroadcastDense, Dense, EdgeConv, scale_widths
from .pointnet import TNet
from .pointnet2 import SINGLE_SCALE


class Segmenter(Backbone):
    """Subclasses define `encode` (features for each point and for each cloud), `join` and `head`."""

    join: BroadcastDense
    head: nn.Module

    def __init__(self, num_classes: int, num_parts: int, width: float) -> None:
        super().__init__(num_classes, width)
        require_count("num_parts", num_parts)
        self.num_parts = num_parts

    def encode(self, points: Tensor, category: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def forward(self, points: Tensor, category: Tensor) -> Tensor:
        self.check(points)
        one_hot = functional.one_hot(category, self.num_classes).to(points)
        return self.head(self.join(*self.encode(points, one_hot)))

    def build_head(self, slope: float, dropout: float, bias: bool) -> nn.Sequential:
        wide, narrow = scale_widths(self.width, 256, 128)
        return nn.Sequential(
            nn.Dropout(dropout),
            Dense(wide, wide, slope, bias),
            nn.Dropout(dropout),
            Dense(wide, narrow, slope, bias),
            nn.Linear(narrow, self.num_parts, bias=bias),
        )


class PointNetSegmenter(Segmenter):
    """Each point sees its own features from five layers beside the whole cloud's, after two T-Nets."""

    def __init__(self, num_classes: int = 16, num_parts: int = 50, width: float = 1.0) -> None:
        super().__init__(num_classes, num_parts, width)
        narrow, middle, small, hidden, wide, widest = scale_widths(width, 64, 128, 256, 512, 1024, 2048)
        self.align_points = TNet(3, [narrow, middle, wide], [middle, middle])
        self.early = MLP(3, narrow, middle, middle, bias=True)
        self.align_features = TNet(middle, [small, wide], [hidden, small], penalised=True)
        self.late = MLP(middle, hidden, widest, bias=True)
        self.join = BroadcastDense(narrow + 2 * middle + hidden + 2 * widest + num_classes, small, bias=True)
        self.head = self.build_head(0, 0.2, bias=True)

    def encode(self, points: Tensor, category: Tensor) -> tuple[Tensor, Tensor]:
        features, levels = points @ self.align_points(points), []
        for layer in self.early:
            levels.append(features := layer(features))
        features = features @ self.align_features(features)
        for layer in self.late:
            levels.append(features := layer(features))
        return torch.cat(levels, 2), torch.cat([features.amax(1), category], 1)

    def take_penalty(self) -> Tensor | float:
        return self.align_features.take_penalty()


class PointNet2Segmenter(Segmenter):
    """Single-scale PointNet++, whose features are interpolated back to ever more points."""

    def __init__(self, num_classes: int = 16, num_parts: int = 50, width: float = 1.0) -> None:
        super().__init__(num_classes, num_parts, width)
        narrow, small, hidden, wide = scale_widths(width, 128, 256, 512, 1024)
        self.densify = Densify()
        self.fine, self.coarse = (
            SetAbstraction(radius, k, inputs, scale_widths(width, *widths), bias=True)
            for inputs, [(radius, k, widths)] in zip((3, narrow), SINGLE_SCALE, strict=True)
        )
        self.whole = MLP(3 + small, small, hidden, wide, bias=True)
        self.spread, self.up_coarse = (
            BroadcastDense(small + wide, small, bias=True),
            Dense(small, small, bias=True),
        )
        self.up_fine = MLP(narrow + small, small, narrow, bias=True)
        self.join = BroadcastDense(narrow + 6 + num_classes, narrow, bias=True)
        self.head = nn.Sequential(
            MLP(*[narrow] * 4, bias=True), nn.Dropout(0.5), nn.Linear(narrow, num_parts)
        )

    def encode(self, points: Tensor, category: Tensor) -> tuple[Tensor, Tensor]:
        points = self.densify(points)
        pyramid = Pyramid(points, 512)
        many = gather(points, pyramid.centres(0))
        few = gather(many, pyramid.centres(1, shrink=4))
        fine = self.fine(points, points, many)
        coarse = self.coarse(many, fine, few)
        coarse = self.up_coarse(self.spread(coarse, self.whole.pooled(torch.cat([few, coarse], 2))))
        fine = self.up_fine(torch.cat([fine, interpolate(few, coarse, many)], 2))
        # The coordinates come twice: as positions, and in place of the normals that the paper had.
        return torch.cat([points, points, interpolate(many, fine, points)], 2), category


class DeepEdgeConv(nn.Module):
    """EdgeConv with two layers. Only the first can do without a tensor of edges."""

    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = PairDense(2 * inputs, hidden, SLOPE), Dense(hidden, outputs, SLOPE)

    def forward(self, features: Tensor, index: Tensor) -> Tensor:
        everyone = torch.arange(index.shape[1], device=index.device).expand(len(index), -1)
        return self.second.pooled(self.first.differences(features, everyone, index))


class DGCNNSegmenter(Segmenter):
    """Three EdgeConv layers on the `k` nearest neighbours, after a learned linear map of the points."""

    def __init__(self, num_classes: int = 16, num_parts: int = 50, width: float = 1.0, k: int = 40) -> None:
        super().__init__(num_classes, num_parts, width)
        require_count("k", k)
        self.k = k
        narrow, middle, small, hidden, wide = scale_widths(width, 64, 128, 256, 512, 1024)
        self.look = DeepEdgeConv(3, narrow, middle)
        self.align = TNet(3, [wide], [hidden, small], inputs=middle, slope=SLOPE, bias=False)
        self.edges = nn.ModuleList(
            [DeepEdgeConv(3, narrow, narrow), DeepEdgeConv(narrow, narrow, narrow), EdgeConv(narrow, narrow)]
        )
        self.embed, self.kind = Dense(3 * narrow, wide, SLOPE), Dense(num_classes, narrow, SLOPE)
        self.join = BroadcastDense(4 * narrow + wide, small, SLOPE)
        self.head = self.build_head(SLOPE, 0.5, bias=False)

    def encode(self, points: Tensor, category: Tensor) -> tuple[Tensor, Tensor]:
        matrix = self.align(self.look(points, knn(points, self.k)))
        with full_precision(points):
            features, levels = points @ matrix, []
        for layer in self.edges:
            levels.append(features := layer(features, knn(features, self.k)))
        features = torch.cat(levels, 2)
        return features, torch.cat([self.embed.pooled(features), self.kind(category)], 1)
