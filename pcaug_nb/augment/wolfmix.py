"""WOLFMix (Ren et al., ICML 2022)."""

from dataclasses import dataclass, field

from torch import Generator

from ..geometry.clouds import Cloud
from .context import Batch
from .pointwolf import PointWOLF
from .rsmix import RSMix


@dataclass(kw_only=True)
class WOLFMix(RSMix):
    """PointWOLF on every cloud, then the conventional augmentation, then RSMix on half of the batches."""

    deform: PointWOLF = field(default_factory=PointWOLF)

    def __call__(
        self, first: Cloud, second: Cloud, generator: Generator | None = None
    ) -> tuple[Cloud, Cloud]:
        return super().__call__(self.deform(first, generator), self.deform(second, generator), generator)

    def prepare(self, batch: Batch) -> Batch:
        return super().prepare(batch.with_points(self.deform.apply(batch.points)))
