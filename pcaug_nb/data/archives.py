"""Data sets stored as arrays: one .npz file, or .h5 files named as the benchmarks name them."""

import re
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from .arrays import EXTRAS, SPLIT_WORDS, Arrays, from_splits, meaning, sort_arrays
from .dataset import Dataset

HDF5_SUFFIXES = (".h5", ".hdf5")
# A split's name, as a whole word, with the number of its shard.
SPLIT_IN_NAME = re.compile(rf"(?<![a-z])({'|'.join(SPLIT_WORDS)})(?![a-z])(?:[_-]?\d+)?")


def read_archive(path: Path, class_names: Sequence[str] | None = None) -> Dataset:
    if path.is_dir() or path.suffix.lower() in HDF5_SUFFIXES:
        splits, extras = _read_hdf5_set(path)
    elif path.suffix.lower() == ".npz":
        extras = _read_file(path)
        splits = sort_arrays(extras, "train", path)
    else:
        raise ValueError(
            f"{path}: a data set is a folder, an .npz file or an .h5 file; for one cloud use read_cloud"
        )
    return from_splits(splits, extras | ({"class_names": np.array(class_names)} if class_names else {}), path)


def _read_file(path: Path) -> Arrays:
    """The arrays that mean something here, by lower-case key. Others are never read."""
    try:
        if path.suffix.lower() == ".npz":
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
                return _wanted(archive, list(archive), path)
        import h5py

        with h5py.File(path, "r") as file:
            keys: list[str] = []
            file.visit(lambda key: keys.append(key) if isinstance(file[key], h5py.Dataset) else None)
            return _wanted(file, keys, path)
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} cannot be read; it may be cut off or of another format ({error})") from None


def _wanted(archive: Mapping[str, np.ndarray], keys: list[str], path: Path) -> Arrays:
    arrays = {}
    for key in keys:
        if key.lower() in EXTRAS or meaning(key, "train"):
            try:
                arrays[key.lower()] = np.asarray(archive[key])
            except ValueError as error:
                raise ValueError(
                    f"{path}: {key!r} must be a plain array of numbers or text ({error})"
                ) from None
    if not arrays.keys() - set(EXTRAS):
        raise ValueError(f"{path} has no 'points' (or 'data') and 'labels' (or 'label'); its keys are {keys}")
    return arrays


def _read_hdf5_set(path: Path) -> tuple[dict[str, Arrays], Arrays]:
    """A file stands for all the files beside it whose names differ only in split and shard number."""
    folder = path if path.is_dir() else path.parent
    families: dict[str, list[Path]] = {}
    for file in sorted(folder.iterdir()):
        if file.suffix.lower() in HDF5_SUFFIXES and (file == path or not file.name.startswith(".")):
            families.setdefault(_family(file), []).append(file)
    if path.is_dir() and len(families) != 1:
        examples = ", ".join(files[0].name for files in families.values())
        problem = f"several sets of .h5 files; name one file: {examples}" if families else "no .h5 files"
        raise ValueError(f"{path} holds {problem}")

    shards: dict[str, list[Arrays]] = {}
    extras: Arrays = {}
    for file in next(iter(families.values())) if path.is_dir() else families[_family(path)]:
        named, arrays = SPLIT_IN_NAME.search(file.stem.lower()), _read_file(file)
        extras |= {key: arrays[key] for key in EXTRAS if key in arrays}
        for name, fields in sort_arrays(arrays, SPLIT_WORDS[named[1]] if named else "train", file).items():
            shards.setdefault(name, []).append(fields)
    if "class_names" not in extras and (listing := folder / "shape_names.txt").exists():
        lines = listing.read_text(encoding="utf-8-sig").splitlines()
        extras["class_names"] = np.array([line.strip() for line in lines if line.strip()])
    return {name: _join(parts, path) for name, parts in shards.items()}, extras


def _family(file: Path) -> str:
    return SPLIT_IN_NAME.sub("*", file.name.lower(), count=1)


def _join(shards: list[Arrays], path: Path) -> Arrays:
    shapes = {shard["points"].shape[1:] for shard in shards}
    if len(shapes) > 1:
        raise ValueError(f"{path}: its files hold clouds of different shapes, {sorted(shapes)}")
    common = [field for field in shards[0] if all(field in shard for shard in shards)]
    return {field: np.concatenate([shard[field] for shard in shards]) for field in common}
