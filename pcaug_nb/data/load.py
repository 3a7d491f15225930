"""`load`: from a name, a path or arrays to a normalised data set."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..checks import require_choice, require_count, require_number
from ..geometry.frames import Frame
from .archives import HDF5_SUFFIXES, read_archive
from .arrays import from_memory
from .dataset import Dataset, Split
from .folders import read_folder
from .named import NAMED, load_named
from .resampling import UPRIGHT, upright
from .shapes import build_shapes
from .subsets import stratified_share, thin

BUILT_IN = ("shapes", "shapes/scanned")
DEFAULT_POINTS = 1024


def load(
    source: str | os.PathLike[str] | Mapping[str, Any],
    *,
    points: int | None = None,
    fraction: float = 1.0,
    validation: float = 0.0,
    seed: int = 0,
    task: str = "classification",
    up: str | None = None,
    root: str | os.PathLike[str] | None = None,
    download: bool | None = None,
) -> Dataset:
    """Load a data set, with every cloud centred, scaled to the unit sphere and turned so that y is up.

    Args:
        source: "shapes" or "shapes/scanned"; a papers' set such as "modelnet40"; class folders;
            an .npz or .h5 file; or arrays, as in {"points": ..., "labels": ...}.
        points: points per cloud; by default 1,024, or all of them if an array has fewer.
        fraction: the share of each class's training clouds to train on.
        validation: the share of each class's training clouds to set aside, before `fraction` applies.
        seed: fixes those choices and the built-in training shapes. The test split never depends on it.
        task: "segmentation" makes the points' parts the targets.
        up: the axis that points up in your own data, such as "z" or "-y"; by default "y".
        root: for a papers' set, the archive or the folder where it is or should go.
        download: False never downloads. True also fetches the sets whose terms you must accept first.
    """
    if points is not None:
        require_count("points", points)
    require_number("fraction", fraction, 0, 1, above=True)
    require_number("validation", validation, 0, 0.9)
    require_count("seed", seed, 0)
    require_choice("task", task, ("classification", "segmentation"))
    require_choice("up", up, [None, *UPRIGHT])
    name = source.lower() if isinstance(source, str) else None
    # Files are cached at the default size, whose first points serve any smaller one.
    stored = max(points or 0, DEFAULT_POINTS)
    if name in NAMED:
        if validation and NAMED[name].has_copies:
            raise ValueError(
                f"{name} has several perturbed copies of each object and does not say which they are, so a "
                "validation split would share objects with training; choose settings on scanobjectnn/obj_bg"
            )
        data = load_named(name, stored, root, download)
    elif root is not None or download is not None:
        raise ValueError(f"root= and download= are for {', '.join(NAMED)}")
    elif name in BUILT_IN:
        data = build_shapes(points or DEFAULT_POINTS, scanned=name != "shapes", seed=seed)
    else:
        data = from_memory(source, stored) if isinstance(source, Mapping) else _read(source, stored)

    splits = data.splits()
    available = min(split.points.shape[1] for split in splits.values())
    if points is not None and points > available:
        raise ValueError(f"points={points} is more than the {available} per cloud in {data.name}")
    generator = torch.Generator().manual_seed(seed)
    if validation:
        if "validation" in splits:
            raise ValueError(f"{data.name} has a validation split of its own; leave validation= out")
        held = stratified_share(data.train, validation, generator, leave_one=True)
        splits["validation"], splits["train"] = data.train[held], data.train[~held]
    if fraction < 1:
        splits["train"] = splits["train"][stratified_share(splits["train"], fraction, generator)]
    count, up = points or min(available, DEFAULT_POINTS), up or data.up
    ready: dict[str, Any] = {name: _normalised(thin(split, count), up) for name, split in splits.items()}
    if task == "segmentation":
        data = replace(data, class_parts=(parts := _class_parts(data)))
        ready = {name: replace(split, part_choices=parts[split.labels]) for name, split in ready.items()}
    return replace(data, **ready, up=up)


def _read(source: str | os.PathLike[str], count: int) -> Dataset:
    if not isinstance(source, str | os.PathLike):
        raise TypeError(
            f'load takes a name, a path or {{"points": ..., "labels": ...}}; got {type(source).__name__}'
        )
    if not (path := Path(source).expanduser()).exists():
        raise FileNotFoundError(
            f"{str(source)!r} is neither a file, a folder nor one of {', '.join([*BUILT_IN, *NAMED])}"
        )
    if path.is_dir() and not any(file.suffix.lower() in HDF5_SUFFIXES for file in path.iterdir()):
        return read_folder(path, count)
    return read_archive(path)


def _normalised(split: Split, up: str) -> Split:
    # In float64, so that survey coordinates keep their detail.
    blocks = (block.double() for block in split.points.split(256))
    points = torch.cat([Frame.of(block).to_local(block).float() for block in blocks])
    return replace(
        split,
        points=upright(points, up),
        normals=None if split.normals is None else upright(split.normals, up),
    )


def _class_parts(data: Dataset) -> Tensor:
    """The parts that each class has: as the source declares them, or else as they occur."""
    labelled = [(split.labels, split.parts) for split in data.splits().values() if split.parts is not None]
    if len(labelled) < len(data.splits()):
        raise ValueError(
            f"{data.name} has no part labels; segmentation needs an array 'parts', one for each point"
        )
    total = max(data.num_parts, 1 + max(int(parts.max()) for _, parts in labelled))
    # Unlabelled points go to an extra column, which is then dropped.
    seen = torch.zeros(data.num_classes, total + 1, dtype=torch.bool)
    for labels, parts in labelled:
        seen[labels[:, None], parts.clamp_min(-1)] = True
    if data.class_parts is None:
        return seen[:, :-1]
    if total > data.num_parts or (seen[:, :-1] & ~data.class_parts).any():
        raise ValueError(f"{data.name} labels a point with a part that its class does not have")
    return data.class_parts
