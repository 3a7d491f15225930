"""DGCNN (Wang et al., ACM TOG 2019)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from ..checks import require_count
from ..geometry.neighbours import knn
from ..geometry.precision import full_precision
from .classifier import Classifier, build_head
from .layers import EdgeConv, scale_widths
from .pooling import MaxMeanDense

SLOPE = 0.2


class DGCNN(Classifier):
    """Four EdgeConv layers, each on the `k` nearest neighbours in its own input features."""

    def __init__(self, num_classes: int = 40, width: float = 1.0, k: int = 20) -> None:
        super().__init__(num_classes, width)
        require_count("k", k)
        self.k = k
        *widths, wide = scale_widths(width, 64, 64, 128, 256, 1024)
        self.edges = nn.ModuleList(EdgeConv(*pair, SLOPE) for pair in pairwise([3, *widths]))
        self.embed = MaxMeanDense(sum(widths), wide, SLOPE)
        self.head = build_head(2 * wide, width, num_classes, SLOPE, biases=(False, True))

    def encode(self, points: Tensor) -> Tensor:
        first, *others = self.edges
        # Neighbours' coordinates nearly cancel, which half precision cannot represent.
        with full_precision(points):
            levels = [first(points, knn(points, self.k))]
        for layer in others:
            levels.append(layer(levels[-1], knn(levels[-1], self.k)))
        return self.embed(torch.cat([level.to(levels[-1].dtype) for level in levels], 2))
