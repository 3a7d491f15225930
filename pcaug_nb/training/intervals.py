"""A mean over seeds, and how far it can be trusted."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Interval:
    """A mean and the half-width of its 95% interval, which is infinite for one seed."""

    mean: float
    margin: float

    @classmethod
    def of(cls, values: Sequence[float], resolution: float = 0.0) -> Interval:
        """Student's t. A few seeds can agree by chance, so their deviation is at least `resolution`."""
        from scipy.special import stdtrit

        if len(values) < 2:
            return cls(values[0], math.inf)
        deviation = max(statistics.stdev(values), resolution)
        factor = float(stdtrit(len(values) - 1, 0.975))
        return cls(statistics.fmean(values), factor * deviation / math.sqrt(len(values)))

    @property
    def low(self) -> float:
        return self.mean - self.margin

    @property
    def high(self) -> float:
        return self.mean + self.margin

    def percent(self, signed: bool = False) -> str:
        """Such as "81.3 ± 0.8". A signed difference gets an arrow if its interval excludes zero."""
        text = f"{round(100 * self.mean, 1) + 0.0:{'+' * signed}.1f}".replace("-", "−")
        margin = f" ± {100 * self.margin:.1f}" if math.isfinite(self.margin) else ""
        return text + margin + signed * (" ↑" * (self.low > 0) + " ↓" * (self.high < 0))
