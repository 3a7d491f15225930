"""The processes of a run under torchrun. With one process, every operation here does nothing."""

from __future__ import annotations

import atexit
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, distributed

ELEMENTS_AT_ONCE = 1 << 24


@dataclass(frozen=True)
class Ranks:
    rank: int = 0
    size: int = 1

    @classmethod
    def current(cls) -> Ranks:
        if distributed.is_available() and distributed.is_initialized():
            return cls(distributed.get_rank(), distributed.get_world_size())
        launched = "TORCHELASTIC_RUN_ID" in os.environ
        return cls(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])) if launched else cls()

    def connect(self, device: torch.device) -> None:
        """Join the other ranks, unless the user's program has done so."""
        if self.size > 1 and not distributed.is_initialized():
            if device.type == "cuda":
                torch.cuda.set_device(device)
            distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
            atexit.register(_destroy_process_group)

    def mine(self, rows: Tensor) -> Tensor:
        return rows[self.rank :: self.size]

    def first[Result](self, work: Callable[[], Result]) -> Result:
        """Do `work` on the first rank alone. Every rank gets its result, or its error."""
        if self.size == 1:
            return work()
        outcome: list[Any] = [None, None]
        if self.rank == 0:
            try:
                outcome[0] = work()
            except Exception as error:
                outcome[1] = error
        distributed.broadcast_object_list(outcome)
        if outcome[1] is not None:
            raise outcome[1]
        return outcome[0]

    @torch.no_grad()
    def add_up(self, tensor: Tensor) -> Tensor:
        """Replace a tensor by its sum over the ranks."""
        if self.size > 1:
            device = "cuda" if distributed.get_backend() == "nccl" else tensor.device
            for block in tensor.view(-1).split(ELEMENTS_AT_ONCE):
                distributed.all_reduce(total := block.to(device, copy=True))
                block.copy_(total)
        return tensor

    @torch.no_grad()
    def average(self, tensors: Iterable[Tensor | None]) -> None:
        """Replace each floating-point tensor by its mean over the ranks, in one exchange."""
        if self.size == 1:
            return
        if floats := [each for each in tensors if each is not None and each.is_floating_point()]:
            means = self.add_up(torch.cat([each.flatten() for each in floats])) / self.size
            for each, mean in zip(floats, means.split([each.numel() for each in floats]), strict=True):
                each.copy_(mean.view(each.shape))

    def merge(self, tensor: Tensor, rows: Tensor) -> Tensor:
        """Each rank has filled in its own `rows` of a tensor; give them all the whole."""
        if self.size > 1:
            mine = tensor[rows]
            tensor.zero_()[rows] = mine
        return self.add_up(tensor)


def _destroy_process_group() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()
