"""PointNet (Qi et al., CVPR 2017)."""

from typing import Any

import torch
from torch import Tensor, nn

from ..geometry.precision import full_precision, widen
from .classifier import Classifier, build_head
from .layers import MLP, Dense, scale_widths

ORTHOGONALITY_WEIGHT = 1e-3


class TNet(nn.Module):
    """Predicts a square matrix for each cloud, starting at the identity."""

    def __init__(
        self,
        size: int,
        encoder: list[int],
        decoder: list[int],
        *,
        inputs: int | None = None,
        slope: float = 0.0,
        bias: bool = True,
        penalised: bool = False,
    ) -> None:
        super().__init__()
        self.size, self.penalised = size, penalised
        self.encoder = MLP(inputs or size, *encoder, slope=slope, bias=bias)
        self.decoder = MLP(encoder[-1], *decoder, slope=slope, bias=bias)
        self.matrix = nn.Linear(decoder[-1], size * size)
        nn.init.zeros_(self.matrix.weight)
        nn.init.eye_(self.matrix.bias.view(size, size))
        self._latest: Tensor | None = None

    def forward(self, features: Tensor) -> Tensor:
        summary = self.decoder(self.encoder.pooled(features))
        # Half precision would round small departures from the identity away.
        with full_precision(summary):
            matrix = self.matrix(summary.to(self.matrix.weight.dtype)).view(-1, self.size, self.size)
        self._latest = matrix if self.penalised and self.training else None
        return matrix

    def take_penalty(self) -> Tensor | float:
        """0.001 · ½‖AAᵀ − I‖², summed over the last training batch's matrices A."""
        if self._latest is None:
            return 0.0
        matrix, self._latest = widen(self._latest), None
        with full_precision(matrix):
            error = matrix @ matrix.mT - torch.eye(self.size, device=matrix.device)
        return ORTHOGONALITY_WEIGHT * error.square().sum() / 2

    def __getstate__(self) -> dict[str, Any]:
        # A tensor inside a graph cannot be copied.
        return {**super().__getstate__(), "_latest": None}


class PointNet(Classifier):
    """A shared MLP and a max over points.

    The default is the plain network of the augmentation papers. `tnet=True` gives the original, which
    learns to align its input and its features; `fit` adds its `take_penalty()` to the loss.
    """

    def __init__(self, num_classes: int = 40, width: float = 1.0, tnet: bool = False) -> None:
        super().__init__(num_classes, width)
        self.tnet = tnet
        narrow, middle, wide, hidden, _ = widths = scale_widths(width, 64, 128, 1024, 512, 256)
        self.align_points = TNet(3, widths[:3], widths[3:]) if tnet else None
        self.stem = MLP(3, narrow, narrow, bias=tnet)
        self.align_features = TNet(narrow, widths[:3], widths[3:], penalised=True) if tnet else None
        self.encoder = MLP(narrow, narrow, middle, wide, bias=tnet)
        if tnet:
            self.head = build_head(wide, width, num_classes, dropout=0.3)
        else:
            self.head = nn.Sequential(Dense(wide, hidden), nn.Dropout(0.5), nn.Linear(hidden, num_classes))

    def encode(self, points: Tensor) -> Tensor:
        if self.align_points is not None:
            points = points @ self.align_points(points)
        features = self.stem(points)
        if self.align_features is not None:
            features = features @ self.align_features(features)
        return self.encoder.pooled(features)

    def take_penalty(self) -> Tensor | float:
        return 0.0 if self.align_features is None else self.align_features.take_penalty()
