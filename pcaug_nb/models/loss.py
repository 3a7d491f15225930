"""The papers' loss, and how well each cloud is known. Logits are (B, classes), or (B, N, parts) for points.

A point whose label is negative belongs to no part, and counts nowhere.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..geometry.precision import widen

LARGEST_EXPONENT = 5.0


def smoothed_cross_entropy(logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
    """Cross-entropy in which the true class gets 1 − smoothing and the others share the rest.

    Targets are labels, or probabilities (B, classes).
    """
    if logits.ndim == 3:
        return cloud_losses(logits, targets, smoothing).mean()
    return functional.cross_entropy(widen(logits), targets, label_smoothing=_spread(logits, smoothing))


def take_penalties(model: nn.Module) -> Tensor | float:
    """The model's `take_penalty()`; or if it has none, as a wrapper has not, the sum of its parts'."""
    if take_penalty := getattr(model, "take_penalty", None):
        return take_penalty()
    return sum(map(take_penalties, model.children()))


def cloud_losses(logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """The same loss for each cloud, (B,)."""
    rows, spread = widen(logits).flatten(0, -2), _spread(logits, smoothing)
    losses = functional.cross_entropy(
        rows, labels.clamp_min(0).flatten(), reduction="none", label_smoothing=spread
    )
    return _by_cloud(losses.view(labels.shape), labels)


def true_class_score(logits: Tensor, labels: Tensor) -> Tensor:
    """The probability (B,) of the true label; for points, its mean over each cloud."""
    return _by_cloud(widen(logits).softmax(-1).gather(-1, labels.clamp_min(0)[..., None])[..., 0], labels)


def share_correct(logits: Tensor, targets: Tensor) -> Tensor:
    """For each cloud, 1 or 0; for points, the share that is right. A mixture counts as its larger part."""
    labels = targets.argmax(-1) if targets.is_floating_point() else targets
    return _by_cloud((logits.argmax(-1) == labels).float(), labels)


def exponential_gap(exponent: Tensor) -> Tensor:
    """|1 − exp(x)|, with which a learned augmenter aims at a given difficulty.

    Past x = 5 the exponential continues along its tangent. That cannot overflow and, unlike a clamp,
    still points the way back.
    """
    capped = exponent.clamp_max(LARGEST_EXPONENT)
    return (1 - capped.exp() * (1 + (exponent - capped))).abs()


def _by_cloud(values: Tensor, labels: Tensor) -> Tensor:
    if labels.ndim == 1:
        return values
    known = labels >= 0
    return torch.where(known, values, 0).sum(1) / known.sum(1).clamp_min(1)


def _spread(logits: Tensor, smoothing: float) -> float:
    # torch spreads its smoothing over all classes, the true one included.
    classes = logits.shape[-1]
    return min(1.0, smoothing * classes / max(1, classes - 1))
