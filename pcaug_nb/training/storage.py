"""A run's folder: a checkpoint, and a record of it that is small enough to read and share."""

import errno
import json
import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import torch

from ..atomic import replace_file
from .identity import differences
from .run import Record

FORMAT = 1
# The errors of network file systems that have no lock service.
LOCKING_UNSUPPORTED = (errno.ENOLCK, errno.EOPNOTSUPP)


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.checkpoint, self.record = self.path / "checkpoint.pt", self.path / "record.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The operating system releases the lock, even if the process is killed."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(timeout=0)
        except filelock.Timeout:
            raise FileExistsError(
                f"another run is writing to {self.path}; wait for it or choose another out="
            ) from None
        except OSError as error:
            if error.errno not in LOCKING_UNSUPPORTED:
                raise
            lock = self._acquire_soft_lock()
        with lock:
            yield

    def _acquire_soft_lock(self) -> filelock.AcquireReturnProxy:
        """Lock by creating a file, which needs no support from the file system but can outlast a crash."""
        lock_path = self.path / ".softlock"
        try:
            return filelock.SoftFileLock(lock_path).acquire(timeout=0)
        except filelock.Timeout:
            raise FileExistsError(
                f"another run is writing to {self.path}; wait for it or choose another out=. "
                f"If that run was killed, delete {lock_path}"
            ) from None

    def load(self, settings: dict[str, Any]) -> dict[str, Any] | None:
        """The checkpoint of a run with these settings, or None if the folder holds no run."""
        if not self.checkpoint.exists():
            if self.record.exists():
                raise self._refusal("a record without its checkpoint")
            return None
        state = self.read()
        if changes := list(differences(state["record"]["settings"], settings)):
            raise self._refusal(f"a different run ({'; '.join(changes)})")
        # A run killed between its two writes left the record one epoch behind.
        self._write_record(state["record"])
        return state

    def read(self) -> dict[str, Any]:
        """The checkpoint, on the CPU. Only tensors and plain values are ever rebuilt from it."""
        try:
            state = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
        except FileNotFoundError:
            raise FileNotFoundError(f"{self.path} holds no checkpoint.pt; name a run's own folder") from None
        except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError) as error:
            raise self._refusal("a checkpoint.pt that is damaged or from another program") from error
        if not isinstance(state, dict) or not {"format", "record"} <= state.keys():
            raise self._refusal("a checkpoint.pt from another program")
        if state["format"] > FORMAT:
            raise self._refusal(f"a run in format {state['format']}, which needs a newer pcaug_nb")
        return state

    def save(self, state: dict[str, Any]) -> None:
        replace_file(self.checkpoint, lambda file: torch.save({"format": FORMAT, **state}, file))
        self._write_record(state["record"])

    def _write_record(self, record: Record) -> None:
        replace_file(self.record, lambda file: file.write(json.dumps(record, indent=1).encode()))

    def _refusal(self, content: str) -> FileExistsError:
        return FileExistsError(f"{self.path} holds {content}. Nothing was changed; choose another folder")
