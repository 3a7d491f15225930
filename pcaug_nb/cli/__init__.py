"""The `pcaug-nb` command."""

from .main import main

__all__ = ["main"]
