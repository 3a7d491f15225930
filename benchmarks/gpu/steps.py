"""Time a backbone's training step or inference, beside its textbook form and any peers."""

import gc
import pkgutil
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import nn

import pcaug_nb as pc
from pcaug_nb.data import CLASS_NAMES, Split
from pcaug_nb.training.hardware import Hardware

from .. import textbook

CLASS_COUNT = 40
SECONDS_PER_REPEAT, REPEAT_COUNT = 0.1, 3

type Step = Callable[[], object]


@dataclass(frozen=True)
class Workload:
    model: str
    cloud_count: int
    point_count: int = 1024
    width: float = 1.0
    training: bool = True

    def __str__(self) -> str:
        width = "" if self.width == 1 else f", width {self.width}"
        return f"{self.model}{width}, {self.cloud_count} x {self.point_count} points"


def list_workloads(part: str, model: str, is_tiny: bool) -> Iterator[Workload]:
    if is_tiny:
        yield Workload(model, 2, 40, training=part != "inference")
    elif part == "steps":
        # SinPoint doubles DGCNN's batch of 32.
        yield Workload(model, 64 if model == "DGCNN" else 32)
    elif part == "inference":
        yield from (Workload(model, cloud_count, training=False) for cloud_count in (1, 128))
    else:
        yield from (Workload(model, 32, 64), Workload(model, 8, 8192))
        if model == "DGCNN":
            yield Workload(model, 64, 128, width=0.25)


def time_workload(
    workload: Workload, hardware: Hardware, peers: list[str], compile_peers: bool
) -> dict[str, Any]:
    """Return each contestant's milliseconds, their ratio to ours, and its peak megabytes."""
    torch.manual_seed(0)
    shapes = [
        pc.make_shape(CLASS_NAMES[seed % 12], workload.point_count, seed)
        for seed in range(workload.cloud_count)
    ]
    points = torch.stack([shape.points for shape in shapes])
    split = Split(
        points.to(hardware.device), torch.randint(CLASS_COUNT, (len(points),), device=hardware.device)
    )
    float32 = Hardware(hardware.device, "float32")
    width = {} if workload.width == 1 else {"width": workload.width}
    build_ours = partial(getattr(pc.models, workload.model), **width)

    contestants = {"ours": partial(_time_model, build_ours, hardware, False)}
    if hardware.precision != "float32":
        contestants["ours, float32"] = partial(_time_model, build_ours, float32, False)
    contestants["textbook"] = partial(
        _time_model, partial(getattr(textbook, workload.model), **width), float32, False
    )
    for path in peers if workload.width == 1 else ():
        contestants[path] = partial(_time_model, pkgutil.resolve_name(path), float32, False)
        if compile_peers:
            contestants[f"{path}, compiled"] = partial(
                _time_model, pkgutil.resolve_name(path), hardware, True
            )

    results = {}
    for name, measure in contestants.items():
        results[name] = measure(split, workload.training)
        results[name]["ratio"] = round(results[name]["milliseconds"] / results["ours"]["milliseconds"], 2)
    return results


def _time_model(
    build_model: Callable[..., nn.Module],
    hardware: Hardware,
    should_compile: bool,
    split: Split,
    training: bool,
) -> dict[str, float]:
    model = build_model(num_classes=CLASS_COUNT).to(hardware.device).train(training)
    forward = torch.compile(model) if should_compile else model
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)

    def run_step() -> None:
        with torch.set_grad_enabled(training), hardware.autocast():
            logits = forward(split.points)
        if training:
            optimizer.zero_grad()
            nn.functional.cross_entropy(logits, split.labels).backward()
            optimizer.step()

    return _time_step(run_step, hardware.device)


def _time_step(step: Step, device: torch.device) -> dict[str, float]:
    def time_calls(call_count: int) -> float:
        started = time.perf_counter()
        for _ in range(call_count):
            step()
        torch.get_device_module(device).synchronize(device)
        return (time.perf_counter() - started) / call_count

    gc.collect()
    first_seconds = time_calls(1)
    # The peak is taken after the first-use checks.
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
    time_calls(1)
    call_count = max(1, round(SECONDS_PER_REPEAT / time_calls(1)))
    seconds = statistics.median(time_calls(call_count) for _ in range(REPEAT_COUNT))
    result = {"milliseconds": round(1000 * seconds, 3), "first_step_seconds": round(first_seconds, 2)}
    if device.type == "cuda":
        result["megabytes"] = round(torch.cuda.max_memory_allocated(device) / 1e6)
    return result
