"""The built-in shapes, the papers' data sets, and users' files."""

from . import figures
from .cloud import PointCloud
from .dataset import Dataset, Split
from .files import read_cloud, write_cloud
from .load import load
from .shapes import CLASS_NAMES, PART_NAMES, Shape, make_shape

__all__ = [
    "CLASS_NAMES",
    "PART_NAMES",
    "Dataset",
    "PointCloud",
    "Shape",
    "Split",
    "figures",
    "load",
    "make_shape",
    "read_cloud",
    "write_cloud",
]
