import csv
import struct

import numpy as np
import pytest

import pcaug_nb as pc
from pcaug_nb.data.files import limits

RNG = np.random.default_rng(0)
POINTS = RNG.normal(size=(30, 3)).round(4)
SURVEY = np.array([500_000, 5_400_000, 100])


def table(form="{} {} {}", head="", points=POINTS):
    return head + "".join(form.format(*row, i=number) + "\n" for number, row in enumerate(points))


def read(folder, content, name="my scän.csv", **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return pc.read_cloud(folder / name, **options)


def test_every_sample_file_has_the_count_and_bounds_of_its_manifest(shared):
    rows = list(csv.DictReader((shared / "files" / "manifest.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) >= 54
    for row in rows:
        points = pc.read_cloud(shared / "files" / row["file"]).points
        assert (len(points), points.dtype) == (int(row["n_vertices"]), np.float64), row["file"]
        bounds = [np.array(row[key].split(), float) for key in ("bbox_min", "bbox_max")]
        np.testing.assert_allclose([points.min(0), points.max(0)], bounds, 1e-7, 1e-7, err_msg=row["file"])


def test_sample_files_keep_their_attributes(shared):
    def cloud(name):
        return pc.read_cloud(shared / "files" / name)

    for name in ("gen_coff.off", "gen_vertex_colours.obj"):
        assert cloud(name).colors[0].tolist() == [1, 0, 0]
    np.testing.assert_allclose(cloud("gen_count_line.pts").colors[0] * 255, [10, 20, 30], 1e-6)
    np.testing.assert_allclose(cloud("trimesh_points_cloudcompare.xyz").colors[0] * 255, [117, 73, 49], 1e-6)
    assert cloud("gen_modelnet_normals.txt").normals[0].tolist() == [0, 0, 1]
    assert cloud("pcl_bun0.pcd").normals.shape == (397, 3)
    assert cloud("pcl_milk_color.pcd").colors.std() > 0.05
    assert set(cloud("laspy_simple.laz").labels) == {1, 2}
    assert len(cloud("trimesh_negative_indices.obj").faces) == 12


def test_no_sample_file_with_a_declared_size_can_be_cut_off_unnoticed(shared, tmp_path):
    for path in (shared / "files").iterdir():
        if path.suffix.lower() in (".ply", ".off", ".stl", ".pcd", ".las", ".laz", ".pts"):
            content = path.read_bytes()
            # Two of the PCD files end in padding.
            for share in (0.002, 0.35, 0.35 if path.name.startswith("pypcd4_binary") else 0.8):
                with pytest.raises(ValueError, match=path.stem):
                    read(tmp_path, content[: int(share * len(content))], path.name)


@pytest.mark.parametrize(
    "content",
    [
        table("{}\t{}  {} \r"),
        table("{}, {}, {},"),
        table('"{}","{}","{}"', '"X","Y","Z"\n'),
        table("{};{};{}", "sep=;\nScan 12, room 3\n;;\nx (m);y (m);z (m)\n").replace(".", ",") + ";;\n\n",
        table('"{}";"{}";"{}"').replace(".", ",").replace(";", ","),
        table().replace(".", ","),
        table("{2},{0},{1},{i}", "\ufeffZ,x,Y,Intensity\n"),
        table("{i},{},{},{}", ",x,y,z\n"),
        table("{i},{},{},{}", ",0,1,2\n"),
        table("{},{},{}", "0,1,2\n"),
        table("P{i},{1},{0},{2},tree", "Point,Northing,Easting,Elevation,Note\n"),
        table("P{i} {} {} {}"),
        table("{:e} {:E} {:+}\n\n# between", "% made by hand\n30\n"),
        table("{}\t{}\t{}", "x\ty\tz\n").encode("utf-16"),
        table(head="Höhe über NN\n").encode("cp1252"),
        table().replace("\n", "\r").rstrip(),
    ],
    ids=range(16),
)
def test_tables_as_people_save_them(tmp_path, content):
    np.testing.assert_allclose(read(tmp_path, content).points, POINTS, 1e-12)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table("{i} {} {} {}"), "row number"),
        (table("{},{},{}").replace(".", ","), "separators or decimal marks"),
        (table("{},{},{}", "x,y,z\n").replace(".", ","), "3 names but"),
        (table("{},{},{},1.5", "a,b,c,d\n"), "which columns"),
        (table("1.234,{i};{};{};{}"), "thousands"),
        (table(head="1.5 2.5\n"), "line 1"),
        (table("{},{},{}", "1.5,,2.5\n"), "line 1"),
        (table() + "1.5 2.5", "line 31.*cut off"),
        (table() + "1 2 3 4\n" + table(), "line 31"),
        (table("{:.4f} {:.4f} {:.4f}")[:-3], "cut off"),
        (table(head="31\n"), "cut off"),
        (table("{},{},{}", "#DIV/0!,1,2\n"), "DIV/0"),
        (table("{} {}"), "three numbers"),
        ("x,y,z\n", "three numbers"),
        ("", "empty"),
    ],
    ids=range(15),
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(ValueError, match=f"scän.csv: .*{cause}"):
        read(tmp_path, content)


def test_columns_can_be_named_and_labels_can_be_words(tmp_path):
    cloud = read(tmp_path, table("{i} {} {} {} {i}"), columns="id x y z class")
    assert np.array_equal(cloud.points, POINTS)
    assert cloud.labels.tolist() == cloud.attributes["id"].tolist() == list(range(30))
    cloud = read(tmp_path, "x,y,z,Label\n0,1,2,seat\n3,4,5,back\n")
    assert [cloud.label_names[label] for label in cloud.labels] == ["seat", "back"]


def test_missing_points_are_left_out_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="left out 1 points"):
        assert np.array_equal(read(tmp_path, table(head="nan nan nan\n")).points, POINTS)


OFF = "OFF5 3 0\r\n# comment\r\n\r\n0 0 0\r\n2 0 0\r\n2 1 0\r\n0 1 0\r\n0 0 6\r\n"
OFF += "4 0 1 2 3\r\n3 0 0 1\r\n3 0 1 4\r\n"


def test_a_mesh_is_sampled_by_area(tmp_path):
    sample = read(tmp_path, OFF, "a.off").sample(20_000)
    floor = sample.points[:, 2] == 0
    assert floor.mean() == pytest.approx(2 / 8, abs=0.01)
    np.testing.assert_allclose(sample.points[floor].mean(0), [1, 0.5, 0], atol=0.03)
    np.testing.assert_allclose(sample.points[~floor].mean(0), [2 / 3, 0, 2], atol=0.04)
    assert np.array_equal(np.unique(sample.normals[floor], axis=0), [[0, 0, 1]])
    with pytest.raises(ValueError, match=r"a\.off: it is cut off"):
        read(tmp_path, OFF[:-5], "a.off")


def test_obj_keeps_its_vertices_across_materials_and_relative_corners(tmp_path):
    text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf -3 -2 -1\n"
    text += "o b\nv 0 0 1\nv 9 9 9\nusemtl b\nf 1/1 2/2 -2/3 3/1\n"
    cloud = read(tmp_path, text, "a.OBJ")
    assert cloud.points.sum(1).tolist() == [0, 1, 1, 1, 27]
    assert sorted(cloud.faces.tolist()) == [[0, 1, 2], [0, 1, 3], [0, 3, 2]]


def test_binary_ply_with_triangles_and_quads(tmp_path):
    head = "ply\nformat binary_big_endian 1.0\nelement vertex 30\n" + "".join(
        f"property float64 {a}\n" for a in "xyz"
    )
    head += "element face 2\nproperty list uchar int vertex_index\nend_header\n"
    faces = struct.pack(">B3iB4i", 3, 0, 1, 2, 4, 3, 4, 5, 6)
    cloud = read(tmp_path, head.encode() + POINTS.astype(">f8").tobytes() + faces, "a.ply")
    assert np.array_equal(cloud.points, POINTS)
    assert cloud.faces.tolist() == [[0, 1, 2], [3, 4, 5], [3, 5, 6]]


@pytest.mark.parametrize("suffix", [".ply", ".npy"])
@pytest.mark.parametrize("levels", [255, 65535])
def test_a_written_cloud_reads_back_exactly(tmp_path, suffix, levels):
    colors = (RNG.integers(0, levels, (30, 3)) / levels).astype("f4")
    faces = np.array([[0, 1, 29]]) if suffix == ".ply" else None
    cloud = pc.PointCloud(
        POINTS + SURVEY, RNG.normal(size=(30, 3)), colors, np.arange(30) - 1, faces, {"time": POINTS[:, 0]}
    )
    pc.write_cloud(path := tmp_path / "new" / f"a{suffix}", cloud)
    again = pc.read_cloud(path)
    for name in ("points", "normals", "colors", "labels", "faces"):
        assert np.array_equal(getattr(again, name), getattr(cloud, name)), name
    assert np.array_equal(again.attributes["time"], POINTS[:, 0])
    with pytest.raises(FileExistsError, match="overwrite=True"):
        pc.write_cloud(path, POINTS)
    assert pc.read_cloud(path).normals is not None


def test_another_library_reads_the_ply(tmp_path):
    import trimesh

    pc.write_cloud(tmp_path / "a.ply", pc.PointCloud(POINTS + SURVEY, faces=np.array([[0, 1, 2]])))
    mesh = trimesh.load(tmp_path / "a.ply", process=False)
    assert np.array_equal(mesh.vertices, POINTS + SURVEY)
    assert mesh.faces.tolist() == [[0, 1, 2]]


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return (open, (str(tmp_path / "sprung"), "w"))

    import torch

    np.save(tmp_path / "a.npy", np.array([Trap()]))
    np.savez(tmp_path / "a.npz", points=np.array([Trap()]), labels=[0])
    torch.save(Trap(), tmp_path / "checkpoint.pt")
    for call, name in ((pc.read_cloud, "a.npy"), (pc.load, "a.npz"), (pc.load_run, "")):
        with pytest.raises((ValueError, FileExistsError)):
            call(tmp_path / name)
    assert not (tmp_path / "sprung").exists()


def test_the_limits_are_checked_before_parsing(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="limit is 50,000,000"):
        read(tmp_path, "ply\nformat ascii 1.0\nelement vertex 99999999999\n", "a.ply")
    monkeypatch.setattr(limits, "MOST_BYTES", 100)
    with pytest.raises(ValueError, match="tiles"):
        read(tmp_path, table())
    np.save(tmp_path / "a.npy", POINTS.T[:, :10].astype("i1"))
    monkeypatch.undo()
    with pytest.raises(ValueError, match="row for each point"):
        pc.read_cloud(tmp_path / "a.npy")


def test_a_room_keeps_its_labels_and_survives_a_stray_byte(tmp_path):
    (tmp_path / "Annotations").mkdir()
    rows = "1.0 2.0 3.0 255 0 0\n" * 200
    (tmp_path / "Annotations" / "ceiling_1.txt").write_text(rows + "1.0 2.0 3.0 185\x00187 0\n")
    (tmp_path / "Annotations" / "stairs_1.txt").write_text(rows)
    with pytest.warns(UserWarning, match="1 damaged"):
        room = pc.read_cloud(tmp_path)
    assert [room.label_names[label] for label in room.labels[[0, -1]]] == ["ceiling", "clutter"]
    assert (len(room), room.colors[0].tolist()) == (400, [1, 0, 0])


def test_a_real_kitti_scan_has_its_road_below_the_sensor(shared):
    scan = pc.read_cloud(shared / "data/layouts/semantickitti/sequences/00/velodyne/000000.bin")
    road = scan.points[scan.labels == scan.label_names.index("road")]
    assert len(scan) == 124_668
    assert np.median(road[:, 2]) == pytest.approx(-1.73, abs=0.15)


def test_a_real_room_keeps_its_floor_flat_and_its_labels(shared):
    room = pc.read_cloud(shared / "data" / "s3dis_room.npz")
    moved = pc.CloudTransform(pc.SceneSinPoint(amplitude=0.3), seed=0)(room)
    floor = moved.labels == moved.label_names.index("floor")
    assert moved.points[floor, 2].std() < 2 * room.points[floor, 2].std() < 0.05
    assert 0.02 < abs(moved.points - room.points).max() <= 0.3
