"""Create or update .venv with uv, on the Python version in .python-version.

Any Python from 3.9 runs this script, so it uses only the standard library of that version.
"""

import argparse
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
UV_ENVIRONMENT = ROOT / ".uv"
INPUT_FILES = ("pyproject.toml", ".python-version", "tools/install.py")
# The NVIDIA and AMD drivers install these programs.
GPU_DRIVER_PROGRAMS = ("nvidia-smi", "rocm_agent_enumerator")


def install(extra: str) -> None:
    """Install the project with `extra`. Rebuild the environment if it is incomplete or outdated."""
    stamp_prefix = f"installed-{compute_fingerprint()}"
    stamp = ENVIRONMENT / f"{stamp_prefix}-{extra}"
    is_current = any(ENVIRONMENT.glob(f"{stamp_prefix}-*")) and get_program(ENVIRONMENT, "python").exists()
    if is_current and stamp.exists():
        return
    uv = install_uv()
    pip_install = [uv, "pip", "install", "--python", str(ENVIRONMENT)]
    if not is_current:
        python_version = (ROOT / ".python-version").read_text().strip()
        # --seed adds pip, which %pip needs in a notebook.
        run_command(
            [uv, "venv", "--clear", "--force", "--seed", "--python", python_version, str(ENVIRONMENT)]
        )
        install_torch(pip_install)
    run_command([*pip_install, "--editable", f".[{extra}]"])
    # The stamp is written last, so an installation that fails is never taken for a complete one.
    stamp.touch()
    if extra == "dev":
        # dev includes lab, so the course then opens without a network.
        (ENVIRONMENT / f"{stamp_prefix}-lab").touch()


def compute_fingerprint() -> str:
    """Hash the inputs of the installation, and the clone's path, which the environment's scripts contain."""
    contents = [os.fsencode(ROOT), *((ROOT / name).read_bytes() for name in INPUT_FILES)]
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]


def install_uv() -> str:
    """Install the latest uv in the clone, and return its path."""
    if importlib.util.find_spec("ensurepip") is None:
        # Debian and Ubuntu package ensurepip separately from Python.
        uv = shutil.which("uv")
        if uv is None:
            sys.exit(f"{sys.executable} has no ensurepip module. Install the package python3-venv, or uv.")
        return uv
    run_command([sys.executable, "-m", "venv", "--clear", str(UV_ENVIRONMENT)])
    python = str(get_program(UV_ENVIRONMENT, "python"))
    run_command([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv"])
    return str(get_program(UV_ENVIRONMENT, "uv"))


def install_torch(pip_install: list[str]) -> None:
    """Install the build of torch that matches the GPU driver, or the CPU build if there is no driver."""
    if os.environ.get("UV_TORCH_BACKEND"):
        run_command([*pip_install, "torch"])
        return
    # Without this test, "auto" selects the large XPU build on any laptop with Intel graphics.
    backend = "auto" if any(map(shutil.which, GPU_DRIVER_PROGRAMS)) else "cpu"
    try:
        run_command([*pip_install, "--torch-backend", backend, "torch"])
    except subprocess.CalledProcessError:
        print(
            "PyTorch's own index failed, so the default build of torch is installed instead. "
            "On Linux it includes CUDA and takes several GB; on Windows it cannot use a GPU. "
            "To try again later, delete .venv.",
            file=sys.stderr,
        )
        run_command([*pip_install, "torch"])


def get_program(environment: Path, name: str) -> Path:
    if sys.platform == "win32":
        return environment / "Scripts" / f"{name}.exe"
    return environment / "bin" / name


def run_command(command: list[str]) -> None:
    subprocess.run(command, cwd=ROOT, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Create or update .venv.")
    parser.add_argument("extra", nargs="?", choices=["lab", "dev", "site"], default="lab")
    try:
        install(parser.parse_args().extra)
    except subprocess.CalledProcessError as error:
        sys.exit(f"The installation failed in: {' '.join(error.cmd)}\nRun the same command to try again.")


if __name__ == "__main__":
    main()
