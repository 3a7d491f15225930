"""The data set D_t, which keeps the size of the original one."""

from typing import NamedTuple

import torch
from torch import Tensor


class Proposal(NamedTuple):
    """What an augmenter makes of a batch."""

    deformed: Tensor  # what accumulates
    view: Tensor  # the same after any offsets and masking: what the classifiers see
    step: Tensor | None = None  # the deformation's numbers, if they can be replayed


class Pool:
    """Each sample's original, its accumulated deformation, and the view that the student trains on.

    A view is the accumulated cloud after this epoch's offsets and masking, which are not carried forward.
    A degree counts the deformations since the sample was last reset.
    """

    def __init__(self, originals: Tensor, max_degree: int, accumulate: bool = True) -> None:
        self.originals, self.max_degree, self.accumulate = originals, max_degree, accumulate
        self.accumulated, self.views = originals.clone(), originals.clone()
        self.degrees = torch.zeros(len(originals), dtype=torch.long, device=originals.device)

    def sources(self, rows: Tensor) -> Tensor:
        """The clouds that the next deformation starts from."""
        return (self.accumulated if self.accumulate else self.originals)[rows]

    def update(self, rows: Tensor, proposal: Proposal, passed: Tensor) -> None:
        """Keep the samples that passed, unless they are at the highest degree; reset the others."""
        degrees = self.degrees[rows] * self.accumulate
        kept = passed.to(degrees.device) & (degrees < self.max_degree)
        self.degrees[rows] = (degrees + 1) * kept
        originals, mask = self.originals[rows], kept[:, None, None]
        self.accumulated[rows] = torch.where(mask, proposal.deformed.to(originals), originals)
        self.views[rows] = torch.where(mask, proposal.view.to(originals), originals)

    def tensors(self) -> dict[str, Tensor]:
        """Everything that changes, with a row for each sample."""
        return {"accumulated": self.accumulated, "views": self.views, "degrees": self.degrees}
