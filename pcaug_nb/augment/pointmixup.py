"""PointMixup (Chen et al., ECCV 2020), in its input form."""

from dataclasses import dataclass

import torch
from torch import Generator, Tensor

from ..checks import require_number
from ..geometry import draws
from ..geometry.aggregate import gather
from ..geometry.matching import match
from .mixing import Mixer


@dataclass
class PointMixup(Mixer):
    """Move each point towards its match in the other cloud, by the smaller of b and 1 − b, b ~ Beta(α, α)."""

    alpha: float = 1.0

    def __post_init__(self) -> None:
        require_number("alpha", self.alpha, above=True)

    def blend(self, first: Tensor, second: Tensor, generator: Generator | None) -> tuple[Tensor, Tensor]:
        draw = draws.beta(len(first), self.alpha, first, generator)
        share = torch.minimum(draw, 1 - draw)
        return first.lerp(gather(second, match(first, second)), share[:, None, None]), share
