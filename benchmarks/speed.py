"""Time whole training steps or inference, and their peak memory, against the textbook form or any other.

    python -m benchmarks.speed DGCNN PointNet
    python -m benchmarks.speed DGCNN --inference --clouds 1
    python -m benchmarks.speed DGCNN --peer some.module:Model --channels-first

Each contestant runs in a fresh process, since a process's peak memory never falls. Linux and macOS only.
"""

import argparse
import multiprocessing
import pkgutil
import resource
import statistics
import sys
import time

import torch

from pcaug_nb.data import CLASS_NAMES, make_shape
from pcaug_nb.training.hardware import Hardware


def peak_megabytes(device: torch.device) -> float:
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device) / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure(path: str, precision: str, is_ours: bool, options: argparse.Namespace) -> list[float]:
    """Seconds for the first step and for a later one, and the megabytes that the work adds."""
    hardware = Hardware.choose(options.device, precision)
    torch.manual_seed(0)
    model = pkgutil.resolve_name(path)(num_classes=40).to(hardware.device).train(not options.inference)
    model = torch.compile(model) if options.tuned_peer and not is_ours else model
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)
    shapes = [make_shape(CLASS_NAMES[seed % 12], options.points, seed) for seed in range(options.clouds)]
    points = torch.stack([shape.points for shape in shapes]).to(hardware.device)
    points = points.mT.contiguous() if options.channels_first and not is_ours else points
    labels = torch.randint(40, (options.clouds,), device=hardware.device)
    before, seconds = peak_megabytes(hardware.device), []
    while len(seconds) < 3 or sum(seconds[1:]) < options.seconds:
        started = time.perf_counter()
        with torch.set_grad_enabled(not options.inference), hardware.autocast():
            loss = torch.nn.functional.cross_entropy(model(points), labels)
        if not options.inference:
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        next(model.parameters()).flatten()[0].item()  # waits for the device
        seconds.append(time.perf_counter() - started)
    return [seconds[0], statistics.median(seconds[1:]), peak_megabytes(hardware.device) - before]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "models", nargs="+", choices=["PointNet", "PointNet2", "DGCNN", "PointNeXt", "PointMLP", "PCT"]
    )
    parser.add_argument("--clouds", type=int, default=32)
    parser.add_argument("--points", type=int, default=1024)
    parser.add_argument("--seconds", type=float, default=2, help="time at least this long, and two steps")
    parser.add_argument("--inference", action="store_true")
    parser.add_argument("--device")
    parser.add_argument("--peer", help="module:name of something that builds a model from num_classes=")
    parser.add_argument("--channels-first", action="store_true", help="the peer takes (B, 3, N)")
    parser.add_argument("--tuned-peer", action="store_true", help="give it mixed precision and torch.compile")
    options = parser.parse_args()

    hardware = Hardware.choose(options.device)
    print(f"{options.clouds} clouds of {options.points} points, {hardware.describe()}\n")
    print("| Model | Form | First step (s) | Step (ms) | Speed | Memory (MB) |\n" + "|---" * 6 + "|")
    for model in options.models:
        rival_precision = hardware.precision if options.tuned_peer else "float32"
        contestants = [
            (
                "peer" if options.peer else "textbook",
                options.peer or f"benchmarks.textbook:{model}",
                rival_precision,
            )
        ]
        contestants += [
            ("ours", f"pcaug_nb.models:{model}", each)
            for each in dict.fromkeys(["float32", hardware.precision])
        ]
        reference = 0.0
        for name, path, precision in contestants:
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                first, step, memory = pool.apply(measure, (path, precision, name == "ours", options))
            reference = reference or step
            figures = f"{first:.2f} | {1000 * step:,.1f} | {reference / step:.1f}x | {memory:,.0f}"
            print(f"| {model} | {name}, {precision} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
