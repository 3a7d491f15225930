"""Seeding a run without touching the random state of the program around it.

NumPy's and Python's global generators are included because users' augmentations draw from them.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

# ruff: noqa: NPY002


@contextmanager
def preserved(device: torch.device) -> Iterator[None]:
    numpy_state, python_state = np.random.get_state(), random.getstate()
    try:
        with torch.random.fork_rng([device] if device.type != "cpu" else [], device_type=device.type):
            yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)


def reseed(device: torch.device, seed: int, stage: int, rank: int = 0) -> None:
    """Each epoch has a stream of its own, so a resumed run needs no stored random state."""
    value = int(np.random.SeedSequence([seed, stage, rank]).generate_state(1)[0])
    torch.default_generator.manual_seed(value)
    if device.type != "cpu":
        torch.manual_seed(value)
    np.random.seed(value)
    random.seed(value)
