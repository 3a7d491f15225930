"""Check the kernels, time each backbone beside its textbook form, train briefly, and write one JSON report.

    python -m benchmarks.gpu
    python -m benchmarks.gpu --parts steps --peer DGCNN=some.module:Model --compile-peers

The default parts are sized for under five minutes. A row that fails is reported, and the others still run.
"""

import argparse
import json
import platform
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import torch
from joblib.externals.loky import ProcessPoolExecutor

from pcaug_nb.training.hardware import Hardware

from . import kernels, steps, training

PARTS = ("kernels", "steps", "training", "inference", "sizes", "compare", "accuracy", "published")
DEFAULT_PARTS = PARTS[:3]
MODELS = ("DGCNN", "PointNet", "PointNet2", "PointNeXt", "PCT", "PointMLP")
PACKAGES = ("pcaug-nb", "torch", "triton", "numpy")

type Measurement = Callable[[], dict[str, Any]]


def list_measurements(
    part: str, options: argparse.Namespace, hardware: Hardware
) -> Iterator[tuple[str, Measurement]]:
    """Yield the name and the function of each row of a part."""
    if part == "kernels":
        for name in kernels.NAMES:
            yield name, partial(kernels.check_kernel, name, hardware)
    elif part == "training":
        for name in training.METHODS:
            yield name, partial(training.time_training, name, hardware, options.data, options.tiny)
    elif part == "compare":
        yield "narrow DGCNN", partial(training.time_comparison, hardware, options.tiny)
    elif part == "accuracy":
        yield "DGCNN", partial(training.compare_accuracy, hardware, options.data, options.tiny)
    elif part == "published":
        yield (
            "DGCNN with SinPoint",
            partial(training.time_published_run, hardware, options.data, options.tiny),
        )
    else:
        for model in options.models:
            peers = [
                path for name, _, path in (peer.partition("=") for peer in options.peer) if name == model
            ]
            for workload in steps.list_workloads(part, model, options.tiny):
                yield (
                    str(workload),
                    partial(steps.time_workload, workload, hardware, peers, options.compile_peers),
                )


def run_measurements(
    measurements: list[tuple[str, str, Measurement]], timeout: float
) -> Iterator[dict[str, Any]]:
    """Run each in a worker process, which is replaced after a failure: a CUDA error is permanent."""
    pool = None
    for part, name, measurement in measurements:
        # A multiprocessing.Pool worker is a daemon, in which `compare` cannot start its own workers.
        pool = pool or ProcessPoolExecutor(1)
        started = time.perf_counter()
        try:
            result = pool.submit(measurement).result(timeout)
        except Exception as error:
            is_timeout = isinstance(error, TimeoutError)
            result = {
                "error": f"no result in {timeout:g} s" if is_timeout else f"{type(error).__name__}: {error}"
            }
            pool.shutdown(kill_workers=True)
            pool = None
        yield {"part": part, "name": name, **result, "wall_seconds": round(time.perf_counter() - started, 1)}
    if pool:
        pool.shutdown(kill_workers=True)


def describe_environment(hardware: Hardware) -> dict[str, Any]:
    versions = {package.name: package.version for name in PACKAGES for package in distributions(name=name)}
    environment = {
        **hardware.describe(),
        "python": platform.python_version(),
        **versions,
        "cuda": torch.version.cuda,
    }
    if hardware.device.type == "cuda":
        properties = torch.cuda.get_device_properties(hardware.device)
        environment["capability"] = f"{properties.major}.{properties.minor}"
        environment["memory_megabytes"] = round(properties.total_memory / 1e6)
    return environment


def parse_options(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.gpu", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add(
        "--parts", nargs="+", choices=PARTS, default=DEFAULT_PARTS, help=f"default: {' '.join(DEFAULT_PARTS)}"
    )
    add("--models", nargs="+", choices=MODELS, default=MODELS)
    add(
        "--peer",
        action="append",
        default=[],
        metavar="MODEL=module:name",
        help="builds a model from num_classes=",
    )
    add("--compile-peers", action="store_true", help="also time each peer compiled, in mixed precision")
    add("--data", help="what to train on, as for pc.load (default: the built-in shapes)")
    add("--device", help="default: the GPU")
    add("--precision", default="auto", help="as for pc.fit")
    add("--tiny", action="store_true", help="use sizes that only show that each part runs")
    add(
        "--timeout", type=float, help="seconds for each row (default: 120 for the default rows, else 4 hours)"
    )
    add("--out", type=Path, default=Path("gpu-report.json"), help="default: %(default)s")
    options = parser.parse_args(arguments)
    is_quick = set(options.parts) <= set(DEFAULT_PARTS) and not options.compile_peers
    options.timeout = options.timeout or (120 if is_quick else 4 * 3600)
    for peer in options.peer:
        if peer.partition("=")[0] not in MODELS:
            parser.error(f"--peer must be MODEL=module:name with MODEL in {MODELS}, got {peer!r}")
    return options


def main(arguments: list[str] | None = None) -> int:
    options = parse_options(arguments)
    hardware = Hardware.choose(options.device, options.precision)
    if options.device is None and hardware.device.type != "cuda":
        print(
            "No usable CUDA GPU was found, so nothing was measured. To try the command: --device cpu --tiny"
        )
        return 1
    report = {"environment": describe_environment(hardware), "tiny": options.tiny, "results": []}
    print(json.dumps(report["environment"]))
    measurements = [
        (part, *row) for part in options.parts for row in list_measurements(part, options, hardware)
    ]
    options.out.parent.mkdir(parents=True, exist_ok=True)
    for result in run_measurements(measurements, options.timeout):
        print(json.dumps(result), flush=True)
        report["results"].append(result)
        options.out.write_text(json.dumps(report, indent=1) + "\n")
    failure_count = sum("error" in result for result in report["results"])
    print(f"{len(measurements) - failure_count} rows passed, {failure_count} failed. Report: {options.out}")
    return int(failure_count > 0)


if __name__ == "__main__":
    sys.exit(main())
