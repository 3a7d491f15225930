"""PointCutMix (Zhang et al., Neurocomputing 2022)."""

from dataclasses import KW_ONLY, dataclass

import torch
from torch import Generator, Tensor

from ..checks import require_choice, require_number
from ..geometry import draws
from ..geometry.aggregate import gather
from ..geometry.matching import match
from ..geometry.ordering import ranks_of
from ..geometry.sampling import distances_to_random_point
from .mixing import Mixer


@dataclass
class PointCutMix(Mixer):
    """Replace a share Beta(β, β) of the points by their matches in the other cloud.

    Variant "K" replaces the neighbours of a random point, and "R" points anywhere.
    """

    variant: str = "K"
    _: KW_ONLY
    beta: float = 1.0
    probability: float = 0.5

    def __post_init__(self) -> None:
        require_choice("variant", self.variant, "KR")
        require_number("beta", self.beta, above=True)
        require_number("probability", self.probability, 0, 1)

    def blend(self, first: Tensor, second: Tensor, generator: Generator | None) -> tuple[Tensor, Tensor]:
        clouds, total, _ = first.shape
        count = (total * draws.beta(clouds, self.beta, first, generator)).floor().clamp_min(1)
        if self.variant == "K":
            keys = distances_to_random_point(first, generator)[1]
        else:
            keys = draws.uniform((clouds, total), 0, 1, first, generator)
        replaced = ranks_of(keys) < count[:, None]
        return torch.where(replaced[..., None], gather(second, match(first, second)), first), count / total
