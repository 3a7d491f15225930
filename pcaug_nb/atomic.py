"""Writing a file so that readers see the old one or the new one, never a part."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import IO


def replace_file(path: Path, write: Callable[[IO[bytes]], object], *, shared: bool = False) -> None:
    """`shared` is for a path that several processes may write at once."""
    partial = path.with_name(f"{path.name}{f'.{os.getpid()}' * shared}.partial")
    try:
        with partial.open("wb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
