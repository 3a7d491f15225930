"""SageMix (Lee et al., NeurIPS 2022)."""

from dataclasses import dataclass

import torch
from torch import Generator, Tensor

from ..checks import require_number
from ..geometry import draws
from ..geometry.aggregate import gather
from ..geometry.matching import match
from ..models.loss import smoothed_cross_entropy
from ..models.modes import frozen
from .context import Batch
from .mixing import Mixer

FLOOR = 1e-16


@dataclass(kw_only=True)
class SageMix(Mixer):
    """Keep each cloud around one of its salient points, and slide between matched points elsewhere.

    Saliency is the size of the loss's gradient at a point. Called as a function, with no model to ask,
    it takes all points to be equally salient. The authors use `bandwidth=2` for PointNet.
    """

    theta: float = 0.2
    bandwidth: float = 0.3

    def __post_init__(self) -> None:
        require_number("theta", self.theta, above=True)
        require_number("bandwidth", self.bandwidth, above=True)

    def saliency(self, batch: Batch) -> Tensor:
        """(B, N), from the run's model in evaluation mode."""
        points = batch.points.detach().requires_grad_()
        with frozen(self.context.model), torch.enable_grad():
            loss = smoothed_cross_entropy(self.context.logits(batch.with_points(points)), batch.targets, 0)
            # Undoing the mean keeps small gradients within the range of half precision.
            (gradient,) = torch.autograd.grad(loss * len(points), points)
        return gradient.norm(dim=2).nan_to_num(0, 0)

    def blend_batch(self, batch: Batch, partners: Tensor) -> tuple[Tensor, Tensor]:
        saliency = self.saliency(batch)
        return self.blend(batch.points, batch.points[partners], None, (saliency, saliency[partners]))

    def blend(
        self,
        first: Tensor,
        second: Tensor,
        generator: Generator | None,
        saliencies: tuple[Tensor, Tensor] | None = None,
    ) -> tuple[Tensor, Tensor]:
        own, other = saliencies or (torch.ones_like(first[..., 0]),) * 2
        matches = match(first, second)
        second, other = gather(second, matches), other.gather(1, matches)
        query = _pick(first, own, generator)
        other_query = _pick(second, (other + FLOOR) * (second - query).norm(dim=2), generator)
        prior = draws.beta(len(first), self.theta, first, generator)[:, None]
        u, v = (
            prior * self._kernel(first - query) + FLOOR,
            (1 - prior) * self._kernel(second - other_query) + FLOOR,
        )
        weights = v / (u + v)
        return first.lerp(second, weights[..., None]), weights.mean(1)

    def _kernel(self, offsets: Tensor) -> Tensor:
        return torch.exp(offsets.square().sum(2) / (-2 * self.bandwidth**2))


def _pick(batch: Tensor, weights: Tensor, generator: Generator | None) -> Tensor:
    """One point (B, 1, 3) of each cloud, in proportion to its weight; any, if all weights are zero."""
    waits = -draws.uniform(tuple(weights.shape), 0, 1, batch, generator).log()
    return gather(batch, ((weights + FLOOR**2) / waits).argmax(1, keepdim=True))
