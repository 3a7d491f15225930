"""DA²'s learned augmenter: it looks at a cloud and decides how to deform it."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..deform.blend import AnchorBlend
from ..geometry.aggregate import gather, group_max, interpolate, neighbour_max
from ..geometry.frames import Frame
from ..geometry.neighbours import ball_query, knn
from ..geometry.precision import widen
from ..geometry.sampling import spread_points
from ..models.layers import Dense, scale_widths
from .pool import Proposal

ANCHORS, NEIGHBOURS, HEADS = 3, 24, 4
RADII = (0.1, 0.2, 0.4, 0.8)
LARGEST_ANGLE, LARGEST_SHIFT, LARGEST_OFFSET = math.radians(10), 0.4, 0.05
MASK_TEMPERATURE = 0.1


class AnchorAugmenter(nn.Module):
    """Predicts a rotation, scale and shift for three anchors, and an offset and a mask for each point.

    `width=1` is the published size. Untrained, it drops about `initial_drop` of the points.
    """

    def __init__(self, width: float, initial_drop: float) -> None:
        super().__init__()
        widths = scale_widths(width, 64, 128, 256, 512, 1024)
        narrow, wide = widths[0], widths[-1]
        self.stem = Dense(3, narrow)
        self.down = nn.ModuleList(Dense(fine, coarse) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(Dense(fine + coarse, fine) for fine, coarse in pairwise(widths))
        self.place = nn.Linear(3, wide)
        self.attention = nn.MultiheadAttention(wide, HEADS, batch_first=True)
        self.per_anchor = Dense(wide, 9, slope=1)
        self.per_point = Dense(narrow, 4, slope=1)
        self.per_cloud = nn.Linear(wide, narrow)
        self.drop_bias = math.log(initial_drop / (1 - initial_drop))

    def forward(self, points: Tensor) -> Proposal:
        warp, levels = self._read(points)
        frame, blended = warp.frame, warp.move(points)
        deformed = Frame.of(blended).to_local(blended)

        offsets, drop = self._point_numbers(levels).split([3, 1], 2)
        choices = torch.cat([torch.zeros_like(drop), drop + self.drop_bias], 2)
        keep = functional.gumbel_softmax(choices, tau=MASK_TEMPERATURE, hard=True)[..., :1]
        view = (deformed + LARGEST_OFFSET * offsets.tanh()) * keep
        return Proposal(frame.to_world(deformed), frame.to_world(view))

    def sample(self, points: Tensor) -> AnchorBlend:
        """One draw of the deformation that accumulates, before its renormalisation."""
        return self._read(points)[0]

    def _read(self, points: Tensor) -> tuple[AnchorBlend, list[tuple[Tensor, Tensor]]]:
        frame = Frame.of(points)
        local = frame.to_local(points)
        # One farthest point order serves the anchors and every level.
        ordered = spread_points(local, max(ANCHORS, local.shape[1] // 2))
        anchors = gather(local, ordered[:, :ANCHORS])
        levels = self._encode(local, ordered)
        angles, scales, shifts = self._anchor_numbers(anchors, *levels[-1]).chunk(3, 2)
        numbers = LARGEST_ANGLE * angles.tanh(), 1 + 2 * scales.sigmoid(), LARGEST_SHIFT * shifts.tanh()
        return AnchorBlend.switched(anchors, *numbers, frame), levels

    def _encode(self, local: Tensor, ordered: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Positions and features at each level; every level has half the points of the one before."""
        levels = [(local, self.stem(local))]
        for layer, radius in zip(self.down, RADII, strict=True):
            positions, features = levels[-1]
            count = max(1, positions.shape[1] // 2)
            centres = gather(local, ordered[:, :count]) if len(levels) == 1 else positions[:, :count]
            groups = ball_query(positions, radius, min(NEIGHBOURS, positions.shape[1]), centres)
            levels.append((centres, neighbour_max(layer(features), groups)))
        return levels

    def _anchor_numbers(self, anchors: Tensor, positions: Tensor, features: Tensor) -> Tensor:
        tokens = neighbour_max(features, knn(positions, NEIGHBOURS, anchors)) + self.place(anchors)
        tokens = tokens + self.attention(tokens, tokens, tokens, need_weights=False)[0]
        return widen(self.per_anchor(tokens))

    def _point_numbers(self, levels: list[tuple[Tensor, Tensor]]) -> Tensor:
        coarse, features = levels[-1]
        summary = self.per_cloud(group_max(features))[:, None]
        for layer, (fine, skip) in zip(reversed(self.up), reversed(levels[:-1]), strict=True):
            coarse, features = fine, layer(torch.cat([skip, interpolate(coarse, features, fine)], 2))
        return widen(self.per_point(features + summary))
