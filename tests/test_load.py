import h5py
import numpy as np
import pytest
import torch

import pcaug_nb as pc

POINTS = np.random.default_rng(0).normal(size=(60, 40, 3))
LABELS = np.arange(60) % 3
CLEAN = {
    "train_points": POINTS[:45],
    "train_labels": LABELS[:45],
    "test_points": POINTS[45:],
    "test_labels": LABELS[45:],
}


def npz(folder, **arrays):
    np.savez(folder / "my données.npz", **arrays)
    return folder / "my données.npz"


def h5(path, rows, **more):
    with h5py.File(path, "w") as file:
        file.update({"data": POINTS[rows], "label": LABELS[rows, None].astype("u1"), **more})
    return path


def assert_is_clean(data):
    centred = POINTS - POINTS.mean(1, keepdims=True)
    expected = centred / np.linalg.norm(centred, axis=2).max(1)[:, None, None]
    np.testing.assert_allclose(torch.cat([data.train.points, data.test.points]), expected, atol=1e-5)
    assert torch.cat([data.train.labels, data.test.labels]).tolist() == LABELS.tolist()
    assert (len(data.train), data.num_classes) == (45, 3)


@pytest.mark.parametrize(
    ("points", "labels"),
    [
        (lambda x: x, lambda y: y),
        (lambda x: x.astype(">f4"), lambda y: y[:, None].astype("u1")),
        (lambda x: x + 5.4e6, lambda y: y + 1.0),
        (lambda x: (x * 1e6).astype("i4"), lambda y: np.array(["a", "b", "é"])[y]),
        (lambda x: np.concatenate([x, 255 + x], 2), lambda y: np.array([b"a", b"b", b"c"])[y]),
        (np.asfortranarray, lambda y: 10 * y),
    ],
)
def test_arrays_as_people_save_them(tmp_path, points, labels):
    arrays = {key: (points if "points" in key else labels)(values) for key, values in CLEAN.items()}
    assert_is_clean(pc.load(npz(tmp_path, **arrays)))


def test_other_key_names(tmp_path):
    keys = ["X_train", "y_train", "Test_Data", "test_label"]
    extra = {"notes": np.array([{}], dtype=object)}
    assert_is_clean(pc.load(npz(tmp_path, **dict(zip(keys, CLEAN.values(), strict=True)), **extra)))


def test_modelnet_shards_from_the_folder_or_from_one_file(tmp_path):
    h5(tmp_path / "ply_data_train0.h5", slice(20))
    h5(tmp_path / "ply_data_train1.h5", slice(20, 45), faceId=np.zeros(25))
    shard = h5(tmp_path / "ply_data_test0.h5", slice(45, 60))
    (tmp_path / "._ply_data_test0.h5").write_text("left by macOS")
    (tmp_path / "shape_names.txt").write_bytes(b"\xef\xbb\xbfairplane\r\nbed\r\ncar\r\n\r\n")
    for source in (tmp_path, shard):
        assert_is_clean(data := pc.load(source))
        assert data.class_names == ["airplane", "bed", "car"]


def test_scanobjectnn_variants_are_never_mixed(tmp_path):
    wanted = h5(tmp_path / "training_objectdataset.h5", slice(45))
    h5(tmp_path / "test_objectdataset.h5", slice(45, 60))
    h5(tmp_path / "training_objectdataset_augmentedrot.h5", slice(9))
    assert_is_clean(pc.load(wanted))
    with pytest.raises(ValueError, match="several sets"):
        pc.load(tmp_path)


def test_shares_are_stratified_and_disjoint_and_the_test_split_is_fixed(tmp_path):
    path = npz(tmp_path, points=POINTS, labels=LABELS)
    data = pc.load(path, validation=0.25, fraction=0.5)
    counts = {name: split.labels.bincount().tolist() for name, split in data.splits().items()}
    assert counts == {"train": [6] * 3, "validation": [4] * 3, "test": [4] * 3}
    assert len(torch.cat([split.points for split in data.splits().values()]).unique(dim=0)) == 42
    assert torch.equal(pc.load(path, seed=5).test.points, data.test.points)


def test_fewer_points_still_cover_clouds_stored_line_by_line(tmp_path):
    points = np.random.default_rng(0).uniform(-1, 1, (10, 400, 3))
    points[..., 0].sort(1)
    data = pc.load(npz(tmp_path, points=points, labels=np.arange(10) % 2), points=64)
    spread = data.train.points.std(1)
    assert (spread[:, 0] / spread[:, 1]).min() > 0.7


def test_real_modelnet_keeps_its_farthest_point_prefix(modelnet40):
    data = pc.load(modelnet40, points=128, fraction=0.2)
    assert (len(data.train), len(data.test), data.class_names[8]) == (1970, 2468, "chair")
    prefix = np.load(modelnet40)["test_points"][:, :128].astype(float)
    np.testing.assert_allclose(data.test.points, pc.geometry.normalise(prefix), atol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"train_points": POINTS[:45].swapaxes(1, 2)}, "channels-first"),
        ({"train_points": POINTS[:45] * np.nan}, "NaN"),
        ({"train_points": POINTS[:45].astype(object)}, "plain array"),
        ({"train_labels": LABELS[:44]}, "45 clouds but 44"),
        ({"train_labels": np.eye(3)[LABELS[:45]]}, "one per cloud"),
        ({"train_labels": LABELS[:45] - 1}, "whole numbers"),
        ({"class_names": np.array(["a", "b"])}, "label 2"),
        ({"train_data": POINTS[:45]}, "two arrays"),
    ],
)
def test_bad_arrays_are_named(tmp_path, change, message):
    with pytest.raises(ValueError, match=f"données.*{message}"):
        pc.load(npz(tmp_path, **{**CLEAN, **change}))


def test_cut_off_files_and_impossible_requests_are_named(tmp_path):
    with pytest.raises(ValueError, match="more than the 40"):
        pc.load(npz(tmp_path, **CLEAN), points=41)
    with pytest.raises(ValueError, match="fraction"):
        pc.load("shapes", fraction=20)
    with pytest.raises(FileNotFoundError, match="shapes/scanned"):
        pc.load("shape")
    for path in (npz(tmp_path, **CLEAN), h5(tmp_path / "set.h5", slice(60))):
        path.write_bytes(path.read_bytes()[:5000])
        with pytest.raises(ValueError, match="cut off"):
            pc.load(path)
