"""Labelled clouds, split for training, validation and testing."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Split:
    """Points (S, N, 3) and labels (S,); where known, normals (S, N, 3), parts (S, N) and genus (S,).

    A split for segmentation also has `part_choices` (S, P): which of all parts each cloud's class has.
    Clouds with one number in `groups` (S,) show one object, and are never put into different splits.
    """

    points: Tensor
    labels: Tensor
    normals: Tensor | None = None
    parts: Tensor | None = None
    genus: Tensor | None = None
    part_choices: Tensor | None = None
    groups: Tensor | None = None

    def __post_init__(self) -> None:
        for name, values in self.tensors().items():
            if len(values) != len(self.points):
                raise ValueError(f"there are {len(self.points)} clouds but {len(values)} rows of {name}")

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        return f"Split({len(self)} clouds of {self.points.shape[1]} points)"

    def __getitem__(self, rows: Tensor | slice) -> Split:
        """The clouds picked by a slice, a mask or a tensor of indices."""
        if isinstance(rows, int):
            raise TypeError(f"a Split is indexed by a slice or a tensor; for one cloud use .points[{rows}]")
        return Split(**{name: values[rows] for name, values in self.tensors().items()})

    @property
    def segmented(self) -> bool:
        return self.part_choices is not None

    def tensors(self) -> dict[str, Tensor]:
        return {name: values for name, values in vars(self).items() if values is not None}


@dataclass(frozen=True, eq=False)
class Dataset:
    """Splits whose clouds have y up. `up` is the axis that pointed up in the source.

    `class_parts` (classes, P) says which parts each class has, `recipe` names the papers' recipe for this
    set, and `skipped` gives the reason for each file that was left out.
    """

    name: str
    class_names: list[str]
    train: Split
    test: Split
    validation: Split | None = None
    class_parts: Tensor | None = None
    up: str = "y"
    recipe: str = "default"
    skipped: dict[str, str] = field(default_factory=dict)

    @property
    def num_classes(self) -> int:
        return len(self.class_names)

    @property
    def num_parts(self) -> int:
        return 0 if self.class_parts is None else self.class_parts.shape[1]

    def splits(self) -> dict[str, Split]:
        named = {"train": self.train, "validation": self.validation, "test": self.test}
        return {name: split for name, split in named.items() if split}

    def fingerprint(self) -> str:
        """A hash of every point and label, and of the split they are in."""
        digest = hashlib.sha256()
        for name, split in self.splits().items():
            digest.update(f"{name} {tuple(split.points.shape)}".encode())
            parts = [split.parts] if split.segmented and split.parts is not None else []
            for values in (split.points, split.labels, *parts):
                digest.update(values.detach().cpu().contiguous().numpy().data)
        return digest.hexdigest()[:16]

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(split)} {name}" for name, split in self.splits().items())
        points, skipped = (
            self.train.points.shape[1],
            f", {len(self.skipped)} skipped" * bool(self.skipped),
        )
        return f"Dataset({self.name!r}: {self.num_classes} classes, {sizes}, {points} points{skipped})"


def parts_between(offsets: Sequence[int]) -> Tensor:
    """`class_parts`, where class c has the parts from `offsets[c]` up to `offsets[c + 1]`."""
    parts, bounds = torch.arange(offsets[-1]), torch.tensor(offsets)[:, None]
    return (bounds[:-1] <= parts) & (parts < bounds[1:])
