"""The papers' data sets by name."""

from .catalogue import NAMED
from .finding import load_named

__all__ = ["NAMED", "load_named"]
