"""Where the notebooks are, and copying them."""

import json
from pathlib import Path

from .editions import Source, without_solutions


def source_folder() -> Path:
    """Inside the package when it was installed from a wheel, beside it in a checkout."""
    packaged = Path(__file__).parent / "notebooks"
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "notebooks"


def copy_course(
    folder: Path, *, student: bool = False, source: str | None = None
) -> tuple[list[Path], list[Path]]:
    """Write the notebooks that `folder` does not have yet. Returns those, and the ones left alone."""
    stamp = None if source is None else Source.parse(source)
    folder.mkdir(parents=True, exist_ok=True)
    copied, kept = [], []
    for original in sorted(source_folder().glob("*.ipynb")):
        notebook, copy = json.loads(original.read_bytes()), folder / original.name
        if student:
            without_solutions(notebook)
        if stamp:
            stamp.apply(notebook, f"{folder.resolve().name}/{original.name}")
        try:
            with copy.open("x", encoding="utf-8") as file:
                file.write(json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")
            copied.append(copy)
        except FileExistsError:
            kept.append(copy)
    return copied, kept
