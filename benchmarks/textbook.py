"""The backbones as their papers write them: the tests' oracle and the benchmarks' yardstick.

Parameters and buffers come in the same order as in `pcaug_nb.models`.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn


def _shared(
    inputs: int, outputs: int, slope: float, dimensions: int = 1, bias: bool = False
) -> nn.Sequential:
    conv, norm = (nn.Conv1d, nn.BatchNorm1d) if dimensions == 1 else (nn.Conv2d, nn.BatchNorm2d)
    activation = nn.Identity() if slope == 1 else nn.LeakyReLU(slope, inplace=True)
    return nn.Sequential(conv(inputs, outputs, 1, bias=bias), norm(outputs), activation)


def _hidden(inputs: int, outputs: int, slope: float, bias: bool = False) -> nn.Sequential:
    linear = nn.Linear(inputs, outputs, bias=bias)
    return nn.Sequential(linear, nn.BatchNorm1d(outputs), nn.LeakyReLU(slope), nn.Dropout(0.5))


class PointNet(nn.Module):
    def __init__(self, num_classes: int = 40) -> None:
        super().__init__()
        widths = [3, 64, 64, 64, 128, 1024]
        self.shared = nn.Sequential(*(_shared(widths[i], widths[i + 1], 0) for i in range(5)))
        self.head = nn.Sequential(_hidden(1024, 512, 0), nn.Linear(512, num_classes))

    def forward(self, points: Tensor) -> Tensor:
        return self.head(self.shared(points.mT).max(2).values)


class DGCNN(nn.Module):
    def __init__(self, num_classes: int = 40, width: float = 1, k: int = 20) -> None:
        super().__init__()
        self.k = k
        *widths, wide = (int(width * channels) for channels in (64, 64, 128, 256, 1024))
        self.edges = nn.ModuleList(
            _shared(2 * inputs, outputs, 0.2, 2) for inputs, outputs in pairwise([3, *widths])
        )
        self.embed = _shared(sum(widths), wide, 0.2)
        self.head = _head(2 * wide, num_classes, 0.2, (False, True), width)

    def forward(self, points: Tensor) -> Tensor:
        levels = [points.mT]
        for layer in self.edges:
            levels.append(layer(self.edge_features(levels[-1].mT)).max(3).values)
        embedded = self.embed(torch.cat(levels[1:], 1))
        return self.head(torch.cat([embedded.max(2).values, embedded.mean(2)], 1))

    def edge_features(self, x: Tensor) -> Tensor:
        """[xⱼ − xᵢ, xᵢ] as (B, 2C, N, k), from x (B, N, C)."""
        with torch.no_grad():
            index = (x.square().sum(2)[:, None] - 2 * x @ x.mT).topk(self.k, largest=False).indices
        others = _pick(x, index)
        centres = x[:, :, None].expand_as(others)
        return torch.cat([others - centres, centres], 3).permute(0, 3, 1, 2)


def _pick(features: Tensor, index: Tensor) -> Tensor:
    return features[torch.arange(len(index), device=index.device).view(-1, *[1] * (index.ndim - 1)), index]


@torch.no_grad()
def _farthest(points: Tensor, shrink: int = 2) -> Tensor:
    chosen = [points.new_zeros(len(points), dtype=torch.long)]
    nearest = points.new_full(points.shape[:2], torch.inf)
    for _ in range(points.shape[1] // shrink - 1):
        nearest = nearest.minimum((points - _pick(points, chosen[-1])[:, None]).square().sum(2))
        chosen.append(nearest.argmax(1))
    return torch.stack(chosen, 1)


@torch.no_grad()
def _nearest(points: Tensor, centres: Tensor, k: int) -> Tensor:
    return torch.cdist(centres, points).topk(min(k, points.shape[1]), largest=False).indices


def _ball_features(
    points: Tensor, features: Tensor, centres: Tensor, radius: float, k: int, unit: float = 1
) -> Tensor:
    """[(pⱼ − centre) / unit, fⱼ] as (B, 3 + C, M, k)."""
    count = points.shape[1]
    with torch.no_grad():
        index = torch.where(
            torch.cdist(centres, points) <= radius, torch.arange(count, device=points.device), count
        )
        index = index.sort(2).values[..., :k]
        index = torch.where(index < count, index, index[..., :1])
    offsets = (_pick(points, index) - centres[:, :, None]) / unit
    return torch.cat([offsets, _pick(features, index)], 3).permute(0, 3, 1, 2)


def _mlp(*widths: int, dimensions: int = 2, bias: bool = False, last_slope: float = 0) -> nn.Sequential:
    slopes = [0] * (len(widths) - 2) + [last_slope]
    return nn.Sequential(
        *(_shared(*widths[i : i + 2], slope, dimensions, bias) for i, slope in enumerate(slopes))
    )


def _head(
    inputs: int, num_classes: int, slope: float, biases: tuple[bool, bool], width: float = 1
) -> nn.Sequential:
    first, second = int(512 * width), int(256 * width)
    hidden = [_hidden(inputs, first, slope, biases[0]), _hidden(first, second, slope, biases[1])]
    return nn.Sequential(*hidden, nn.Linear(second, num_classes))


class PointNet2(nn.Module):
    def __init__(self, num_classes: int = 40) -> None:
        super().__init__()
        self.levels = nn.ModuleList([_mlp(3, 64, 64, 128, bias=True), _mlp(131, 128, 128, 256, bias=True)])
        self.whole = _mlp(259, 256, 512, 1024, dimensions=1, bias=True)
        self.head = _head(1024, num_classes, 0, (True, True))

    def forward(self, points: Tensor) -> Tensor:
        features = points[..., :0]
        for mlp, shrink, radius, k in zip(self.levels, (2, 4), (0.2, 0.4), (32, 64), strict=True):
            centres = _pick(points, _farthest(points, shrink))
            points, features = (
                centres,
                mlp(_ball_features(points, features, centres, radius, k)).max(3).values.mT,
            )
        return self.head(self.whole(torch.cat([points, features], 2).mT).max(2).values)


class PointNeXt(nn.Module):
    def __init__(self, num_classes: int = 40) -> None:
        super().__init__()
        self.stem = nn.Linear(3, 32)
        self.stages = nn.ModuleList(
            nn.ModuleList([_mlp(3 + c, c, 2 * c, last_slope=1), nn.Linear(c, 2 * c)])
            for c in (32, 64, 128, 256)
        )
        self.whole = _mlp(515, 512, 512, dimensions=1)
        self.head = _head(512, num_classes, 0, (False, False))

    def forward(self, points: Tensor) -> Tensor:
        features = self.stem(points)
        for (mlp, shortcut), radius in zip(self.stages, (0.15, 0.225, 0.3375, 0.50625), strict=True):
            chosen = _farthest(points)
            centres = _pick(points, chosen)
            pooled = mlp(_ball_features(points, features, centres, radius, 32, radius)).max(3).values.mT
            points, features = centres, (pooled + shortcut(_pick(features, chosen))).relu()
        return self.head(self.whole(torch.cat([points, features], 2).mT).max(2).values)


class _PointMLPStage(nn.Module):
    def __init__(self, c: int) -> None:
        super().__init__()
        self.alpha, self.beta = nn.Parameter(torch.ones(c)), nn.Parameter(torch.zeros(c))
        self.first = _mlp(2 * c, 2 * c)
        self.blocks = nn.ModuleList(_mlp(2 * c, 2 * c, 2 * c, last_slope=1) for _ in range(4))

    def forward(self, points: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        chosen = _farthest(points)
        centres, own = _pick(points, chosen), _pick(features, chosen)[:, :, None]
        steps = _pick(features, _nearest(points, centres, 24)) - own
        steps = self.alpha * steps / (steps.flatten(1).std(1).view(-1, 1, 1, 1) + 1e-5) + self.beta
        x = self.first(torch.cat([steps, own.expand_as(steps)], 3).permute(0, 3, 1, 2))
        for number, block in enumerate(self.blocks):
            x = x.max(3, keepdim=True).values if number == 2 else x
            x = (x + block(x)).relu()
        return centres, x[..., 0].mT


class PointMLP(nn.Module):
    def __init__(self, num_classes: int = 40) -> None:
        super().__init__()
        self.stem = _shared(3, 64, 0)
        self.stages = nn.ModuleList(map(_PointMLPStage, (64, 128, 256, 512)))
        self.head = _head(1024, num_classes, 0, (True, True))

    def forward(self, points: Tensor) -> Tensor:
        features = self.stem(points.mT).mT
        for stage in self.stages:
            points, features = stage(points, features)
        return self.head(features.max(1).values)


class PCT(nn.Module):
    def __init__(self, num_classes: int = 40) -> None:
        super().__init__()
        self.stem = _mlp(3, 64, 64, dimensions=1)
        self.stages = nn.ModuleList([_mlp(128, 128, 128), _mlp(256, 256, 256)])
        self.embed = _mlp(256, 256, 256, dimensions=1)
        self.attention = nn.ModuleList(
            nn.ModuleList(
                [nn.Conv1d(256, 64, 1, bias=False), nn.Conv1d(256, 256, 1), _shared(256, 256, 0, bias=True)]
            )
            for _ in range(4)
        )
        self.fuse = _shared(1280, 1024, 0.2)
        self.head = _head(1024, num_classes, 0.2, (False, True))

    def forward(self, points: Tensor) -> Tensor:
        local = self.stem(points.mT)
        for mlp in self.stages:
            chosen = _farthest(points)
            centres, own = _pick(points, chosen), _pick(local.mT, chosen)[:, :, None]
            steps = _pick(local.mT, _nearest(points, centres, 32)) - own
            points, local = (
                centres,
                mlp(torch.cat([steps, own.expand_as(steps)], 3).permute(0, 3, 1, 2)).max(3).values,
            )
        levels = [self.embed(local)]
        for keys, values, offset in self.attention:
            x = levels[-1]
            weights = (keys(x).mT @ keys(x)).softmax(2)
            levels.append(x + offset(x - values(x) @ (weights / (1e-9 + weights.sum(1, keepdim=True)))))
        return self.head(self.fuse(torch.cat([*levels[1:], local], 1)).max(2).values)
