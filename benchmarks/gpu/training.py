"""Time whole runs through `fit` and `compare`."""

import statistics
import time
from functools import cache, partial
from typing import Any

import pcaug_nb as pc
from pcaug_nb.data import Dataset
from pcaug_nb.geometry.kernels import dispatch
from pcaug_nb.training.hardware import Hardware

from .. import textbook

METHODS = {
    "baseline": lambda: None,
    "SinPoint": pc.SinPoint,
    "DA2": pc.DA2,
    "DA2, fold-free": partial(pc.DA2, augmenter="sine"),
}
EPOCHS = 6


@cache
def _load_data(source: str | None, is_tiny: bool) -> Dataset:
    if is_tiny:
        return pc.load(source or "shapes", points=32, fraction=0.05)
    return pc.load(source, points=1024, fraction=0.2) if source else pc.load("shapes", points=1024)


def time_training(method: str, hardware: Hardware, source: str | None, is_tiny: bool) -> dict[str, Any]:
    """Train DGCNN for a few epochs. The first ones compile kernels, and only the last one evaluates."""
    data = _load_data(source, is_tiny)
    model = pc.models.DGCNN(data.num_classes, width=0.06 if is_tiny else 1)
    settings: dict[str, Any] = {"device": hardware.device, "precision": hardware.precision, "progress": False}
    run = pc.fit(model, data, METHODS[method](), epochs=EPOCHS, evaluate_every=EPOCHS, **settings)
    if dispatch.failures:
        raise RuntimeError(f"kernels fell back to their reference implementations: {dispatch.failures}")
    return {
        "data": repr(data),
        "epoch_seconds": round(statistics.median(row["seconds"] for row in run.history[2:-1]), 4),
        "first_loss": round(run.history[0]["loss"], 3),
        "last_loss": round(run.history[-1]["loss"], 3),
        "test_accuracy": round(run.accuracy, 4),
    }


def time_comparison(hardware: Hardware, is_tiny: bool) -> dict[str, Any]:
    """Time eight small runs one at a time, and as many at a time as `compare` chooses."""
    data = pc.load("shapes", points=32, fraction=0.05) if is_tiny else pc.load("shapes", points=128)
    epochs = 1 if is_tiny else 40
    compare = partial(
        pc.compare,
        partial(pc.models.DGCNN, width=0.25),
        data,
        {"baseline": None, "SinPoint": pc.SinPoint()},
        control=False,
        evaluate_every=epochs,
        device=hardware.device,
        precision=hardware.precision,
        progress=False,
    )
    compare(seeds=1, epochs=1)  # compiles the kernels
    results = {}
    for name, workers in {"one_at_a_time_seconds": 1, "default_seconds": None}.items():
        started = time.perf_counter()
        compare(seeds=1 if is_tiny else 4, epochs=epochs, workers=workers)
        results[name] = round(time.perf_counter() - started, 2)
    return results


def compare_accuracy(hardware: Hardware, source: str | None, is_tiny: bool) -> dict[str, Any]:
    """Train the textbook DGCNN in float32 and ours in the training precision, on three seeds."""
    data = _load_data(source, is_tiny)
    width, epochs = (0.125, 1) if is_tiny else (1, 10)
    forms = {
        "textbook": {"model": partial(textbook.DGCNN, width=width), "precision": "float32"},
        "ours": {"precision": hardware.precision},
    }
    settings: dict[str, Any] = {"seeds": 3, "epochs": epochs, "evaluate_every": epochs, "progress": False}
    comparison = pc.compare(
        partial(pc.models.DGCNN, width=width), data, forms, device=hardware.device, **settings
    )
    difference = comparison.difference("ours", "textbook")
    return {
        "data": repr(data),
        **{name: [round(score, 4) for score in comparison.scores(name)] for name in forms},
        "difference_interval": [round(difference.low, 4), round(difference.high, 4)],
    }


def time_published_run(hardware: Hardware, source: str | None, is_tiny: bool) -> dict[str, Any]:
    """Time DGCNN with SinPoint for 300 epochs on the whole training set, with an evaluation after each."""
    data = _load_data(source, is_tiny) if is_tiny else pc.load(source or "modelnet40", points=1024)
    width, epochs = (0.06, 1) if is_tiny else (1, 300)
    settings: dict[str, Any] = {"device": hardware.device, "precision": hardware.precision, "progress": False}
    started = time.perf_counter()
    model = pc.models.DGCNN(data.num_classes, width)
    run = pc.fit(model, data, pc.SinPoint(), epochs=epochs, recipe="sinpoint-modelnet40", **settings)
    seconds = time.perf_counter() - started
    return {"data": repr(data), "seconds": round(seconds, 1), "test_accuracy": round(run.accuracy, 4)}
