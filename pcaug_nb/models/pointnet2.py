"""PointNet++ (Qi et al., NeurIPS 2017)."""

import torch
from torch import Tensor, nn

from ..geometry.aggregate import gather
from .classifier import Classifier, build_head
from .grouping import Densify, Pyramid, SetAbstraction
from .layers import MLP, scale_widths

# For each level, its balls: radius, points and widths.
SINGLE_SCALE = [[(0.2, 32, (64, 64, 128))], [(0.4, 64, (128, 128, 256))]]
MULTI_SCALE = [
    [(0.1, 16, (32, 32, 64)), (0.2, 32, (64, 64, 128)), (0.4, 128, (64, 96, 128))],
    [(0.2, 32, (64, 64, 128)), (0.4, 64, (128, 128, 256)), (0.8, 128, (128, 128, 256))],
]


class PointNet2(Classifier):
    """PointNets on balls around 512 and then 128 centres; `msg=True` uses three radii at each level.

    Clouds of under 1,024 points get a half and an eighth of their points as centres.
    """

    def __init__(self, num_classes: int = 40, width: float = 1.0, msg: bool = False) -> None:
        super().__init__(num_classes, width)
        self.msg, self.densify = msg, Densify()
        levels, inputs = [], 0
        for balls in MULTI_SCALE if msg else SINGLE_SCALE:
            sized = [(radius, k, scale_widths(width, *widths)) for radius, k, widths in balls]
            levels.append(
                [SetAbstraction(radius, k, inputs, widths, bias=True) for radius, k, widths in sized]
            )
            inputs = sum(widths[-1] for *_, widths in sized)
        self.fine, self.coarse = map(nn.ModuleList, levels)
        widths = scale_widths(width, 256, 512, 1024)
        self.whole = MLP(3 + inputs, *widths, bias=True)
        self.head = build_head(widths[-1], width, num_classes, dropout=0.6 if msg else 0.5)

    def encode(self, points: Tensor) -> Tensor:
        points = self.densify(points)
        pyramid, features = Pyramid(points, 512), None
        for level, balls in enumerate((self.fine, self.coarse)):
            centres = gather(points, pyramid.centres(level, shrink=4))
            points, features = centres, torch.cat([ball(points, features, centres) for ball in balls], 2)
        assert features is not None
        return self.whole.pooled(torch.cat([points.to(features.dtype), features], 2))
