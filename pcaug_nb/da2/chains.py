"""A pool that remembers how each sample was made, and the certificate that follows from it."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..deform.composition import Composition
from ..geometry.frames import Frame
from .pool import Pool, Proposal
from .sine_augmenter import idle_step, step_warp

POINTS_PER_BLOCK = 1 << 15


@dataclass(frozen=True, eq=False)
class Certificate:
    """One entry for each sample. Errors are the largest over its points, in units of its radius.

    Attributes:
        certified: every step of its chain meets the condition, so the chain is a homeomorphism of space.
        replay_error: how far the pooled cloud is from its chain applied to the original in float64.
        inverse_error: how far the chain's inverse lands from the original, starting from that replay.
        condition: the ratio of the most to the least that the chain stretches a length at its points.
    """

    degrees: Tensor
    certified: Tensor
    replay_error: Tensor
    inverse_error: Tensor
    condition: Tensor

    def __repr__(self) -> str:
        return (
            f"{int(self.certified.sum())} of {len(self.certified)} samples certified, "
            f"of degree up to {int(self.degrees.max())}\n"
            f"  replay error   at most {self.replay_error.max():.1e}\n"
            f"  inverse error  at most {self.inverse_error.max():.1e}\n"
            f"  condition      median {self.condition.median():.1f}, at most {self.condition.max():.1f}"
        )


class ChainPool(Pool):
    """Also keeps `chains` (S, max_degree, 33): each sample's steps since its last reset, then identities."""

    def __init__(self, originals: Tensor, max_degree: int, accumulate: bool = True) -> None:
        super().__init__(originals, max_degree, accumulate)
        self.idle = idle_step().to(originals)
        self.chains = self.idle.repeat(len(originals), max_degree, 1)

    def update(self, rows: Tensor, proposal: Proposal, passed: Tensor) -> None:
        super().update(rows, proposal, passed)
        assert proposal.step is not None
        slots = torch.arange(1, self.max_degree + 1, device=self.degrees.device)[:, None]
        degrees = self.degrees[rows, None, None]
        newest = torch.where(slots == degrees, proposal.step[:, None].to(self.chains), self.idle)
        self.chains[rows] = torch.where(slots < degrees, self.chains[rows], newest)

    def tensors(self) -> dict[str, Tensor]:
        return super().tensors() | {"chains": self.chains}

    def warp(self, rows: Tensor | slice) -> Composition:
        """The maps from these samples' originals to their pooled clouds, in float64 on the CPU."""
        steps = self.chains[rows][:, : max(1, int(self.degrees[rows].max()))].cpu().double()
        return Composition(*map(step_warp, steps.unbind(1)))

    def certificate(self) -> Certificate:
        """Replay every chain, invert it, and measure how well conditioned it is."""
        # Samples of one degree go together, so that short chains are not replayed at full length.
        order = self.degrees.argsort()
        blocks = order.split(max(1, POINTS_PER_BLOCK // self.originals.shape[1]))
        columns = zip(*map(self._examine, blocks), strict=True)
        return Certificate(self.degrees.cpu(), *(torch.cat(each)[order.argsort().cpu()] for each in columns))

    def _examine(self, rows: Tensor) -> tuple[Tensor, ...]:
        originals, pooled = (each[rows].cpu().double() for each in (self.originals, self.accumulated))
        warp, radius = self.warp(rows), Frame.of(originals).scale.flatten()
        replayed = warp.move(originals)
        replay_error, inverse_error = (
            gap.norm(dim=2).amax(1) / radius
            for gap in (replayed - pooled, warp.move_back(replayed) - originals)
        )
        stretches = torch.linalg.svdvals(warp.derivative(originals).nan_to_num()).flatten(1)
        return warp.is_homeomorphism, replay_error, inverse_error, stretches.amax(1) / stretches.amin(1)
