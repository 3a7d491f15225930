"""PointAugment (Li et al., CVPR 2020): an augmenter network trained against the classifier."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..checks import require_number
from ..geometry.precision import widen
from ..models.adapters import ChannelsFirst
from ..models.layers import MLP, BroadcastDense, scale_widths
from ..models.loss import cloud_losses, exponential_gap, true_class_score
from ..models.modes import frozen
from .context import Batch, Context
from .learner import Learner
from .method import Method

NOISE, HARDER, FEATURE_WEIGHT = 0.02, 1.2, 10.0


class Augmenter(nn.Module):
    """Predicts a rotation for the cloud and a displacement for each point. Each is used half the time."""

    def __init__(self, width: float) -> None:
        super().__init__()
        narrow, middle, small, hidden, wide = scale_widths(width, 64, 128, 256, 512, 1024)
        self.stem, self.encoder = MLP(3, narrow, narrow, bias=True), MLP(narrow, middle, wide, bias=True)
        self.turn = nn.Sequential(MLP(2 * wide, hidden, small, bias=True), nn.Linear(small, 4))
        self.join = BroadcastDense(narrow + 2 * wide, wide, bias=True)
        self.displace = nn.Sequential(MLP(wide, hidden, narrow, bias=True), nn.Linear(narrow, 3))

    def forward(self, points: Tensor) -> Tensor:
        features = self.stem(points)
        summary = self.encoder.pooled(features)
        summary = torch.cat([summary, NOISE * torch.randn_like(summary)], 1)
        turns, displaces = (torch.rand(2, device=points.device) < 0.5).to(points)
        real, *imaginary = (turns * self.turn(summary)).unbind(1)
        quaternion = functional.normalize(torch.stack([real + 1, *imaginary], 1), dim=1)[:, None]
        axis = quaternion[..., 1:].expand_as(points)
        twist = 2 * torch.linalg.cross(axis, points)
        turned = points + quaternion[..., :1] * twist + torch.linalg.cross(axis, twist)
        return turned + displaces * self.displace(self.join(features, summary))


@dataclass(kw_only=True)
class PointAugment(Method):
    """Trains on each cloud and its augmented copy, and pulls their pooled features together.

    Those are the input of `model.head`, for a model with `features` and `head`; otherwise its logits.
    `width=1` is the published augmenter, of 4 M parameters.
    """

    width: float = 0.125
    learning_rate: float = 1e-3

    def __post_init__(self) -> None:
        require_number("width", self.width, above=True)
        require_number("learning_rate", self.learning_rate)

    @property
    def doubles_batch(self) -> bool:
        return True

    def start(self, context: Context) -> None:
        super().start(context)
        self.network = Augmenter(self.width)
        self.learner = Learner(self.network, context, lr=self.learning_rate, weight_decay=1e-4)

    def prepare(self, batch: Batch) -> Batch:
        clean = super().prepare(batch)
        augmented = clean.with_points(self.network(clean.points))
        with frozen(self.context.model):
            with torch.no_grad():
                before = self.context.logits(clean)
            after = self.context.logits(augmented)
        easy, hard = (cloud_losses(each, batch.targets, self.context.smoothing) for each in (before, after))
        ratio = HARDER * true_class_score(before, batch.targets).exp()
        self.learner.step((hard + exponential_gap(hard - ratio * easy)).mean())
        return clean.joined(augmented.with_points(augmented.points.detach()))

    def loss(self, model: nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
        pooled: list[Tensor] = []
        inner = self.context.model
        inner = inner.model if isinstance(inner, ChannelsFirst) else inner
        head = getattr(inner, "head", None)
        with ExitStack() as stack:
            if isinstance(head, nn.Module) and hasattr(inner, "features"):
                stack.enter_context(
                    head.register_forward_pre_hook(lambda _, inputs: pooled.append(inputs[0]))
                )
            loss, logits = super().loss(model, batch)
        clean, augmented = widen((pooled or [logits])[0]).chunk(2)
        # `loss` is a mean over both copies, so half of the paper's sum of their means.
        return loss + FEATURE_WEIGHT / 2 * functional.mse_loss(clean, augmented), logits

    def after_epoch(self) -> None:
        self.context.ranks.average(self.network.buffers())

    def state_dict(self) -> dict[str, Any]:
        return self.learner.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.learner.load_state_dict(state)
