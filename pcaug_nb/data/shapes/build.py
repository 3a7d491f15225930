"""From designs to point clouds, one at a time or as a data set."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ...checks import require_choice, require_count
from ..dataset import Dataset, Split, parts_between
from . import aircraft, furniture, vessels
from .scanning import scan
from .solids import Design

CATALOGUE: dict[str, tuple[Callable[[Generator], Design], tuple[str, ...]]] = {
    "aeroplane": (aircraft.aeroplane, ("fuselage", "wings", "tail", "engines")),
    "bench": (furniture.bench, ("seat", "legs", "back", "arms")),
    "bottle": (vessels.bottle, ("body", "cap")),
    "chair": (furniture.chair, ("seat", "legs", "back", "arms")),
    "cup": (vessels.cup, ("body", "foot")),
    "lamp": (furniture.lamp, ("base", "stem", "shade")),
    "mug": (vessels.mug, ("body", "handle")),
    "rocket": (aircraft.rocket, ("body", "nose", "fins", "boosters")),
    "stool": (furniture.stool, ("seat", "legs", "back")),
    "table": (furniture.table, ("top", "legs")),
    "teapot": (vessels.teapot, ("body", "lid", "spout", "handle")),
    "vase": (vessels.vase, ("body", "handles")),
}
CLASS_NAMES = list(CATALOGUE)
PART_NAMES = [f"{name}/{part}" for name, (_, parts) in CATALOGUE.items() for part in parts]
TRAIN_PER_CLASS, TEST_PER_CLASS = 50, 30


@dataclass(frozen=True, eq=False)
class Shape:
    """Points and outward normals (N, 3), parts (N,) as positions in PART_NAMES, and the solid's genus."""

    name: str
    points: Tensor
    normals: Tensor
    parts: Tensor
    genus: int

    def __repr__(self) -> str:
        return f"Shape({self.name!r}, {len(self.points)} points, genus {self.genus})"


def make_shape(name: str, points: int = 4096, seed: int = 0, scanned: bool = False) -> Shape:
    """One object of a class, in the unit sphere. The seed alone fixes its design, whatever `points` is."""
    require_choice("name", name, CLASS_NAMES)
    require_count("points", points)
    require_count("seed", seed, 0)
    return _make(name, points, np.random.default_rng(seed), scanned)


def build_shapes(points: int, scanned: bool, seed: int) -> Dataset:
    def split(per_class: int, *stream: int) -> Split:
        labels = [label for _ in range(per_class) for label in range(len(CLASS_NAMES))]
        shapes = [
            _make(CLASS_NAMES[label], points, np.random.default_rng([number, *stream]), scanned)
            for number, label in enumerate(labels)
        ]
        fields = {
            name: torch.stack([getattr(shape, name) for shape in shapes])
            for name in ("points", "normals", "parts")
        }
        return Split(
            labels=torch.tensor(labels), genus=torch.tensor([shape.genus for shape in shapes]), **fields
        )

    name = "shapes/scanned" if scanned else "shapes"
    class_parts = parts_between([0, *accumulate(len(parts) for _, parts in CATALOGUE.values())])
    return Dataset(
        name, list(CLASS_NAMES), split(TRAIN_PER_CLASS, 1, seed), split(TEST_PER_CLASS, 2), None, class_parts
    )


def _make(name: str, count: int, rng: Generator, scanned: bool) -> Shape:
    design = CATALOGUE[name][0](rng)
    points, normals, parts = _sample(name, design, max(3 * count, 1024) if scanned else count, rng)
    points = _to_unit_sphere(points)
    if scanned:
        points, normals, parts = scan(points, normals, parts, count, rng)
        points = _to_unit_sphere(points)
    vectors = (torch.from_numpy(values.astype(np.float32)) for values in (points, normals))
    return Shape(name, next(vectors), next(vectors), torch.from_numpy(parts.astype(np.int64)), design.genus)


def _to_unit_sphere(points: np.ndarray) -> np.ndarray:
    centred = points - points.mean(0)
    return centred / (np.sqrt(np.einsum("ij,ij->i", centred, centred).max()) or 1)


def _sample(
    name: str, design: Design, count: int, rng: Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Uniform points on the surface of the union: a point inside another solid is not on it."""
    solids = [solid for members in design.parts.values() for solid in members]
    labels = [PART_NAMES.index(f"{name}/{part}") for part, members in design.parts.items() for _ in members]
    areas = np.array([solid.areas.sum() for solid in solids])
    candidates = count + count // 4 + 16
    while True:
        counts = rng.multinomial(candidates, areas / areas.sum())
        samples = [solid.sample(share, rng) for solid, share in zip(solids, counts, strict=True)]
        points, normals = map(np.concatenate, zip(*samples, strict=True))
        owner = np.repeat(np.arange(len(solids)), counts)
        exposed = np.ones(candidates, dtype=bool)
        for number, solid in enumerate(solids):
            exposed &= ~solid.contains(points) | (owner == number)
        if exposed.sum() >= count:
            kept = rng.permutation(np.flatnonzero(exposed))[:count]
            return points[kept], normals[kept], np.array(labels)[owner[kept]]
        candidates *= 2
