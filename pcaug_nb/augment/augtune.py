"""AugTune (Kim et al., ICCV 2021): take back as much of a deformation as the model cannot cope with."""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from ..checks import require_number
from ..deform.composition import Reframe
from ..geometry.frames import Frame
from ..models.loss import true_class_score
from ..models.modes import frozen
from .context import Batch
from .method import Augmentation, Method, as_augmentation
from .pointwolf import PointWOLF


@dataclass
class AugTune(Method):
    """Slide each deformed cloud back until its score is expected to be (1 − difficulty) of the original's."""

    deform: Augmentation = field(default_factory=PointWOLF)
    difficulty: float = 0.1

    def __post_init__(self) -> None:
        self.deform = as_augmentation(self.deform, "deform")
        require_number("difficulty", self.difficulty, 0, 1)
        if not self.deform.keeps_points:
            raise ValueError(f"AugTune slides each point back to its origin, which {self.deform!r} loses")

    def pull(self, clean: Tensor, deformed: Tensor) -> Tensor:
        """The original's weight α, given the two true-class probabilities."""
        target = torch.maximum(deformed, (1 - self.difficulty) * clean)
        return ((target - deformed) / (clean - deformed + 1e-4)).nan_to_num(0).clamp(0, 1)

    def prepare(self, batch: Batch) -> Batch:
        deformed = self.deform.apply(batch.points)
        both = batch.joined(batch.with_points(deformed))
        with torch.no_grad(), frozen(self.context.model):
            scores = true_class_score(self.context.logits(both), both.targets)
        tuned = deformed.lerp(batch.points, self.pull(*scores.chunk(2)).to(deformed)[:, None, None])
        return super().prepare(
            batch.with_points(Reframe(Frame.of(tuned), Frame.of(batch.points)).move(tuned))
        )
