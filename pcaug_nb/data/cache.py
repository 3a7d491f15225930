"""Downloads, and clouds that were slow to read, kept between runs."""

import contextlib
import hashlib
import os
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from tqdm.auto import tqdm

from ..atomic import replace_file

# Raise it when a reader's result changes.
VERSION = 1


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("PCAUG_NB_CACHE") or user_cache_path("pcaug-nb")).expanduser()


def stamp(file: Path) -> str:
    """Changes whenever the file does, even if a copy restores its date."""
    status = file.stat()
    return digest(file.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def read_all(
    files: Sequence[Path], read: Callable[[Path], np.ndarray], *key: object
) -> tuple[dict[Path, np.ndarray], dict[Path, str]]:
    """Each file's array, all of one shape, and why the other files failed. Unchanged files are read once."""
    path = cache_folder() / "clouds" / f"{digest(VERSION, *key)}.npz"
    known: dict[str, np.ndarray] = {}
    damaged = contextlib.suppress(OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile)
    with damaged, path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
        known = dict(zip(stored["stamps"].tolist(), stored["arrays"], strict=True))
    arrays, stamps, failures = {}, [], {}
    for source in tqdm(files, "reading", unit="file", leave=False, delay=2):
        try:
            mark = stamp(source)
            arrays[source] = known[mark] if mark in known else read(source)
            stamps.append(mark)
        except (OSError, ValueError) as error:
            failures[source] = str(error).removeprefix(f"{source}: ")
    if arrays and set(stamps) != known.keys():
        # A full or read-only disk only means reading the files again next time.
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(
                path, lambda file: np.savez(file, stamps=stamps, arrays=list(arrays.values())), shared=True
            )
    return arrays, failures
