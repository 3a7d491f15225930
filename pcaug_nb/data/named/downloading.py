"""Fetching a set's files, so that the folder gets all of them intact or none."""

import hashlib
import sys
import tempfile
import zipfile
from pathlib import Path, PurePosixPath

from .catalogue import Download, Named

SECONDS_OF_SILENCE = 20


def download(named: Named, folder: Path) -> None:
    print(f"{named.terms}\nDownloading to {folder}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=folder) as staging:
        files = [_fetch(each, Path(staging)) for each in named.downloads]
        # The marker comes first in the list and last into the folder.
        for each, file in reversed(list(zip(named.downloads, files, strict=True))):
            (folder / each.name).parent.mkdir(exist_ok=True)
            file.replace(folder / each.name)


def _fetch(wanted: Download, staging: Path) -> Path:
    import pooch

    failures = []
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=SECONDS_OF_SILENCE)
    for number, url in enumerate(wanted.urls):
        file = staging / f"{number}-{PurePosixPath(wanted.name).name}"
        try:
            downloader(url, str(file), None)
            _check(file, wanted)
            return file
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            failures.append(f"  {url}: {str(error)[:160]}")
    raise ConnectionError("\n".join([f"{wanted.name} could not be downloaded.", *failures]))


def _check(file: Path, wanted: Download) -> None:
    import h5py
    import pooch

    if not (zipfile.is_zipfile(file) if file.suffix == ".zip" else h5py.is_hdf5(file)):
        raise ValueError(f"the reply is cut off or no {file.suffix} file, perhaps a web page")
    if file.suffix == ".h5":
        h5py.File(file).close()
    if wanted.checksum:
        algorithm, _, expected = wanted.checksum.partition(":")
        if pooch.file_hash(str(file), algorithm) != expected:
            raise ValueError("its checksum is not the published one")
    if wanted.member_md5:
        with zipfile.ZipFile(file) as archive:
            members = {PurePosixPath(name).name: name for name in archive.namelist()}
            for name, expected in wanted.member_md5.items():
                if name not in members or hashlib.md5(archive.read(members[name])).hexdigest() != expected:
                    raise ValueError(f"its {name} is missing or does not have the published checksum")
