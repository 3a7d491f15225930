"""Where each named set comes from, on what terms, and how it is recognised."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..dataset import Dataset
from . import layouts

HUB = "https://huggingface.co/datasets"


@dataclass(frozen=True)
class Download:
    """One file, its mirrors in order, and its checksum or those of its members."""

    name: str
    urls: tuple[str, ...]
    checksum: str | None = None
    member_md5: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Named:
    """`marker` is the end of the path of one file of the set, and `members` that of all that are needed."""

    read: Callable[[Path, int], Dataset]
    marker: str
    archive: str
    sizes: tuple[int, int]
    terms: str
    downloads: tuple[Download, ...] = ()
    members: str = "*"
    needs_consent: bool = False
    has_copies: bool = False
    up: str = "y"
    recipe: str = "sinpoint-modelnet40"


MODELNET_TERMS = (
    "ModelNet40 (Wu et al., 2015) is for academic research only; the meshes' authors keep the copyright."
)
SCANOBJECTNN_TERMS = "ScanObjectNN's authors (Uy et al., 2019) ask you to accept their terms at https://forms.gle/ZZRnnmaUdwfRucoy7"
SHAPENET_TERMS = (
    "ShapeNetPart (Yi et al., 2016) is for non-commercial research and education, "
    "on a request approved at https://shapenet.org"
)

HDF5_ZIP, SHAPENET_ZIP = (
    "modelnet40_ply_hdf5_2048.zip",
    "shapenetcore_partanno_segmentation_benchmark_v0_normal.zip",
)
HDF5 = Download(
    HDF5_ZIP,
    (
        f"{HUB}/Msun/modelnet40/resolve/main/{HDF5_ZIP}",
        f"https://github.com/ma-xu/pointMLP-pytorch/releases/download/Modenet40_dataset/{HDF5_ZIP}",
    ),
    member_md5={
        "ply_data_train0.h5": "3176385ffc31a7b6b5af22191fd920d1",
        "ply_data_train1.h5": "e3f613fb500559403b34925112754dc4",
        "ply_data_train2.h5": "0c56e233a090ff87c3049d4ce08e7d8b",
        "ply_data_train3.h5": "9d2af465adfa33a3285c369f3ca66c45",
        "ply_data_train4.h5": "dff38de489b2c41bfaeded86c2208984",
        "ply_data_test0.h5": "e9732e6d83b09e79e9a7617df058adee",
        "ply_data_test1.h5": "aba4b12a67c34391cc3c015a6f08ed4b",
    },
)
OFF = Download(
    "ModelNet40.zip",
    ("http://modelnet.cs.princeton.edu/ModelNet40.zip",),
    "md5:79bcee68fdf02f581938ba15f4cdca51",
)
SHAPENET = Download(
    SHAPENET_ZIP,
    tuple(
        f"{HUB}/{repository}/resolve/main/{SHAPENET_ZIP}"
        for repository in ("cminst/ShapeNet", "wangps/shapenet_segmentation")
    ),
    "sha256:0e26411700bae2da38ee8ecc719ba4db2e6e0133486e258665952ad5dfced0fe",
)


def _scanobjectnn(folder: str, suffix: str, sizes: tuple[int, int]) -> Named:
    # OBJ_ONLY and OBJ_BG have the same file names, so the folder is part of the marker.
    files = [f"{folder}/{split}_objectdataset{suffix}.h5" for split in ("training", "test")]
    return Named(
        layouts.scanobjectnn,
        files[0],
        "h5_files.zip",
        sizes,
        SCANOBJECTNN_TERMS,
        tuple(Download(file, (f"{HUB}/cminst/ScanObjectNN/resolve/main/{file}",)) for file in files),
        members=f"{folder}/*_objectdataset{suffix}.h5",
        needs_consent=True,
        has_copies=bool(suffix),
        recipe="sinpoint-scanobjectnn",
    )


MODELNET = Named(
    layouts.modelnet_hdf5, "modelnet40*/ply_data_train0.h5", HDF5_ZIP, (9840, 2468), MODELNET_TERMS, (HDF5,)
)
NAMED = {
    "modelnet40": MODELNET,
    "modelnet40/reduced": replace(MODELNET, read=layouts.modelnet_reduced, sizes=(1968, 2468)),
    "modelnet40/resampled": Named(
        layouts.modelnet_resampled,
        "modelnet40_train.txt",
        "modelnet40_normal_resampled.zip",
        (9843, 2468),
        MODELNET_TERMS,
    ),
    "modelnet40/off": Named(
        layouts.modelnet_off,
        "bathtub/train/bathtub_0001.off",
        OFF.name,
        (9843, 2468),
        MODELNET_TERMS,
        (OFF,),
        up="z",
    ),
    "scanobjectnn/obj_only": _scanobjectnn("main_split_nobg", "", (2309, 581)),
    "scanobjectnn/obj_bg": _scanobjectnn("main_split", "", (2309, 581)),
    "scanobjectnn/pb_t50_rs": _scanobjectnn("main_split", "_augmentedrot_scale75", (11416, 2882)),
    "shapenetpart": Named(
        layouts.shapenet_text,
        "train_test_split/shuffled_train_file_list.json",
        SHAPENET_ZIP,
        (14007, 2874),
        SHAPENET_TERMS,
        (SHAPENET,),
        needs_consent=True,
        recipe="dgcnn",
    ),
    "shapenetpart/hdf5": Named(
        layouts.shapenet_hdf5,
        "*hdf5_data/*val0.h5",
        "shapenet_part_seg_hdf5_data.zip",
        (14007, 2874),
        SHAPENET_TERMS,
        recipe="dgcnn",
    ),
}
