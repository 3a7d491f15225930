"""Fitting other people's models to the loop."""

from torch import Tensor, nn


class ChannelsFirst(nn.Module):
    """A model that takes (B, 3, N), and for segmentation gives (B, parts, N)."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, points: Tensor, *category: Tensor) -> Tensor:
        logits = self.model(points.mT.contiguous(), *category)
        return logits.mT if category else logits
