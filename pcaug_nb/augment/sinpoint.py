"""SinPoint: add a random sine wave to each coordinate."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any

import torch
from torch import Generator, Tensor

from ..checks import require_choice, require_count, require_number
from ..deform.sine import SineWarp
from ..geometry import draws
from ..geometry.aggregate import gather
from ..geometry.frames import FRAMES, Frame
from ..geometry.sampling import random_points, spread_points
from .context import Batch
from .method import Deformation

# Below 1, so that the inverse stays well conditioned: no length shrinks to less than 5%.
STEEPEST = 0.95


@dataclass
class SinPoint(Deformation[SineWarp]):
    """p + A sin(ωp + φ), with A ~ U(−amplitude, amplitude) and ω ~ U(−frequency, frequency) per axis.

    Args:
        anchors: 0 gives SSF, one sine with φ = 0. k gives MSF, the mean of k sines whose phases are
            points of the cloud, picked by `sampling`: "random" or "fps".
        frame: the sine's unit of length: the deviation of the coordinates ("std") or the radius ("sphere").
        fold_free: scale the amplitudes down wherever |Aω| would exceed 0.95.
        mix: in training, put the originals in the batch too.
        shared: the released code's shortcuts: one A and ω for the whole batch, one conventional draw
            for both copies, and for MSF a single sine centred on the mean of the anchors.
    """

    amplitude: float = 0.6
    frequency: float = 2.5
    anchors: int = 0
    _: KW_ONLY
    sampling: str = "random"
    frame: str = "std"
    fold_free: bool = True
    mix: bool = True
    shared: bool = False

    def __post_init__(self) -> None:
        require_number("amplitude", self.amplitude)
        require_number("frequency", self.frequency)
        require_count("anchors", self.anchors, 0)
        require_choice("sampling", self.sampling, ("random", "fps"))
        require_choice("frame", self.frame, FRAMES)

    @classmethod
    def paper(cls, **changes: Any) -> SinPoint:
        """As the paper describes it. About 18% of its draws break |Aω| ≤ 1."""
        return cls(**{"frame": "sphere", "fold_free": False, **changes})

    @classmethod
    def released(cls, **changes: Any) -> SinPoint:
        """As the authors' code behaves. About 6% of its draws break |Aω| ≤ 1."""
        return cls(**{"amplitude": 0.5, "fold_free": False, "shared": True, **changes})

    def prepare(self, batch: Batch) -> Batch:
        if not self.shared:
            return super().prepare(batch)
        originals = batch.with_points(self.context.conventional(batch.points))
        deformed = originals.with_points(self.apply(originals.points))
        return originals.joined(deformed) if self.mix else deformed

    def draw(self, batch: Tensor, generator: Generator | None) -> SineWarp:
        frame = Frame.of(batch, self.frame)
        shape = (1, 1, 3) if self.shared else (len(batch), max(1, self.anchors), 3)
        amplitude = draws.uniform(shape, -self.amplitude, self.amplitude, batch, generator)
        frequency = draws.uniform(shape, -self.frequency, self.frequency, batch, generator)
        phase = torch.zeros_like(amplitude)
        if self.anchors:
            local = frame.to_local(batch)
            pick = spread_points if self.sampling == "fps" else random_points
            phase = gather(local, pick(local, self.anchors, generator))
            if self.shared:
                phase = -frequency * phase.mean(1, keepdim=True)
        warp = SineWarp(amplitude, frequency, phase, frame)
        return warp.limited(STEEPEST) if self.fold_free else warp
