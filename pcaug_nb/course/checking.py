"""Instant feedback on a coding exercise. It never raises, so Run All goes on."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .exercises import EXERCISES, Exercise

CORRECT = "✓ Correct."


def check(answer: Callable[..., Any]) -> None:
    """Try a function on a few inputs, and print what is wrong with it."""
    print(feedback(answer))


def feedback(answer: Callable[..., Any]) -> str:
    if (exercise := EXERCISES.get(getattr(answer, "__name__", ""))) is None:
        return f"✗ Pass the function itself, under its given name: one of {', '.join(EXERCISES)}."
    faults = (_fault(answer, exercise, arguments) for arguments in exercise.cases())
    return next(filter(None, faults), CORRECT)


def _fault(answer: Callable[..., Any], exercise: Exercise, arguments: tuple[Any, ...]) -> str | None:
    given = copy.deepcopy(arguments)
    try:
        result = answer(*given)
        if result is None:
            return "✗ It returned None. Is a `return` missing?"
        found = _numbers(result)
    except NotImplementedError:
        return "○ Not solved yet: replace the `raise` with your code, and run the cell again."
    except Exception as error:
        return f"✗ It raised {type(error).__name__}: {error}"
    if not all(
        _agree(_numbers(before), _numbers(after)) for before, after in zip(arguments, given, strict=True)
    ):
        return "✗ It changed its input. Work on a `.clone()`."
    expected = _numbers(exercise.truth(*arguments))
    if _agree(found, expected):
        return None
    for advice, mistake in exercise.mistakes.items():
        if _agree(found, _numbers(mistake(*arguments))):
            return f"✗ {advice}"
    if found.shape != expected.shape:
        return f"✗ The result should have shape {tuple(expected.shape)}, but has {tuple(found.shape)}."
    inputs = ", ".join(map(_brief, arguments))
    return f"✗ For {inputs} the result should be {_brief(expected)}, but is {_brief(found)}."


def _numbers(value: Any) -> Tensor:
    return (
        torch.as_tensor(value if hasattr(value, "shape") or isinstance(value, list) else float(value))
        .detach()
        .double()
    )


def _agree(found: Tensor, expected: Tensor) -> bool:
    return found.shape == expected.shape and torch.allclose(found, expected, 1e-3, 1e-5)


def _brief(value: Any) -> str:
    numbers = _numbers(value)
    text = ", ".join(f"{number:.4g}" for number in numbers.flatten()[:6].tolist()) + ", …" * (
        numbers.numel() > 6
    )
    return f"[{text}]" if numbers.ndim else text
