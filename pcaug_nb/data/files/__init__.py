"""Single clouds and meshes in files."""

from .reading import SUFFIXES, read_cloud
from .writing import write_cloud

__all__ = ["SUFFIXES", "read_cloud", "write_cloud"]
