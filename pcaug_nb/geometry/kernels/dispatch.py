"""Using a kernel only where it exists, runs, and has given the definition's answer."""

import functools
import importlib
import importlib.util
import warnings
from collections.abc import Callable
from typing import Any, cast

import torch
from torch import Tensor

# The reason why each kernel that failed is not used, by name.
failures: dict[str, str] = {}


def has_kernels(tensor: Tensor) -> bool:
    return tensor.is_cuda and tensor.dtype != torch.float64 and _triton_is_installed()


@functools.cache
def _triton_is_installed() -> bool:
    return importlib.util.find_spec("triton") is not None


def accelerated[Operation: Callable[..., Any]](
    module: str, name: str, agree: Callable[..., bool]
) -> Callable[[Operation], Operation]:
    """Let the function `name` of a kernel module stand in for the decorated definition.

    A kernel returns None for sizes that it does not cover. On its first use at each size, it must pass
    `agree(result, expected, *arguments)`; if it fails, or the card refuses it, the definition runs.
    """

    def decorate(definition: Operation) -> Operation:
        trusted: dict[tuple[object, ...], bool] = {}

        @functools.wraps(definition)
        def operation(*arguments: Any) -> Any:
            first = arguments[0]
            if not has_kernels(first) or torch.compiler.is_compiling():
                return definition(*arguments)
            size = (
                first.device,
                first.dtype,
                *(each.shape[1:] if isinstance(each, Tensor) else each for each in arguments),
            )
            if size in trusted:
                return _launch(module, name, arguments) if trusted[size] else definition(*arguments)
            expected = definition(*arguments)
            trusted[size] = _passes(
                module, name, arguments, lambda result: agree(result, expected, *arguments)
            )
            return expected

        return cast(Operation, operation)

    return decorate


def _launch(module: str, name: str, arguments: tuple[Any, ...]) -> Any:
    kernel = getattr(importlib.import_module(f".{module}", __package__), name)
    with torch.cuda.device_of(arguments[0]):
        return kernel(*arguments)


def _passes(module: str, name: str, arguments: tuple[Any, ...], agrees: Callable[[Any], bool]) -> bool:
    try:
        result = _launch(module, name, arguments)
        if result is None or agrees(result):
            return result is not None
        problem = "it disagrees with its definition"
    # Triton has no one type for a missing compiler, an old card and a lack of registers.
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
    if not failures:
        message = (
            f"the {name} kernel is not used ({problem}); plain torch replaces it and any other that fails"
        )
        warnings.warn(message, stacklevel=4)
    failures[name] = problem
    return False
