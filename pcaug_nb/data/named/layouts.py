"""Reading each published layout, given the file that marks it and the points wanted from each cloud."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ..archives import read_archive
from ..dataset import Dataset, Split, parts_between
from ..files import read_cloud
from ..folders import Entry, read_entries, read_folder

MODELNET40 = """airplane bathtub bed bench bookshelf bottle bowl car chair cone cup curtain desk door dresser
flower_pot glass_box guitar keyboard lamp laptop mantel monitor night_stand person piano plant radio
range_hood sink sofa stairs stool table tent toilet tv_stand vase wardrobe xbox""".split()  # noqa: SIM905
SCANOBJECTNN = "bag bin box cabinet chair desk display door shelf table bed pillow sink sofa toilet".split()  # noqa: SIM905
SHAPENET = {
    "02691156": "Airplane", "02773838": "Bag", "02954340": "Cap", "02958343": "Car",
    "03001627": "Chair", "03261776": "Earphone", "03467517": "Guitar", "03624134": "Knife",
    "03636649": "Lamp", "03642806": "Laptop", "03790512": "Motorbike", "03797390": "Mug",
    "03948459": "Pistol", "04099429": "Rocket", "04225987": "Skateboard", "04379243": "Table",
}  # fmt: skip
PART_OFFSETS = (0, 4, 6, 8, 12, 16, 19, 22, 24, 28, 30, 36, 38, 41, 44, 47, 50)
WITH_NORMALS = "x y z nx ny nz"


def modelnet_hdf5(marker: Path, count: int) -> Dataset:
    return read_archive(marker, MODELNET40)


def modelnet_reduced(marker: Path, count: int) -> Dataset:
    """PointMixup's loader keeps the first fifth of the rows."""
    data = modelnet_hdf5(marker, count)
    return replace(data, train=data.train[: len(data.train) // 5])


def modelnet_resampled(marker: Path, count: int) -> Dataset:
    folder, entries = marker.parent, []
    for split in ("train", "test"):
        for shape in (folder / f"modelnet40_{split}.txt").read_text("utf-8-sig").split():
            label = shape.rpartition("_")[0]
            entries.append(Entry(folder / label / f"{shape}.txt", label, split))

    def first_rows(file: Path) -> np.ndarray:
        cloud = read_cloud(file, WITH_NORMALS)
        rows = np.column_stack([cloud.points, np.asarray(cloud.normals)])
        return rows[np.arange(count) % len(rows)].astype(np.float32)

    return read_entries(folder, entries, first_rows, ("first", count), MODELNET40)


def modelnet_off(marker: Path, count: int) -> Dataset:
    return read_folder(marker.parents[2], count, MODELNET40)


def scanobjectnn(marker: Path, count: int) -> Dataset:
    return read_archive(marker, SCANOBJECTNN)


def shapenet_text(marker: Path, count: int) -> Dataset:
    """The papers train on the training and validation lists together."""
    folder, entries = marker.parents[1], []
    for listing, split in (("train", "train"), ("val", "train"), ("test", "test")):
        for shape in json.loads(marker.with_name(f"shuffled_{listing}_file_list.json").read_bytes()):
            synset, name = shape.split("/")[-2:]
            # The lists name a few shapes that the archive lacks.
            if (file := folder / synset / f"{name}.txt").exists():
                entries.append(Entry(file, SHAPENET[synset], split))

    def some_rows(file: Path) -> np.ndarray:
        cloud = read_cloud(file, f"{WITH_NORMALS} label").sample(count)
        return np.column_stack([cloud.points, np.asarray(cloud.normals), np.asarray(cloud.labels)]).astype(
            np.float32
        )

    data = read_entries(folder, entries, some_rows, ("parts", count), list(SHAPENET.values()))
    return replace(data, class_parts=parts_between(PART_OFFSETS))


def shapenet_hdf5(marker: Path, count: int) -> Dataset:
    data = read_archive(marker, list(SHAPENET.values()))
    both = [split.tensors() for split in (data.train, data.validation) if split]
    train = Split(**{name: torch.cat([each[name] for each in both]) for name in both[0]})
    return replace(data, train=train, validation=None, class_parts=parts_between(PART_OFFSETS))
