"""Accuracy under corruptions that training never showed."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import fmean

import torch
from torch import nn

from ..augment.corruptions import LEVELS, MODELNET_C, SINPOINT, corrupt
from ..checks import require_count
from ..data.dataset import Split
from .inference import evaluate


@dataclass(frozen=True)
class Robustness:
    """Accuracies from 0 to 1: clean, under SinPoint's eight tests, and at ModelNet-C's five levels."""

    clean: float
    sinpoint: dict[str, float]
    modelnet_c: dict[str, list[float]]

    @property
    def corrupted_accuracy(self) -> float:
        """The mean over ModelNet-C's corruptions and levels."""
        return fmean(map(fmean, self.modelnet_c.values()))

    def mce(self, baseline: Robustness) -> float:
        """The mean, over ModelNet-C's corruptions, of this error divided by the baseline's.

        Use your own baseline, or `PUBLISHED_DGCNN` on the HDF5 ModelNet40 with 1,024 points.
        """
        errors = {name: 1 - fmean(levels) for name, levels in baseline.modelnet_c.items()}
        if flawless := [name for name, error in errors.items() if error == 0]:
            raise ValueError(f"the baseline makes no error under {flawless[0]}, so there is no ratio to it")
        return fmean((1 - fmean(self.modelnet_c[name])) / error for name, error in errors.items())


# Ren et al., ICML 2022, give each corruption's mean over its levels.
_PUBLISHED = (0.906, 0.684, 0.785, 0.752, 0.793, 0.705, 0.725)
PUBLISHED_DGCNN = Robustness(
    0.926, {}, {name: [mean] for name, mean in zip(MODELNET_C, _PUBLISHED, strict=True)}
)


def robustness(
    model: nn.Module,
    split: Split,
    *,
    clouds: int | None = None,
    seed: int = 0,
    device: str | torch.device | None = None,
) -> Robustness:
    """Classify a split under each of 43 corruptions. One seed gives every model the same clouds.

    `clouds` saves time: each corruption then gets a random subset of that size, a different one each.
    """
    if isinstance(split, Split) and split.segmented:
        raise ValueError("the corruptions add and remove points, so they test classification only")
    require_count("seed", seed, 0)
    if clouds is not None:
        require_count("clouds", clouds)
    clean = evaluate(model, split, device=device).accuracy
    generator = torch.Generator().manual_seed(seed)

    def accuracy(name: str, level: int | None = None) -> float:
        some = split[torch.randperm(len(split), generator=generator)[:clouds]]
        points = corrupt(some.points, name, level, int(torch.randint(1 << 62, (), generator=generator)))
        return evaluate(model, Split(points, some.labels), device=device).accuracy

    return Robustness(
        clean,
        {name: accuracy(name) for name in SINPOINT},
        {name: [accuracy(name, level) for level in LEVELS] for name in MODELNET_C},
    )
