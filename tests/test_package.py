import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pcaug_nb.cli import main

PACKAGE = Path(__file__).parents[1] / "pcaug_nb"
LAYERS = ["geometry", "deform", "theory", "viz", "data", "models", "augment", "da2", "training", "course"]


def test_importing_loads_no_plotting_or_algebra():
    code = (
        "import sys, pcaug_nb; print({'sympy', 'matplotlib', 'ipywidgets', 'pythreejs'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        depth = len(path.relative_to(PACKAGE).parts)
        nodes = [
            node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.ImportFrom)
        ]
        imported = {
            (node.module or node.names[0].name).split(".")[0] for node in nodes if node.level == depth
        }
        assert not imported & set(LAYERS[LAYERS.index(layer) + 1 :]), path


def test_the_demo_prints_a_row_for_each_method(capsys):
    assert main(["demo", "--epochs", "2", "--seeds", "1"]) == 0
    rows = {line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines() if line}
    assert [rows[name][-2] for name in ("baseline", "SinPoint", "DA²")] == ["1,200", "2,400", "1,200"]
    assert main(["demo", "--seeds", "0"]) == 2


def test_copying_the_course_keeps_a_students_work(tmp_path):
    assert main(["notebooks", str(tmp_path)]) == 0
    start = tmp_path / "00_start_here.ipynb"
    assert start.exists()
    start.write_text("my work")
    assert main(["notebooks", str(tmp_path)]) == 0
    assert start.read_text() == "my work"


def test_train_prints_its_table_to_a_cp1252_pipe_and_writes_four_files(tmp_path):
    arguments = "train shapes --model pointnet --width 0.1 --points 32 --fraction 0.1 --seeds 2 --epochs 1"
    done = subprocess.run(
        [sys.executable, "-m", "pcaug_nb", *arguments.split(), "--out", tmp_path / "runs−ω点"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.startswith("Device: ")
    assert " ± " in done.stdout
    assert r"runs-omega\u70b9" in done.stdout
    assert {path.suffix for path in tmp_path.glob("*/comparison.*")} == {".json", ".csv", ".md", ".tex"}
