"""Using any model without disturbing it."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import Tensor, nn


@contextmanager
def frozen(model: nn.Module) -> Iterator[None]:
    """Evaluation mode and no weight gradients inside the block; afterwards everything is as it was."""
    modes = [(module, module.training) for module in model.modules()]
    trainable = [parameter for parameter in model.parameters() if parameter.requires_grad]
    try:
        model.eval()
        for parameter in trainable:
            parameter.requires_grad = False
        yield
    finally:
        for module, training in modes:
            module.training = training
        for parameter in trainable:
            parameter.requires_grad = True


def beside(model: nn.Module, tensor: Tensor) -> Tensor:
    """A tensor on the model's device and, if it holds coordinates, in the model's dtype."""
    like = next(model.parameters())
    return tensor.to(
        like.device, like.dtype if tensor.is_floating_point() else None, non_blocking=like.is_cuda
    )


def unwrap(model: nn.Module) -> nn.Module:
    """The model inside torch.compile or a data-parallel wrapper."""
    if isinstance(model, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return unwrap(model.module)
    return unwrap(inner) if (inner := getattr(model, "_orig_mod", None)) is not None else model
