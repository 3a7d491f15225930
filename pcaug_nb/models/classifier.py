"""What the backbones have in common."""

from torch import Tensor, nn

from ..checks import require_count, require_number
from .layers import Dense, scale_widths


class Backbone(nn.Module):
    """A built-in model, which its class and its arguments fix."""

    def __init__(self, num_classes: int, width: float) -> None:
        super().__init__()
        require_count("num_classes", num_classes)
        require_number("width", width, above=True)
        self.num_classes, self.width = num_classes, width

    def check(self, points: Tensor) -> None:
        if points.ndim != 3 or points.shape[2] != 3 or points.numel() == 0:
            raise ValueError(f"the model takes clouds of shape (B, N, 3), got {tuple(points.shape)}")


class Classifier(Backbone):
    """`head(features(points))`. Subclasses define `encode` and `head`."""

    head: nn.Module

    def encode(self, points: Tensor) -> Tensor:
        raise NotImplementedError

    def features(self, points: Tensor) -> Tensor:
        """The pooled features (B, F) that the head classifies."""
        self.check(points)
        return self.encode(points)

    def forward(self, points: Tensor) -> Tensor:
        return self.head(self.features(points))


def build_head(
    inputs: int,
    width: float,
    num_classes: int,
    slope: float = 0.0,
    dropout: float = 0.5,
    biases: tuple[bool, bool] = (True, True),
) -> nn.Sequential:
    """The head that nearly every paper uses: 512 and 256 wide, each with dropout."""
    hidden, last = scale_widths(width, 512, 256)
    return nn.Sequential(
        Dense(inputs, hidden, slope, biases[0]),
        nn.Dropout(dropout),
        Dense(hidden, last, slope, biases[1]),
        nn.Dropout(dropout),
        nn.Linear(last, num_classes),
    )
