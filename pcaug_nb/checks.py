"""Early, readable errors for settings."""

import math
from collections.abc import Collection
from numbers import Integral, Real


def require_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}")


def require_number(
    name: str, value: object, least: float = 0, most: float = math.inf, *, above: bool = False
) -> None:
    """Require a finite number in [least, most], or in (least, most] with `above`."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and least <= number <= most) or (above and number == least):
        lower = f"above {least:g}" if above else f"of at least {least:g}"
        upper = f" and at most {most:g}" if math.isfinite(most) else ""
        raise ValueError(f"{name} must be a finite number {lower}{upper}, got {value!r}")


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
