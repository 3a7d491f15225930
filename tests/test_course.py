import json
import re
import subprocess
import sys
import types
from dataclasses import replace

import nbformat
import pytest
import torch

from pcaug_nb.cli import main
from pcaug_nb.course import STUDIES, recorded
from pcaug_nb.course.checking import CORRECT, feedback
from pcaug_nb.course.exercises import EXERCISES
from pcaug_nb.course.files import source_folder
from pcaug_nb.training.identity import describe

NOTEBOOKS = {path.name: nbformat.read(path, as_version=4) for path in sorted(source_folder().glob("*.ipynb"))}
SOLUTIONS = {
    name: code
    for notebook in NOTEBOOKS.values()
    for cell in notebook.cells
    for code, name in re.findall(r"BEGIN SOLUTION.*```python\n(def (\w+).*?)```", cell.source, re.DOTALL)
}


def named(name, function):
    def answer(*arguments):
        return function(*arguments)

    answer.__name__ = name
    return answer


@pytest.mark.parametrize("name", EXERCISES)
def test_the_printed_solution_passes_and_mistakes_fail(name):
    exec(SOLUTIONS[name], scope := {"torch": torch, "functional": torch.nn.functional})
    assert feedback(scope[name]) == CORRECT
    for advice, mistake in EXERCISES[name].mistakes.items():
        assert feedback(named(name, mistake)) == f"✗ {advice}"
    assert "should be" in feedback(named(name, lambda *given: 1.02 * scope[name](*given)))
    assert "shape" in feedback(named(name, lambda *_: torch.ones(7, 7)))
    assert "return" in feedback(named(name, lambda *_: None))
    assert "ZeroDivisionError" in feedback(named(name, lambda *_: 1 / 0))


def test_changing_the_input_is_pointed_out():
    assert "changed its input" in feedback(named("z_up_to_y_up", lambda points: points.zero_()))


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_each_notebook_has_the_set_up_cell_and_its_exercises(name):
    sources = [cell.source for cell in NOTEBOOKS[name].cells]
    assert sources[1] == NOTEBOOKS["00_start_here.ipynb"].cells[1].source
    tasks = [
        each for each in sources if re.search(r"\*(Easy|Medium|Hard), \d+ minutes\.\*.*Hint", each, re.DOTALL)
    ]
    assert 3 <= len(tasks) == sum("BEGIN SOLUTION" in each for each in sources) <= 5
    assert any("raise NotImplementedError" in each for each in sources)


def test_a_students_copy_has_no_solutions(tmp_path):
    assert main(["notebooks", str(tmp_path), "--student"]) == 0
    for name, original in NOTEBOOKS.items():
        nbformat.validate(copy := nbformat.read(tmp_path / name, as_version=4))
        for mine, theirs in zip(copy.cells, original.cells, strict=True):
            assert mine.source == (
                "YOUR ANSWER HERE" if "<summary>Solution" in theirs.source else theirs.source
            )


def set_up(folder, monkeypatch, colab=True):
    """What the set-up cell asks pip to install."""
    calls, files = [], types.SimpleNamespace(upload=lambda: {"pcaug_nb-1-py3-none-any.whl": b""})
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", lambda command, check: calls.append(command[-1]))
        patch.setattr("importlib.util.find_spec", lambda name: None)
        if colab:
            patch.setitem(sys.modules, "google.colab", types.SimpleNamespace(files=files))
        exec(nbformat.read(folder / "04_backbones.ipynb", as_version=4).cells[1].source, {})
    return calls


@pytest.mark.parametrize(
    ("source", "installed", "badge"),
    [
        (None, "./pcaug_nb-1-py3-none-any.whl", None),
        ("https://github.com/a/b.git", "git+https://github.com/a/b.git", "a/b/blob/main/week%201/00_"),
        (
            "https://github.com/a/b/tree/spring/",
            "git+https://github.com/a/b@spring",
            "a/b/blob/spring/week%201/00_",
        ),
        ('https://example.org/"+x+"\\.whl', 'https://example.org/"+x+"\\.whl', None),
    ],
)
def test_the_set_up_cell_installs_the_stamped_source_on_colab_only(
    tmp_path, monkeypatch, source, installed, badge
):
    folder = tmp_path / "week 1"
    assert main(["notebooks", str(folder), *(["--source", source] if source else [])]) == 0
    assert set_up(folder, monkeypatch) == [installed]
    assert set_up(folder, monkeypatch, colab=False) == []
    opening = nbformat.read(folder / "00_start_here.ipynb", as_version=4).cells[0].source
    assert (badge in opening) if badge else ("colab-badge" not in opening)


@pytest.mark.parametrize(
    "source", ["pcaug-nb", "--index-url=x", "https://me:token@github.com/a/b", "dist/a.whl"]
)
def test_a_source_must_be_a_public_address(tmp_path, source):
    assert main(["notebooks", str(tmp_path / "new"), f"--source={source}"]) == 2
    assert not (tmp_path / "new").exists()


def without_bytecode(settings):
    """A function's code digest differs between Python versions."""
    return json.loads(json.dumps(settings), object_hook=lambda each: each | {"code": None})


@pytest.mark.parametrize("name", STUDIES)
def test_a_record_is_what_its_study_would_train(name):
    study, comparison = STUDIES[name], recorded(name)
    assert (list(comparison.records), comparison.seeds) == (list(study.methods), list(study.seeds))
    for row, method in study.methods.items():
        augment = method.get("augment") if isinstance(method, dict) else method
        for run in comparison.records[row]:
            assert (len(run["history"]), run["data"]["points"]) == (study.epochs, study.points)
            assert without_bytecode(run["settings"]["augment"]) == without_bytecode(describe(augment))


def test_the_command_records_a_study(tmp_path, monkeypatch, capsys):
    study = STUDIES["rivals"]
    small = replace(
        study,
        methods={"mix": study.methods["PointMixup"], "none": None},
        points=32,
        epochs=1,
        seeds=[3],
        settings={},
    )
    monkeypatch.setitem(STUDIES, "rivals", small)
    assert main(["record", "rivals", "--modelnet40", "shapes", "--out", str(tmp_path)]) == 0
    records = json.loads((tmp_path / "records" / "rivals.json").read_text())["records"]
    assert records["mix"][0]["topology_damage"] > 0.01 > 1e-5 > records["none"][0]["topology_damage"]
    assert main(["record", "nonsense"]) == 2
