"""Running a model on clouds without training it."""

import itertools
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from ..checks import require_count
from ..data.dataset import Split
from ..models.modes import frozen
from .hardware import Hardware
from .metrics import PartScores, Scores, score

POINTS_PER_BATCH = 1 << 15


def evaluate(
    model: nn.Module,
    split: Split,
    *,
    batch_size: int | None = None,
    device: str | torch.device | None = None,
    precision: str = "float32",
) -> Scores | PartScores:
    """Label every cloud of a split or, for segmentation, every point. The model keeps its device and mode."""
    if not isinstance(split, Split):
        raise TypeError(f"evaluate needs a split such as data.test, got {type(split).__name__}")
    if len(split) == 0:
        raise ValueError("the split has no clouds")
    if batch_size is not None:
        require_count("batch_size", batch_size)
    predictions, _, classes = predict(model, split, Hardware.choose(device, precision), batch_size)
    if not split.segmented and int(split.labels.max()) >= classes:
        raise ValueError(
            f"the model has {classes} classes, but the split has label {int(split.labels.max())}"
        )
    return score(predictions, split, classes)


def predict(
    model: nn.Module, split: Split, hardware: Hardware, batch_size: int | None = None
) -> tuple[Tensor, Tensor, int]:
    """The likeliest labels and their probabilities, on the CPU, and the number of labels that there are.

    A point is given one of its own category's parts, as in PointNet's evaluation.
    """
    size = batch_size or max(1, min(256, POINTS_PER_BATCH // split.points.shape[1]))
    home = next(itertools.chain(model.parameters(), model.buffers()), split.points)
    home_device, dtype = home.device, home.dtype if home.is_floating_point() else split.points.dtype
    results = []
    try:
        model.to(hardware.device)
        with torch.no_grad(), frozen(model), hardware.autocast():
            for some in _batches(split, size):
                logits = checked_logits(model, some, hardware.device, dtype).float()
                if some.part_choices is not None:
                    logits = logits.masked_fill(~some.part_choices[:, None].to(hardware.device), -torch.inf)
                results.append((logits.argmax(-1), logits.softmax(-1).amax(-1)))
    finally:
        model.to(home_device)
    labels, probabilities = (torch.cat(each).cpu() for each in zip(*results, strict=True))
    if probabilities.isnan().any():
        raise FloatingPointError("the model's output is not finite, so it gives no labels")
    return labels, probabilities, logits.shape[-1]


def checked_logits(model: nn.Module, split: Split, device: torch.device, dtype: torch.dtype) -> Tensor:
    points = split.points.to(device, dtype)
    if split.part_choices is None:
        logits, wanted = model(points), "logits (B, classes)"
        fits = isinstance(logits, Tensor) and logits.ndim == 2 and len(logits) == len(points)
    else:
        parts = split.part_choices.shape[1]
        logits, wanted = model(points, split.labels.to(device)), f"logits (B, N, {parts}), one for each part"
        fits = isinstance(logits, Tensor) and logits.shape == (*points.shape[:2], parts)
    if not fits:
        found = f"shape {tuple(logits.shape)}" if isinstance(logits, Tensor) else f"a {type(logits).__name__}"
        raise ValueError(
            f"the model must turn (B, N, 3) into {wanted}; it turned {tuple(points.shape)} into {found}"
        )
    return logits


def _batches(split: Split, size: int) -> Iterator[Split]:
    return (split[first : first + size] for first in range(0, len(split), size))
