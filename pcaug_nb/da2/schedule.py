"""DA²'s published 300-epoch schedule, stretched to a run of any length."""

from dataclasses import dataclass

PUBLISHED_EPOCHS, PUBLISHED_WARMUP = 300, 50
HIGH_RATIO, LOW_RATIO, GAMMA = 1.2, 0.8, 1.1
TEACHER_DECAY = 0.995


@dataclass(frozen=True)
class Schedule:
    epochs: int

    def __post_init__(self) -> None:
        if self.epochs < 2:
            raise ValueError("DA² needs at least 2 epochs: one to warm up and one to augment")

    @property
    def warmup(self) -> int:
        """Epochs of training on the originals alone."""
        return max(1, round(self.epochs * PUBLISHED_WARMUP / PUBLISHED_EPOCHS))

    @property
    def teacher_decay(self) -> float:
        """α, set so that the teacher's memory covers the same share of any run."""
        return TEACHER_DECAY ** (PUBLISHED_EPOCHS / self.epochs)

    def ratio(self, epoch: int) -> float:
        """r_l + (r_h − r_l)·γ^(−t): the threshold as a multiple of a class's mean score."""
        progress = (epoch - self.warmup + 1) / (self.epochs - self.warmup)
        return LOW_RATIO + (HIGH_RATIO - LOW_RATIO) * GAMMA ** -(
            progress * (PUBLISHED_EPOCHS - PUBLISHED_WARMUP)
        )
