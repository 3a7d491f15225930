"""What nbval does not check: that the stored notebooks are fit to hand out."""

import re
import subprocess
import sys

import nbformat
import pytest

from pcaug_nb.course.files import source_folder

NOTEBOOKS = sorted(source_folder().glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_stored_notebook_is_run_small_and_needs_no_widget_state(path):
    text = path.read_text("utf-8")
    notebook = nbformat.reads(text, as_version=4)
    nbformat.validate(notebook)
    assert len(text) < 2_000_000
    assert "vnd.jupyter.widget" not in text
    assert all((path.parent / target).exists() for target in re.findall(r"\]\((\w+\.ipynb)\)", text))
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        assert cell.execution_count
        assert all(output.get("name") != "stderr" for output in cell.outputs)
        if (
            re.search(r"pc\.(show|viz\.explore|course\.deformation_lab)\(", cell.source)
            and "def " not in cell.source
        ):
            assert any("image/png" in output.get("data", {}) for output in cell.outputs)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_imports_pcaug_nb_before_torch(path):
    text = path.read_text("utf-8")
    assert text.index("import pcaug_nb") < re.search(r"(import|from) torch", text).start()


@pytest.mark.parametrize(
    ("change", "passes"),
    [
        (
            lambda source: source + "\nimport warnings; warnings.warn('deprecated')" * ("import " in source),
            True,
        ),
        (lambda source: source.replace("A * sp.sin(", "A * sp.cos("), False),
    ],
    ids=["a new warning", "a wrong formula"],
)
def test_nbval_minds_results_and_not_warnings(tmp_path, change, passes):
    notebook = nbformat.read(NOTEBOOKS[0], as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    notebook.cells = [cell for cell in code if "import " in cell.source or "sp.symbols" in cell.source]
    for cell in notebook.cells:
        cell.source = change(cell.source)
    nbformat.write(notebook, tmp_path / "changed.ipynb")
    (tmp_path / "conftest.py").write_text((source_folder().parent / "conftest.py").read_text())
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "changed.ipynb"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == (0 if passes else 1)
