"""The mathematics in sympy, and measures of topology."""

from .residual import Verdict, check_residual
from .sine import A, condition, fold_probability, omega, phi, sine_map, x
from .topology import bottleneck, linking_number, persistence, stretch_range

__all__ = [
    "A",
    "Verdict",
    "bottleneck",
    "check_residual",
    "condition",
    "fold_probability",
    "linking_number",
    "omega",
    "persistence",
    "phi",
    "sine_map",
    "stretch_range",
    "x",
]
