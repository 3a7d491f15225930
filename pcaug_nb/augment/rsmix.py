"""RSMix (Lee et al., CVPR 2021), in its ball form."""

from dataclasses import dataclass

import torch
from torch import Generator, Tensor

from ..checks import require_number
from ..geometry import draws
from ..geometry.aggregate import gather
from ..geometry.ordering import smallest_first
from ..geometry.sampling import distances_to_random_point
from .mixing import Mixer


@dataclass(kw_only=True)
class RSMix(Mixer):
    """Cut a ball of radius Beta(β, β) out of a cloud, and shift a ball of the other cloud into the hole.

    At most the share `most` of the points is cut: the first ones in the ball, as in the authors' code.
    """

    beta: float = 1.0
    most: float = 0.5
    probability: float = 0.5

    def __post_init__(self) -> None:
        require_number("beta", self.beta, above=True)
        require_number("most", self.most, 0, 1, above=True)
        require_number("probability", self.probability, 0, 1)

    def blend(self, first: Tensor, second: Tensor, generator: Generator | None) -> tuple[Tensor, Tensor]:
        radius = draws.beta(len(first), self.beta, first, generator)[:, None]
        (centre, cut), (other_centre, donors) = (
            self._ball(each, radius, generator) for each in (first, second)
        )
        # The donors in random order, ahead of all other points; they repeat if the hole needs more.
        keys = draws.integers(tuple(donors.shape), 1 << 16, first, generator)
        order = smallest_first(keys.masked_fill_(~donors, 1 << 16))
        chosen = order.gather(1, (cut.cumsum(1) - 1) % donors.sum(1, keepdim=True))
        patch = gather(second, chosen) + (centre - other_centre)
        return torch.where(cut[..., None], patch, first), cut.to(first).mean(1)

    def _ball(self, batch: Tensor, radius: Tensor, generator: Generator | None) -> tuple[Tensor, Tensor]:
        centre, distances = distances_to_random_point(batch, generator)
        inside = distances <= radius
        return centre, inside & (inside.cumsum(1) <= max(1, int(self.most * batch.shape[1])))
