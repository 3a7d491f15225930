"""Finding a named set: unpacked, in an archive, or by downloading it."""

import os
import tempfile
import warnings
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path, PurePosixPath

import filelock

from ..cache import cache_folder, digest, stamp
from ..dataset import Dataset
from .catalogue import NAMED, Named
from .downloading import download

DEEPEST = 3


def load_named(name: str, count: int, root: str | os.PathLike[str] | None, fetch: bool | None) -> Dataset:
    named, place = NAMED[name], Path(root).expanduser().resolve() if root else cache_folder()
    cache_folder().mkdir(parents=True, exist_ok=True)
    # The ranks of one run all ask at once.
    with filelock.FileLock(cache_folder() / ".lock"):
        marker = _find(named, place) or _fetch(name, place, fetch)
    data = named.read(marker, count)
    if named.sizes[1] != len(data.test) or not 0.99 * named.sizes[0] <= len(data.train) <= named.sizes[0]:
        warnings.warn(
            f"{name} should have {named.sizes[0]:,} training and {named.sizes[1]:,} test clouds, but {place} "
            f"gives {len(data.train):,} and {len(data.test):,}; results will not be comparable",
            stacklevel=3,
        )
    return replace(data, name=name, up=named.up, recipe=named.recipe)


def _fetch(name: str, place: Path, fetch: bool | None) -> Path:
    named = NAMED[name]
    folder = place.parent if place.suffix == ".zip" else place
    advice = f"Put {named.archive}, or its unpacked folder, into {folder}, or give its path as root=.\n"
    advice += named.terms
    if (
        place.suffix == ".zip"
        or not named.downloads
        or not (fetch or (fetch is None and not named.needs_consent))
    ):
        offer = "\nOnce you have accepted the terms, download=True fetches it from a mirror." * bool(
            named.downloads
        )
        raise FileNotFoundError(f"{name} is not in {place}. {advice}{offer}")
    try:
        download(named, place)
    except ConnectionError as error:
        raise ConnectionError(f"{error}\n{advice}") from None
    if marker := _find(named, place):
        return marker
    raise FileNotFoundError(f"the download does not hold {name}. {advice}")


def _find(named: Named, place: Path) -> Path | None:
    if place.is_dir() and (marker := _marker(named, place)):
        return marker
    archive = place if place.is_file() else place / named.archive
    return _marker(named, _unpacked(named, archive)) if archive.is_file() else None


def _marker(named: Named, folder: Path) -> Path | None:
    """The folder may be the marker's own, or a few above it."""
    name = PurePosixPath(named.marker).name
    for depth in range(DEEPEST + 1):
        for file in sorted(folder.glob("[!.]*/" * depth + name)):
            if file.match(named.marker) and "__MACOSX" not in file.parts:
                return file
    return None


def _unpacked(named: Named, archive: Path) -> Path:
    # Hidden, so that a search of the cache never meets the contents of some other archive.
    target = cache_folder() / ".unpacked" / digest(stamp(archive), named.members)
    if not target.exists():
        target.parent.mkdir(exist_ok=True)
        try:
            with zipfile.ZipFile(archive) as file, tempfile.TemporaryDirectory(dir=target.parent) as staging:
                wanted = [name for name in file.namelist() if PurePosixPath(name).match(named.members)]
                (content := Path(staging, "content")).mkdir()
                file.extractall(content, wanted)
                content.rename(target)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise ValueError(f"{archive} is cut off or no zip file ({error}); download it again") from None
    return target
