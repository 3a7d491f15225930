"""The commands `lab`, `notebooks`, `demo` and `device`."""

import importlib.util
import subprocess
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from ..augment import SinPoint
from ..checks import require_count
from ..course.files import copy_course, source_folder
from ..da2 import DA2
from ..data import load
from ..models import PointNet
from ..training import compare
from ..training.hardware import describe_device


def add_commands(commands: Any) -> None:
    lab = commands.add_parser("lab", help="open the course in JupyterLab; further options go to JupyterLab")
    lab.add_argument("--folder", type=Path, help="work on a copy of the course in this folder")
    lab.set_defaults(run=_lab)

    notebooks = commands.add_parser("notebooks", help="copy the course into a folder, overwriting nothing")
    notebooks.add_argument("folder", type=Path)
    notebooks.add_argument("--student", action="store_true", help="take the solutions out")
    notebooks.add_argument("--source", metavar="URL", help="the git repository or wheel that Colab installs")
    notebooks.set_defaults(run=_notebooks)

    demo = commands.add_parser("demo", help="train a baseline, SinPoint and DA² and print a table")
    demo.add_argument("--epochs", type=int, default=15, help="per run (default: %(default)s)")
    demo.add_argument("--seeds", type=int, default=3, help="runs per method (default: %(default)s)")
    demo.set_defaults(run=_demo)

    device = commands.add_parser("device", help="print the device that training uses, and any GPU problem")
    device.set_defaults(run=lambda _: print(describe_device()))


def _lab(options: Namespace) -> None:
    if importlib.util.find_spec("jupyterlab") is None:
        raise ModuleNotFoundError("JupyterLab is not installed; run: pip install jupyterlab")
    from jupyterlab.labapp import main as launch

    folder = options.folder
    if folder is None and source_folder().parent.name == "course":
        # An installed package is no place for a student's work: the next upgrade would replace it.
        folder = Path("pcaug-course")
    # A folder with notebooks may be a student's edition, which must not gain solutions.
    if folder is not None and not any(folder.glob("*.ipynb")):
        copy_course(folder)
    settings = [
        f"--ServerApp.root_dir={(folder or source_folder()).resolve()}",
        "--LabApp.default_url=/lab/tree/00_start_here.ipynb",
        # In a container, root is often the only user. The server still needs its token.
        "--ServerApp.allow_root=True",
    ]
    # In a child process, so that the server holds no GPU memory while the notebooks train.
    subprocess.run([sys.executable, "-m", "pcaug_nb", "device"], check=False)
    launch([*settings, *options.others])


def _notebooks(options: Namespace) -> None:
    copied, kept = copy_course(options.folder, student=options.student, source=options.source)
    print(f"Copied {len(copied)} notebooks to {options.folder}.")
    if kept:
        print(f"Left as they were, with any solutions in them: {', '.join(path.name for path in kept)}")


def _demo(options: Namespace) -> None:
    require_count("epochs", options.epochs, 2)
    print(describe_device(), file=sys.stderr)
    methods = {"baseline": None, "SinPoint": SinPoint(), "DA²": DA2()}
    settings = {"seeds": options.seeds, "epochs": options.epochs, "evaluate_every": options.epochs}
    print(compare(partial(PointNet, width=0.25), load("shapes", points=128), methods, **settings))
