"""An augmenter network with its optimiser."""

from typing import Any

import torch
from torch import Tensor, nn

from .context import Context


class Learner:
    def __init__(self, network: nn.Module, context: Context, **adam: Any) -> None:
        self.network, self.ranks = network.to(next(context.model.parameters())), context.ranks
        self.optimizer = torch.optim.Adam(self.network.parameters(), **adam, fused=True)

    def step(self, loss: Tensor) -> None:
        self.optimizer.zero_grad()
        loss.backward()
        gradients = [each.grad for each in self.network.parameters() if each.grad is not None]
        # One overflow in a classifier would otherwise stay in Adam's moments for good.
        for gradient in gradients:
            gradient.nan_to_num_(0, 0, 0).clamp_(-1e6, 1e6)
        self.ranks.average(gradients)
        self.optimizer.step()

    def state_dict(self) -> dict[str, Any]:
        return {"augmenter": self.network.state_dict(), "optimizer": self.optimizer.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["augmenter"])
        self.optimizer.load_state_dict(state["optimizer"])
