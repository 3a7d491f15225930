"""The decisions of tools/install.py, with its commands recorded. tests/slow runs real installations."""

import shutil
import subprocess
from types import SimpleNamespace

import pytest

from tools import install


@pytest.fixture
def installer(tmp_path, monkeypatch):
    state = SimpleNamespace(commands=[], failing_argument=None, programs=set())
    for name in install.INPUT_FILES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(install.ROOT / name, tmp_path / name)

    def record_command(command):
        if state.failing_argument in command:
            raise subprocess.CalledProcessError(1, command)
        if command[1] == "venv":
            shutil.rmtree(install.ENVIRONMENT, ignore_errors=True)
            python = install.get_program(install.ENVIRONMENT, "python")
            python.parent.mkdir(parents=True)
            python.touch()
            state.commands.append(f"venv {command[-2]}")
        else:
            state.commands.append(" ".join(command[5:]))

    def run_install(extra="lab"):
        state.commands.clear()
        install.install(extra)
        return state.commands

    state.run = run_install
    monkeypatch.setattr(install, "ROOT", tmp_path)
    monkeypatch.setattr(install, "ENVIRONMENT", tmp_path / ".venv")
    monkeypatch.setattr(install, "install_uv", lambda: "uv")
    monkeypatch.setattr(install, "run_command", record_command)
    monkeypatch.setattr(shutil, "which", lambda name: name if name in state.programs else None)
    monkeypatch.delenv("UV_TORCH_BACKEND", raising=False)
    return state


FULL_INSTALLATION = ["venv 3.14", "--torch-backend cpu torch", "--editable .[lab]"]


def test_current_environment_is_kept_and_extended(installer):
    assert installer.run() == FULL_INSTALLATION
    assert installer.run() == []
    assert installer.run("dev") == ["--editable .[dev]"]


def test_dev_environment_needs_no_installation_for_lab(installer):
    installer.run("dev")
    assert installer.run("lab") == []


def test_failed_installation_is_rebuilt(installer):
    installer.failing_argument = "--editable"
    with pytest.raises(subprocess.CalledProcessError):
        installer.run()
    installer.failing_argument = None
    assert installer.run() == FULL_INSTALLATION


@pytest.mark.parametrize("name", install.INPUT_FILES)
def test_changed_input_file_rebuilds_environment(installer, name):
    installer.run()
    with (install.ROOT / name).open("a") as file:
        file.write("\n")
    assert installer.run() == FULL_INSTALLATION


def test_missing_interpreter_rebuilds_environment(installer):
    installer.run()
    install.get_program(install.ENVIRONMENT, "python").unlink()
    assert installer.run() == FULL_INSTALLATION


def test_gpu_driver_selects_matching_torch_build(installer):
    installer.programs.add("nvidia-smi")
    assert "--torch-backend auto torch" in installer.run()


def test_unreachable_torch_index_falls_back_with_message(installer, capsys):
    installer.failing_argument = "--torch-backend"
    assert installer.run() == ["venv 3.14", "torch", "--editable .[lab]"]
    assert "default build of torch" in capsys.readouterr().err


def test_explicit_torch_backend_is_not_overridden(installer, monkeypatch):
    monkeypatch.setenv("UV_TORCH_BACKEND", "cu126")
    assert installer.run() == ["venv 3.14", "torch", "--editable .[lab]"]
