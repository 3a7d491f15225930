"""From named arrays to a checked data set."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..geometry.clouds import as_batch
from .dataset import Dataset, Split, parts_between
from .resampling import resampled
from .subsets import stratified_share

Arrays = dict[str, np.ndarray]

SPLIT_WORDS = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}
FIELD_WORDS = {
    "points": ("points", "data", "xyz", "x"),
    "labels": ("labels", "label", "y", "category"),
    "normals": ("normals", "normal"),
    "parts": ("parts", "pid", "part_labels"),
    "groups": ("groups", "group"),
}
EXTRAS = ("class_names", "category_names", "part_offsets")
TEST_SHARE = 0.2


def from_memory(content: Mapping[str, Any], count: int) -> Dataset:
    """Arrays, tensors or lists by key. A list of clouds of different sizes is brought to `count` points."""
    arrays = {}
    for key, values in content.items():
        if (found := meaning(key, "train")) is None and key.lower() not in EXTRAS:
            raise ValueError(
                f"{key!r} means nothing here; the keys are like 'points', 'labels' or 'test_points'"
            )
        if found and found[1] == "points" and isinstance(values, list | tuple):
            if len({getattr(each, "shape", None) or id(each) for each in values}) > 1:
                if any((meaning(other, "train") or "  ")[1] in ("normals", "parts") for other in content):
                    raise ValueError("clouds with normals or parts must all have one size")
                values = [resampled(each, count) for each in values]
            values = list(map(_as_array, values))
        arrays[key.lower()] = _as_array(values)
    return from_splits(sort_arrays(arrays, "train", "arrays"), arrays, "arrays")


def from_splits(splits: dict[str, Arrays], extras: Arrays, source: Path | str) -> Dataset:
    """The clouds as they are. A source with no test split gets a fixed, stratified one."""
    if "train" not in splits:
        raise ValueError(
            f"{source} has no training clouds" + f", only {' and '.join(splits)} ones" * bool(splits)
        )
    try:
        names = _number_labels(splits, extras.get("class_names", extras.get("category_names")))
        checked = {name: _as_split(arrays, name) for name, arrays in splits.items()}
        if "test" not in checked:
            everything = checked["train"]
            held = stratified_share(everything, TEST_SHARE, torch.Generator().manual_seed(0), leave_one=True)
            checked["test"], checked["train"] = everything[held], everything[~held]
    except (TypeError, ValueError) as error:
        raise ValueError(f"{source}: {error}") from None
    parts = parts_between(extras["part_offsets"].tolist()) if "part_offsets" in extras else None
    name = source.resolve().name if isinstance(source, Path) else source
    return Dataset(name, names, checked["train"], checked["test"], checked.get("validation"), parts)


def meaning(key: str, default_split: str) -> tuple[str, str] | None:
    """The split and field of a key such as "label", "train_points", "X_test" or "test/data"."""
    words = re.split(r"[_/]", key.lower())
    splits = [SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS] or [default_split]
    rest = "_".join(word for word in words if word not in SPLIT_WORDS)
    return next(((splits[0], field) for field, names in FIELD_WORDS.items() if rest in names), None)


def sort_arrays(arrays: Arrays, default_split: str, path: Path | str) -> dict[str, Arrays]:
    splits: dict[str, Arrays] = {}
    for key, values in arrays.items():
        if found := meaning(key, default_split):
            fields = splits.setdefault(found[0], {})
            if found[1] in fields:
                raise ValueError(f"{path} has two arrays of {' '.join(found)}; one of them is {key!r}")
            fields[found[1]] = values
    for name, fields in splits.items():
        if missing := {"points", "labels"} - fields.keys():
            raise ValueError(f"{path} has no {' or '.join(sorted(missing))} for its {name} clouds")
    return splits


def _as_array(values: Any) -> np.ndarray:
    return np.asarray(values.detach().cpu() if isinstance(values, torch.Tensor) else values)


def _text(values: np.ndarray) -> list[str]:
    return [value.decode() if isinstance(value, bytes) else str(value) for value in values.ravel().tolist()]


def _number_labels(splits: dict[str, Arrays], class_names: np.ndarray | None) -> list[str]:
    """Replace each split's labels by class numbers from 0, and return the classes' names."""
    for name, fields in splits.items():
        labels = fields["labels"]
        if labels.ndim == 0 or labels.size != max(labels.shape):
            raise ValueError(f"the {name} labels must be one per cloud, got shape {labels.shape}")
        if labels.dtype.kind in "SUO":
            fields["labels"] = np.array(_text(labels))
        elif np.isfinite(labels).all() and (labels % 1 == 0).all() and (labels >= 0).all():
            fields["labels"] = labels.ravel().astype(np.int64)
        else:
            raise ValueError(f"the {name} labels must be text or whole numbers from 0")
    present = np.unique(np.concatenate([fields["labels"] for fields in splits.values()]))
    names = _text(present if class_names is None else class_names)
    by_position = class_names is not None and present.dtype.kind == "i"
    numbers = {str(number) if by_position else name: number for number, name in enumerate(names)}
    if unknown := [label for label in _text(present) if label not in numbers]:
        raise ValueError(f"label {unknown[0]} is not among the {len(names)} class names (numbered from 0)")
    for fields in splits.values():
        fields["labels"] = np.array([numbers[label] for label in _text(fields["labels"])], dtype=np.int64)
    return names


def _as_split(fields: Arrays, name: str) -> Split:
    points = fields["points"]
    if points.ndim != 3:
        raise ValueError(f"the {name} points must have shape (clouds, N, 3), got {points.shape}")
    if points.shape[2] > 3 and points.shape[1] > 9:
        points = points[:, :, :3]  # colours or other features follow the coordinates
    tensors = {
        "points": as_batch(_real(points), f"{name}_points"),
        "labels": torch.from_numpy(fields["labels"]),
    }
    if "normals" in fields:
        normals = as_batch(_real(fields["normals"]), f"{name}_normals").float()
        tensors["normals"] = torch.nn.functional.normalize(normals, dim=2)
    if "parts" in fields:
        tensors["parts"] = torch.from_numpy(fields["parts"].astype(np.int64))
    if "groups" in fields:
        tensors["groups"] = torch.from_numpy(np.unique(fields["groups"].ravel(), return_inverse=True)[1])
    for field in tensors.keys() & {"normals", "parts"}:
        if tensors[field].shape[1:2] != points.shape[1:2]:
            raise ValueError(f"the {name} {field} must be one per point, got shape {fields[field].shape}")
    return Split(**tensors)


def _real(values: np.ndarray) -> np.ndarray:
    """Quantised coordinates as floats wide enough to hold them exactly."""
    return values.astype(np.promote_types(values.dtype, np.float32)) if values.dtype.kind in "iu" else values
