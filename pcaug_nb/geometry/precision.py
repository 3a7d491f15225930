"""Keeping geometry and statistics out of half precision."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor


def full_precision(like: Tensor) -> AbstractContextManager[object]:
    """Switch mixed precision off on the device of `like`."""
    kind = like.device.type
    return torch.autocast(kind, enabled=False) if torch.amp.is_autocast_available(kind) else nullcontext()


def widen(tensor: Tensor) -> Tensor:
    """Half precision becomes float32; float32 and float64 stay as they are."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def autocast_dtype(like: Tensor) -> torch.dtype:
    """The dtype that a linear layer would give for this input."""
    kind = like.device.type
    mixed = (
        like.dtype != torch.float64
        and torch.amp.is_autocast_available(kind)
        and torch.is_autocast_enabled(kind)
    )
    return torch.get_autocast_dtype(kind) if mixed else like.dtype
