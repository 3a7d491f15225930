"""Twelve classes of everyday objects, built from random dimensions and parts."""

from .build import CLASS_NAMES, PART_NAMES, Shape, build_shapes, make_shape

__all__ = ["CLASS_NAMES", "PART_NAMES", "Shape", "build_shapes", "make_shape"]
