import hashlib
import io
import shutil
import threading
import time
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import h5py
import numpy as np
import pytest

import pcaug_nb as pc
from pcaug_nb.data.cache import cache_folder
from pcaug_nb.data.named import NAMED, downloading
from pcaug_nb.data.named.catalogue import Download

pytestmark = pytest.mark.filterwarnings("ignore:.*results will not be comparable")


def h5(label, count=10, **more):
    with h5py.File(buffer := io.BytesIO(), "w") as file:
        file.update(
            {"data": np.random.default_rng(0).normal(size=(count, 32, 3)), "label": [label] * count, **more}
        )
    return buffer.getvalue()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


MODELNET = zipped({f"modelnet40_ply_hdf5_2048/ply_data_{split}0.h5": h5(8) for split in ("train", "test")})
SCANS = {
    f"h5_files/{folder}/{split}_objectdataset{suffix}.h5": h5(label)
    for label, (folder, suffix) in enumerate(
        (folder, suffix)
        for suffix in ("", "_augmentedrot_scale75")
        for folder in ("main_split_nobg", "main_split")
    )
    for split in ("training", "test")
}


@pytest.fixture(autouse=True)
def no_real_hosts(monkeypatch):
    for name, named in NAMED.items():
        monkeypatch.setitem(
            NAMED, name, replace(named, downloads=tuple(replace(d, urls=()) for d in named.downloads))
        )


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/stalled":
            return time.sleep(1)
        body = {
            "/html": b"<html>Sign in</html>",
            "/other": zipped({"ply_data_test0.h5": b""}),
            "/h5": h5(1),
        }.get(self.path, MODELNET)
        self.send_response(404 if self.path == "/missing" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:500] if self.path == "/cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirrors(monkeypatch):
    server, closed = (ThreadingHTTPServer(("127.0.0.1", 0), Mirror) for _ in range(2))
    closed.server_close()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(downloading, "SECONDS_OF_SILENCE", 0.3)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def use(*paths, name="modelnet40"):
        urls = tuple(
            f"http://127.0.0.1:{(closed if path == 'refused' else server).server_port}/{path}"
            for path in paths
        )
        members = {"ply_data_test0.h5": hashlib.md5(h5(8)).hexdigest()} if name == "modelnet40" else {}
        downloads = tuple(Download(each.name, urls, member_md5=members) for each in NAMED[name].downloads)
        monkeypatch.setitem(NAMED, name, replace(NAMED[name], downloads=downloads))

    yield use
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("reply", ["refused", "stalled", "cut", "html", "missing", "other"])
def test_a_bad_reply_gives_one_error_and_leaves_nothing(mirrors, reply):
    mirrors(reply)
    with pytest.raises(ConnectionError, match=r"Put modelnet40_ply_hdf5_2048\.zip") as caught:
        pc.load("modelnet40")
    assert str(cache_folder()) in str(caught.value)
    assert [path.name for path in cache_folder().rglob("*") if path.name != ".lock"] == []


def test_mirrors_are_tried_in_order_and_only_once(mirrors, capsys):
    mirrors("refused", "html", "good")
    with pytest.warns(UserWarning, match="should have 9,840"):
        data = pc.load("modelnet40")
    assert (data.name, data.num_classes, data.class_names[data.test.labels[0]]) == ("modelnet40", 40, "chair")
    assert "academic research" in capsys.readouterr().err
    assert len(pc.load("modelnet40/reduced", download=False).train) == 2


def test_a_set_behind_a_form_waits_for_consent(mirrors):
    mirrors("html", "h5", name="scanobjectnn/obj_bg")
    with pytest.raises(FileNotFoundError, match=r"forms\.gle"):
        pc.load("scanobjectnn/obj_bg")
    assert pc.load("scanobjectnn/obj_bg", download=True).test.labels[0] == 1
    with pytest.raises(FileNotFoundError):
        pc.load("scanobjectnn/obj_only")


@pytest.mark.parametrize("form", ["zip", "folder of the zip", "unpacked"])
def test_each_variant_finds_its_own_files(tmp_path, form):
    (folder := tmp_path / "my down loads").mkdir()
    (archive := folder / "h5_files.zip").write_bytes(zipped(SCANS))
    if form == "unpacked":
        shutil.unpack_archive(archive, folder)
        archive.unlink()
    sets = [
        pc.load(f"scanobjectnn/{name}", root=archive if form == "zip" else folder)
        for name in ("obj_only", "obj_bg", "pb_t50_rs")
    ]
    assert [data.class_names[data.train.labels[0]] for data in sets] == ["bag", "bin", "cabinet"]
    record = pc.fit(
        pc.models.PointNet(15, 0.05), sets[1], epochs=1, recipe=sets[1].recipe, progress=False
    ).record
    assert (record["data"]["name"], record["settings"]["data"]) == (
        "scanobjectnn/obj_bg",
        sets[1].fingerprint(),
    )
    with pytest.raises(ValueError, match="perturbed copies"):
        pc.load("scanobjectnn/pb_t50_rs", root=folder, validation=0.1)


def test_a_cut_off_archive_is_named(tmp_path):
    (tmp_path / "a.zip").write_bytes(MODELNET[:900])
    with pytest.raises(ValueError, match=r"a\.zip is cut off"):
        pc.load("modelnet40", root=tmp_path / "a.zip")


def test_shapenet_hdf5_trains_on_both_lists(tmp_path):
    (tmp_path / "hdf5_data").mkdir()
    for split in ("train", "val", "test"):
        (tmp_path / "hdf5_data" / f"ply_data_{split}0.h5").write_bytes(h5(1, pid=np.full((10, 32), 5)))
    data = pc.load("shapenetpart/hdf5", root=tmp_path, task="segmentation")
    assert (len(data.train), data.test.part_choices[0].nonzero().flatten().tolist()) == (20, [4, 5])


def test_real_meshes_stand_upright(shared):
    data = pc.load("modelnet40/off", root=shared / "data" / "layouts", points=256)
    assert [data.class_names[label] for label in data.train.labels] == ["bathtub"] * 2 + ["bed"] * 2 + [
        "stool"
    ]
    beds = data.train.points[2:4]
    assert (beds.std(1).argmin(1) == 1).all()


def test_real_resampled_rows(shared, tmp_path):
    shutil.copytree(shared / "data/layouts/modelnet40_normal_resampled/airplane", tmp_path / "airplane")
    for split in ("train", "test"):
        (tmp_path / f"modelnet40_{split}.txt").write_text("airplane_0001\n")
    data, rows = (
        pc.load("modelnet40/resampled", root=tmp_path),
        np.loadtxt(tmp_path / "airplane/airplane_0001.txt", delimiter=","),
    )
    np.testing.assert_allclose(data.test.points[0], pc.geometry.normalise(rows[:1024, :3]), atol=1e-5)
    np.testing.assert_allclose(data.test.normals[0], rows[:1024, 3:], atol=1e-3)


def test_real_part_files(shared):
    data = pc.load("shapenetpart", root=shared / "data" / "layouts", task="segmentation")
    assert (len(data.train) + len(data.test), data.num_parts) == (5, 50)
    assert data.train.part_choices.gather(1, data.train.parts).all()
