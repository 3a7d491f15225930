"""The commands `train`, `predict` and `record`."""

import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

from .. import augment, models
from ..atomic import replace_file
from ..checks import require_choice
from ..da2 import DA2
from ..data import load
from ..ranks import Ranks
from ..training import RECIPES, Comparison, compare, load_run
from ..training.compare import run_folder
from ..training.hardware import describe_device
from ..training.tables import Table

MODELS = {name.lower(): name for name in ("PointNet", "PointNet2", "DGCNN", "PointNeXt", "PointMLP", "PCT")}
METHODS: dict[str, Callable[[], augment.Method | None]] = {
    "baseline": lambda: None,
    "sinpoint": augment.SinPoint,
    "sinpoint-msf": partial(augment.SinPoint, anchors=4),
    "sinpoint-paper": augment.SinPoint.paper,
    "sinpoint-released": augment.SinPoint.released,
    "shears": augment.SineShears,
    "da2": DA2,
    "da2-sine": partial(DA2, augmenter="sine"),
    "da2-released": DA2.released,
    "pointwolf": augment.PointWOLF,
    "augtune": augment.AugTune,
    "pointmixup": augment.PointMixup,
    "rsmix": augment.RSMix,
    "pointcutmix-k": augment.PointCutMix,
    "pointcutmix-r": partial(augment.PointCutMix, "R"),
    "sagemix": augment.SageMix,
    "wolfmix": augment.WOLFMix,
    "pointaugment": augment.PointAugment,
}
LOAD_OPTIONS = ("points", "fraction", "validation", "task", "up", "root", "download")
COMPARE_OPTIONS = ("seeds", "epochs", "recipe", "robustness", "device", "workers", "out")
UP_HELP = "the axis that points up in your files: x, y, z, or as in --up=-y"


def add_commands(commands: Any) -> None:
    train = commands.add_parser("train", help="compare methods on a data set; also runs under torchrun")
    add = train.add_argument
    add("data", help='"shapes", a name such as "modelnet40", class folders, or an .npz or .h5 file')
    add("--model", type=str.lower, choices=MODELS, default="dgcnn", help="default: %(default)s")
    add("--width", type=float, default=1.0, help="1, the default, is the published size")
    add(
        "--methods",
        type=str.lower,
        nargs="+",
        choices=METHODS,
        default=["baseline", "sinpoint"],
        metavar="METHOD",
        help=f"the first is the baseline; by default baseline and sinpoint. Any of: {', '.join(METHODS)}",
    )
    add("--seeds", type=int, default=5, help="runs per method (default: %(default)s)")
    add("--epochs", type=int, default=30, help="default: %(default)s")
    add("--recipe", choices=RECIPES, default="default")
    add("--no-conventional", action="store_true", help="leave out scale and shift")
    add("--robustness", action="store_true", help="also test under corruptions")
    add("--points", type=int, help="per cloud (default: 1024)")
    add("--fraction", type=float, default=1.0, help="the share of the training set to use")
    add(
        "--validation",
        type=float,
        default=0.0,
        help="set this share aside, and score on it instead of the test split",
    )
    add("--task", choices=("classification", "segmentation"), default="classification")
    add("--up", help=UP_HELP)
    add("--root", help="where a named set's archive or folder is")
    add("--download", action="store_true", default=None, help="fetch a set whose terms you have accepted")
    add("--device", help="such as cpu or cuda:1")
    add("--workers", type=int, help="runs at a time")
    add("--out", type=Path, default=Path("runs"), help="for checkpoints and tables (default: %(default)s)")
    train.set_defaults(run=_train)

    predict = commands.add_parser("predict", help="label files with a trained run, as CSV")
    predict.add_argument("folder", type=Path, help="the folder of one run, which holds checkpoint.pt")
    predict.add_argument("files", type=Path, nargs="+")
    predict.add_argument("--up", help=f"{UP_HELP}; by default as in training")
    predict.add_argument("--device")
    predict.set_defaults(run=_predict)

    record = commands.add_parser("record", help="train the course's recorded studies again")
    record.add_argument("studies", nargs="*", help="by default all")
    record.add_argument("--modelnet40", default="modelnet40", metavar="SOURCE", help="default: the named set")
    record.add_argument(
        "--shapenetpart", default="shapenetpart", metavar="SOURCE", help="default: the named set"
    )
    record.add_argument("--out", type=Path, default=Path("runs/studies"), help="default: %(default)s")
    record.set_defaults(run=_record)


def _train(options: Namespace) -> None:
    name = MODELS[options.model] + "Segmenter" * (options.task == "segmentation")
    if not hasattr(models, name):
        raise ValueError("segmentation has the models pointnet, pointnet2 and dgcnn")
    _print_device(options.device)
    comparison = compare(
        partial(getattr(models, name), width=options.width),
        load(options.data, **{key: getattr(options, key) for key in LOAD_OPTIONS}),
        {method: METHODS[method]() for method in options.methods},
        split="validation" if options.validation else "test",
        conventional=None if options.no_conventional else "auto",
        **{key: getattr(options, key) for key in COMPARE_OPTIONS},
    )
    if Ranks.current().rank == 0:
        # Write the files first, because printing fails if the reader of a pipe has exited.
        _export(comparison, options.out)
        print(comparison)
        example = run_folder(options.out, options.methods[-1], 0)
        print(f"\nThe table is in {options.out} in four formats. Each run has a folder like {example}")


def _print_device(device: str | None) -> None:
    description = describe_device(device)
    if Ranks.current().rank == 0:
        print(description, file=sys.stderr)


def _export(comparison: Comparison, folder: Path) -> None:
    comparison.save(folder / "comparison.json")
    for suffix, text in {
        "csv": comparison.to_csv(),
        "md": comparison.to_markdown(),
        "tex": comparison.to_latex(),
    }.items():
        replace_file(folder / f"comparison.{suffix}", methodcaller("write", text.encode()))


def _predict(options: Namespace) -> None:
    labels = load_run(options.folder, device=options.device).label(*options.files, up=options.up)
    rows = [
        [str(file), name, round(share, 4)] for file, (name, share) in zip(options.files, labels, strict=True)
    ]
    print(Table(["file", "class", "probability"], rows).to_csv(), end="")


def _record(options: Namespace) -> None:
    from ..course.recordings import record
    from ..course.studies import STUDIES

    for name in options.studies:
        require_choice("each study", name, STUDIES)
    _print_device(None)
    for name in options.studies or STUDIES:
        print(
            record(name, getattr(options, STUDIES[name].data), options.out, options.out / "records"),
            end="\n\n",
        )
