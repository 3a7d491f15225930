import os
import shutil
import unicodedata

import numpy as np
import pytest
import torch

import pcaug_nb as pc
from pcaug_nb.data import folders


def pole(seed, count=60, axis=2):
    """Long along one axis, in its own units, far from the origin."""
    points = np.random.default_rng(seed).uniform(-1, 1, (count, 3))
    points[:, axis] *= 20
    return points * 10.0 ** (seed % 4) + 5e6


@pytest.fixture
def scans(tmp_path):
    for number in range(10):
        name = unicodedata.normalize("NFD", "théière") if number % 2 else "mug"
        path = tmp_path / "my scans" / name / f"{number}.{('ply', 'npy', 'XYZ')[number % 3]}"
        path.parent.mkdir(parents=True, exist_ok=True)
        (np.savetxt if number % 3 == 2 else pc.write_cloud)(path, pole(number, 20 + 30 * number))
    (tmp_path / "my scans" / "mug" / ".DS_Store").write_bytes(b"\0")
    return tmp_path / "my scans"


def test_mixed_formats_sizes_units_and_strays(scans):
    (scans / "mug" / "broken.ply").write_text("ply\nformat ascii 1.0\n")
    with pytest.warns(UserWarning, match="1 of the 11.*broken.ply.*cut off"):
        data = pc.load(scans, points=64, up="z")
    assert data.class_names == ["mug", "théière"]
    assert set(data.skipped) == {"mug/broken.ply", "mug/.DS_Store"}
    assert (len(data.train), len(data.test)) == (8, 2)
    torch.testing.assert_close(data.train.points.norm(dim=2).amax(1), torch.ones(8))
    assert data.train.points.std(1).argmax(1).tolist() == [1] * 8


@pytest.mark.parametrize("layout", ["{name}/{split}", "{split}/{name}"])
def test_train_and_test_folders_are_respected(tmp_path, layout):
    for number, (name, split) in enumerate([("a", "train"), ("b", "train"), ("b", "Test"), ("a", "val")]):
        pc.write_cloud(tmp_path / layout.format(name=name, split=split) / "0.npy", pole(number))
    labels = {name: split.labels.tolist() for name, split in pc.load(tmp_path, points=32).splits().items()}
    assert labels == {"train": [0, 1], "validation": [0], "test": [1]}


def test_only_changed_files_are_read_again(scans, monkeypatch):
    first, seen, original = pc.load(scans), [], folders.resampled
    monkeypatch.setattr(
        folders, "resampled", lambda file, count: seen.append(file.name) or original(file, count)
    )
    assert pc.load(scans).fingerprint() == first.fingerprint()
    assert seen == []
    status = (changed := scans / "mug" / "0.ply").stat()
    pc.write_cloud(changed, pole(99, 20), overwrite=True)
    os.utime(changed, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert pc.load(scans).fingerprint() != first.fingerprint()
    assert seen == ["0.ply"]


def test_copies_of_one_object_never_straddle_a_split(scans):
    for file in list(scans.glob("*/[0-9]*")):
        np.savetxt(file.with_suffix(".txt"), pc.read_cloud(file).points)
    for seed in range(3):
        groups = [
            set(each.groups.tolist()) for each in pc.load(scans, validation=0.3, seed=seed).splits().values()
        ]
        assert sum(map(len, groups)) == len(set.union(*groups)) == 10


def test_a_folder_of_the_wrong_level_is_explained(scans):
    shutil.rmtree(scans / "mug")
    with pytest.raises(ValueError, match="only the class"):
        pc.load(scans)


def test_arrays_in_memory():
    labels = ["a", "b"] * 5
    ragged = pc.load({"points": [pole(n, 20 + n) for n in range(10)], "labels": labels}, points=32)
    assert (ragged.train.points.shape, ragged.class_names) == ((8, 32, 3), ["a", "b"])
    points = torch.randn(10, 40, 3, requires_grad=True)
    whole = pc.load(
        {"train_points": points, "train_labels": labels, "X_test": list(points), "y_test": labels}
    )
    torch.testing.assert_close(whole.test.points, pc.geometry.normalise(points.detach()))
    with pytest.raises(ValueError, match="'lables'"):
        pc.load({"points": points, "lables": labels})


@pytest.mark.parametrize("up", ["x", "y", "z", "-x", "-y", "-z"])
def test_turning_upright_never_mirrors(up):
    matrix = pc.data.resampling.upright(torch.eye(3), up)
    assert matrix.det() == 1
    assert matrix["xyz".index(up[-1])].tolist() == [0, -1 if up[0] == "-" else 1, 0]
