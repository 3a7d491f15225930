"""Installing as users do. These need a package index and take many minutes: make test-all."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from uv import find_uv_bin

from pcaug_nb.course import STUDIES
from tools.browser import jupyterlab

ROOT = Path(__file__).parents[2]
# Colab's versions in August 2026.
COLAB = "torch==2.11.0 numpy==2.1.3 sympy==1.14.0 matplotlib==3.10.0 ipywidgets==7.7.1 traitlets==5.7.1"
COLAB += " ipykernel==6.17.1 ipython==7.34.0"
OLDEST = " ".join(
    re.findall(r'^    "(\S+>=\S+)",', (ROOT / "pyproject.toml").read_text("utf-8"), re.MULTILINE)
)
VERSIONS = {"colab": COLAB, "oldest": OLDEST.replace(">=", "==") + " ipykernel"}
FAKE_COLAB = {
    "__init__.py": "",
    "files.py": "def upload():\n    import glob\n    return dict.fromkeys(glob.glob('*.whl'))\n",
    "output.py": "def enable_custom_widget_manager():\n    pass\n",
}


def run(*command, cwd):
    # The environment's own programs first, and no trace of the checkout.
    path = f"{Path(command[0]).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "PYTHONPATH": ""}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout


def environment(folder, *packages, python=sys.executable):
    run(find_uv_bin(), "venv", "--seed", "--python", python, "env", cwd=folder)
    run(find_uv_bin(), "pip", "install", "--python", "env", "--compile-bytecode", *packages, cwd=folder)
    return folder / "env/bin"


def assert_demo_and_lab_work(programs, folder):
    assert "control" in run(programs / "pcaug-nb", "demo", "--epochs=2", "--seeds=1", cwd=folder)
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell("import pcaug_nb\npcaug_nb.course.deformation_lab()")]
    )
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    run(programs / "pcaug-nb", "notebooks", "course", cwd=folder)
    nbformat.write(notebook, folder / "course" / "lab.ipynb")
    with jupyterlab(folder / "course", programs / "python") as open_notebook:
        open_notebook("lab.ipynb").locator(".jupyter-threejs").first.wait_for()


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    run(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        ROOT,
        cwd=(folder := tmp_path_factory.mktemp("wheel")),
    )
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_course(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert sum(name.endswith(".ipynb") for name in names) == 11
    assert {f"pcaug_nb/course/records/{name}.json" for name in STUDIES} <= set(names)


def test_the_wheel_and_a_git_address_work_outside_the_checkout(wheel, tmp_path):
    programs = environment(tmp_path, f"{wheel}[lab]")
    assert_demo_and_lab_work(programs, tmp_path)
    shutil.rmtree(tmp_path / "course")
    run(programs / "pip", "install", "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}", cwd=tmp_path)
    assert_demo_and_lab_work(programs, tmp_path)


@pytest.mark.parametrize("versions", VERSIONS)
def test_every_notebook_installs_the_wheel_and_runs(versions, wheel, tmp_path):
    programs = environment(tmp_path, *VERSIONS[versions].split(), "nbclient", python="3.13")
    fake = next(tmp_path.glob("env/lib/*/site-packages")) / "google" / "colab"
    fake.mkdir(parents=True)
    for name, text in FAKE_COLAB.items():
        (fake / name).write_text(text)
    before = set(run(programs / "pip", "freeze", cwd=tmp_path).splitlines())
    shutil.copy(wheel, tmp_path)
    for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        notebook.cells.insert(0, nbformat.v4.new_code_cell("import google.colab"))
        nbformat.write(notebook, tmp_path / path.name)
        run(programs / "jupyter", "execute", path.name, cwd=tmp_path)
    assert before <= set(run(programs / "pip", "freeze", cwd=tmp_path).splitlines())


def test_pytorch_geometric_adapter_works_under_colab_versions(wheel, tmp_path):
    programs = environment(tmp_path, *COLAB.split(), f"{wheel}[pyg]", "pytest", python="3.13")
    run(programs / "python", "-c", "import torch_geometric", cwd=tmp_path)
    shutil.copy(ROOT / "tests" / "test_pipelines.py", tmp_path)
    assert "2 passed" in run(programs / "pytest", "-k", "pytorch_geometric", cwd=tmp_path)


def test_make_replaces_a_broken_environment_in_a_fresh_clone(tmp_path):
    run(shutil.which("git"), "clone", ROOT, "a clone", cwd=tmp_path)
    clone = tmp_path / "a clone"
    (clone / ".venv" / "bin").mkdir(parents=True)
    (clone / ".venv" / "bin" / "pip").touch()
    assert "control" in run(shutil.which("make"), "demo", cwd=clone)
    expected_version = (ROOT / ".python-version").read_text().strip()
    assert f"Python {expected_version}." in run(clone / ".venv/bin/python", "--version", cwd=clone)


def test_the_conda_environment_works(tmp_path):
    if not (conda := next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)):
        pytest.skip("neither conda, mamba nor micromamba is installed")
    run(conda, "env", "create", "--yes", "--file", "environment.yml", "--prefix", tmp_path / "env", cwd=ROOT)
    assert_demo_and_lab_work(tmp_path / "env" / "bin", tmp_path)
