"""Data sets of one file for each cloud, in a folder for each class."""

import os
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .arrays import SPLIT_WORDS, Arrays, from_splits
from .cache import read_all
from .dataset import Dataset
from .files import SUFFIXES
from .resampling import resampled


class Entry(NamedTuple):
    file: Path
    label: str
    split: str


def read_folder(folder: Path, count: int, class_names: Sequence[str] | None = None) -> Dataset:
    """`class/file`, `class/train/file` or `train/class/file`, at `count` points a cloud."""
    entries, strays = [], {}
    for file in _files(folder):
        parts = [unicodedata.normalize("NFC", part) for part in file.relative_to(folder).parts]
        splits = [SPLIT_WORDS[part.lower()] for part in parts[:-1] if part.lower() in SPLIT_WORDS]
        labels = [part for part in parts[:-1] if part.lower() not in SPLIT_WORDS]
        if file.name.startswith(".") or file.suffix.lower() not in SUFFIXES:
            strays[file] = "not a cloud file"
        elif not labels:
            strays[file] = "not in a class's folder"
        else:
            entries.append(Entry(file, labels[0], splits[0] if splits else "train"))
    if len({entry.label for entry in entries}) < 2:
        found = f"only the class {entries[0].label!r}" if entries else "no clouds in class folders"
        raise ValueError(f"{folder} holds {found}; name the folder that has a folder for each class")
    return read_entries(
        folder, entries, lambda file: resampled(file, count).numpy(), ("spread", count), class_names, strays
    )


def read_entries(
    folder: Path,
    entries: Sequence[Entry],
    read: Callable[[Path], np.ndarray],
    key: object,
    class_names: Sequence[str] | None,
    strays: dict[Path, str] | None = None,
) -> Dataset:
    """`read` gives a file's rows of x, y, z, perhaps followed by a normal and then a part."""
    arrays, failures = read_all([entry.file for entry in entries], read, folder.resolve(), key)
    skipped = {file.relative_to(folder).as_posix(): why for file, why in (failures | (strays or {})).items()}
    if failures:
        summary = f"{len(failures)} of the {len(entries)} cloud files in {folder} cannot be read"
        example = f"such as {': '.join(next(iter(skipped.items())))}"
        if not arrays:
            raise ValueError(f"{summary}, {example}")
        warnings.warn(f"{summary} and are listed in data.skipped, {example}", stacklevel=4)
    splits: dict[str, Arrays] = {}
    for name in dict.fromkeys(entry.split for entry in entries if entry.file in arrays):
        members = [entry for entry in entries if entry.split == name and entry.file in arrays]
        rows = np.stack([arrays[entry.file] for entry in members])
        splits[name] = {
            "points": rows[..., :3],
            "labels": np.array([entry.label for entry in members]),
            # chair.ply and chair.obj are one object, and must not land in two splits.
            "groups": np.array([str(entry.file.with_suffix("")) for entry in members]),
            **({"normals": rows[..., 3:6]} if rows.shape[2] > 3 else {}),
            **({"parts": rows[..., 6]} if rows.shape[2] > 6 else {}),
        }
    extras = {} if class_names is None else {"class_names": np.array(class_names)}
    return replace(from_splits(splits, extras, folder), skipped=skipped)


def _files(folder: Path) -> list[Path]:
    """Through links too, which is how people assemble subsets; each real folder once."""
    files, seen = [], set()
    for parent, children, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        children[:] = sorted(
            each for each in children if real not in seen and each[0] != "." and each != "__MACOSX"
        )
        files += [] if real in seen else [Path(parent, name) for name in sorted(names)]
        seen.add(real)
    return files
