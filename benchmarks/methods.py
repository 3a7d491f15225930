"""What each method adds to a DGCNN training step, and how close the point matching comes to the best.

    python -m benchmarks.methods
    python -m benchmarks.methods PointWOLF --peer some.module:function

A peer takes and returns a NumPy batch (B, N, 3), and is timed against our function alone.
"""

import argparse
import pkgutil
from collections.abc import Callable
from functools import partial

import torch
from torch.utils.benchmark import Timer

import pcaug_nb as pc
from pcaug_nb.augment.mixing import Mixer
from pcaug_nb.geometry import gather, match
from pcaug_nb.training.hardware import Hardware
from pcaug_nb.training.loop import Loop

METHODS = {
    "SinPoint": pc.SinPoint(),
    "MSF": pc.SinPoint(anchors=4),
    "SineShears": pc.SineShears(),
    "PointWOLF": pc.PointWOLF(),
    "RSMix": pc.RSMix(probability=1),
    "WOLFMix": pc.WOLFMix(probability=1),
    "PointMixup": pc.PointMixup(),
    "PointCutMix": pc.PointCutMix(probability=1),
    "AugTune": pc.AugTune(),
    "SageMix": pc.SageMix(),
    "PointAugment": pc.PointAugment(),
}


def milliseconds(function: Callable[[], object]) -> float:
    timer = Timer("function()", globals={"function": function}, num_threads=torch.get_num_threads())
    return 1000 * timer.blocked_autorange(min_run_time=0.5).median


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("methods", nargs="*", default=list(METHODS))
    parser.add_argument("--points", type=int, default=1024)
    parser.add_argument("--peer", help="module:name of a function")
    options = parser.parse_args()
    hardware, data = Hardware.choose(), pc.load("shapes", points=options.points)
    rows = torch.arange(32, device=hardware.device)
    points = data.train.points[:32].to(hardware.device)
    print(f"32 clouds of {options.points} points, {hardware.describe()}\n")

    if options.peer:
        method, peer = METHODS[options.methods[0]], pkgutil.resolve_name(options.peer)
        ours = milliseconds(partial(method, *[points, points.roll(1, 0)][: 1 + isinstance(method, Mixer)]))
        theirs = milliseconds(partial(peer, points.cpu().numpy()))
        print(f"peer {theirs:.2f} ms, ours {ours:.2f} ms: {theirs / ours:.1f}x")
        return

    model = pc.models.DGCNN(data.num_classes).to(hardware.device)
    loop = Loop(model, data, pc.Method(), pc.ScaleShift(), pc.Recipe(), 1, hardware)
    step = milliseconds(partial(loop.step, rows))
    print(f"A plain step: {step:,.0f} ms\n")
    print("| Method | Preparing a batch (ms) | Share of a plain step |\n|---|--:|--:|")
    for name in options.methods:
        METHODS[name].start(loop.context)
        cost = milliseconds(partial(METHODS[name].prepare, loop.context.batch(rows)))
        print(f"| {name} | {cost:,.1f} | {cost / step:.1%} |", flush=True)

    others, costs = points.roll(1, 0), []
    for exact in (True, False):
        costs.append((points - gather(others, match(points, others, exact))).norm(dim=2).sum(1))
        print(
            f"\nmatch(exact={exact}): {milliseconds(partial(match, points, others, exact)):,.0f} ms", end=""
        )
    excess = costs[1] / costs[0] - 1
    print(f", with a cost above the least by {excess.mean():.1%} on average and {excess.max():.1%} at most")


if __name__ == "__main__":
    main()
