from dataclasses import replace
from pathlib import Path

import pytest
import torch

import pcaug_nb as pc
from pcaug_nb.training import devices


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def default_device(monkeypatch):
    """Tests compare runs exactly, which needs the CPU's determinism. A GPU test passes device="cuda"."""
    monkeypatch.setattr(devices, "_select_default_device", lambda: torch.device("cpu"))


@pytest.fixture(scope="session")
def tiny():
    """The built-in shapes, small enough for an epoch to take a moment."""
    data = pc.load("shapes", points=48, fraction=0.12)
    return pc.data.Dataset("tiny", data.class_names, data.train, data.test[:36])


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PCAUG_NB_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def tiny_parts():
    data = pc.load("shapes", points=48, fraction=0.08, task="segmentation")
    return replace(data, test=data.test[:24])


@pytest.fixture(scope="session")
def shared():
    path = Path(__file__).parents[2] / "shared"
    if not (path / "data").exists():
        pytest.skip("the real data may not be redistributed, and no copy lies beside the checkout")
    return path


@pytest.fixture(scope="session")
def modelnet40(shared):
    return shared / "data" / "modelnet40_int8.npz"
