"""PointNeXt-S (Qian et al., NeurIPS 2022)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from ..geometry.aggregate import gather
from .classifier import Classifier, build_head
from .grouping import Densify, Pyramid, SetAbstraction
from .layers import MLP, scale_widths

FIRST_RADIUS, RADIUS_GROWTH, NEIGHBOURS = 0.15, 1.5, 32


class Stage(nn.Module):
    """Set abstraction with offsets measured in radii, and a shortcut from each centre's own features."""

    def __init__(self, inputs: int, outputs: int, radius: float) -> None:
        super().__init__()
        self.ball = SetAbstraction(radius, NEIGHBOURS, inputs, [outputs // 2, outputs], unit=radius)
        self.ball.rest[0].slope = 1  # type: ignore[assignment]
        self.shortcut = nn.Linear(inputs, outputs)

    def forward(self, points: Tensor, features: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
        centres = gather(points, chosen)
        return centres, (
            self.ball(points, features, centres) + self.shortcut(gather(features, chosen))
        ).relu_()


class PointNeXt(Classifier):
    """Four stages that each keep half of the points. `height=True` adds y − min y as an input."""

    def __init__(self, num_classes: int = 40, width: float = 1.0, height: bool = False) -> None:
        super().__init__(num_classes, width)
        self.height, self.densify = height, Densify()
        widths = scale_widths(width, 32, 64, 128, 256, 512)
        self.stem = nn.Linear(3 + height, widths[0])
        self.stages = nn.ModuleList(
            Stage(*pair, FIRST_RADIUS * RADIUS_GROWTH**level) for level, pair in enumerate(pairwise(widths))
        )
        self.whole = MLP(3 + widths[-1], widths[-1], widths[-1])
        self.head = build_head(widths[-1], width, num_classes, biases=(False, False))

    def encode(self, points: Tensor) -> Tensor:
        points = self.densify(points)
        up = points[..., 1:2]
        features = self.stem(torch.cat([points, up - up.amin(1, keepdim=True)], 2) if self.height else points)
        pyramid = Pyramid(points)
        for level, stage in enumerate(self.stages):
            points, features = stage(points, features, pyramid.centres(level))
        return self.whole.pooled(torch.cat([points.to(features.dtype), features], 2))
