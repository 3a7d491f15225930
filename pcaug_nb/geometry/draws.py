"""Random draws that follow torch's seed, or a generator on any device."""

import torch
from torch import Generator, Tensor


def uniform(
    shape: tuple[int, ...], low: float, high: float, like: Tensor, generator: Generator | None
) -> Tensor:
    # Always drawn in float32, so that one seed gives one deformation whatever the cloud's dtype.
    unit = torch.rand(shape, generator=generator, device=_device(like, generator), dtype=torch.float32)
    return low + (high - low) * unit.to(like)


def normal(shape: tuple[int, ...], like: Tensor, generator: Generator | None) -> Tensor:
    return torch.randn(shape, generator=generator, device=_device(like, generator), dtype=torch.float32).to(
        like
    )


def beta(count: int, concentration: float, like: Tensor, generator: Generator | None) -> Tensor:
    """Beta(c, c), as a ratio of gamma draws: torch's own Beta takes no generator."""
    device = "cpu" if generator is None and like.is_mps else _device(like, generator)
    first, second = torch._standard_gamma(
        torch.full((2, count), float(concentration), device=device), generator
    )
    return (first / (first + second)).to(like)


def integers(shape: tuple[int, ...], count: int, like: Tensor, generator: Generator | None) -> Tensor:
    return torch.randint(count, shape, generator=generator, device=_device(like, generator)).to(like.device)


def _device(like: Tensor, generator: Generator | None) -> torch.device:
    return like.device if generator is None else generator.device
