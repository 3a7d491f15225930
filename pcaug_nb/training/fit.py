"""`fit`: check the request, run the loop, keep the record."""

import copy
import os
import platform
import warnings
from contextlib import ExitStack, closing
from typing import Any, Literal

import numpy as np
import torch
from torch import nn

from ..augment.context import PointFunction
from ..augment.conventional import Compose, ScaleShift
from ..augment.method import Augmentation, Method, as_augmentation, as_method
from ..checks import require_choice, require_count
from ..data.dataset import Dataset
from ..models.modes import unwrap
from ..ranks import Ranks
from ..version import __version__
from . import randomness
from .hardware import Hardware
from .identity import describe, describe_model
from .loop import Loop
from .preflight import check_data, check_model, check_point_labels
from .progress import Progress
from .recipes import RECIPES, Recipe
from .run import Record, Run
from .storage import FORMAT, RunFolder


def fit(
    model: nn.Module,
    data: Dataset,
    augment: Method | PointFunction | None = None,
    *,
    epochs: int = 30,
    seed: int = 0,
    conventional: Augmentation | PointFunction | Literal["auto"] | None = "auto",
    recipe: Recipe | str = "default",
    out: str | os.PathLike[str] | None = None,
    device: str | torch.device | None = None,
    precision: str = "auto",
    evaluate_every: int = 1,
    progress: bool = True,
) -> Run:
    """Train `model` in place, and leave it on the training device in evaluation mode.

    An interrupt (Ctrl-C, or a notebook's stop button) returns the run so far.

    Args:
        model: any module from (B, N, 3) to logits (B, classes). For segmentation it also takes each
            cloud's class (B,), and gives (B, N, parts).
        augment: a method such as `SinPoint()` or `DA2()`, or a function of a batch of points.
        seed: fixes the batches, augmentation and dropout. The initial weights are the model's own.
        conventional: the ordinary augmentation under the method: scale and shift, your own, or None.
        recipe: a `Recipe`, or the name of one in `RECIPES`.
        out: a folder for the checkpoint and the record. The same call resumes from it.
        precision: "auto" trains in half precision where the device has it; or name a dtype, like "float32".
        evaluate_every: epochs between scores on the held-out splits. The last epoch is always scored.
    """
    require_count("epochs", epochs)
    require_count("seed", seed, 0)
    require_count("evaluate_every", evaluate_every)
    if not isinstance(recipe, Recipe):
        require_choice("recipe", recipe, RECIPES)
        recipe = RECIPES[recipe]
    method = as_method(augment)
    if isinstance(conventional, str) and conventional == "auto":
        conventional = ScaleShift()
    ordinary = Compose() if conventional is None else as_augmentation(conventional, "conventional")
    hardware = Hardware.choose(device, precision)
    check_data(data)
    if data.train.segmented:
        check_point_labels(method, ordinary)
    ranks = Ranks.current()
    if ranks.size > 1 and min(len(data.train), recipe.batch_size) < 2 * ranks.size:
        raise ValueError(f"{ranks.size} ranks share each batch, so it needs at least {2 * ranks.size} clouds")
    ranks.connect(hardware.device)

    with ExitStack() as stack:
        stack.enter_context(randomness.preserved(hardware.device))
        stack.enter_context(torch.enable_grad())
        randomness.reseed(hardware.device, seed, 0)
        check_model(model, data, hardware)
        settings = {
            "model": describe_model(unwrap(model)),
            "data": data.fingerprint(),
            "augment": None if augment is None else describe(method),
            "conventional": None if conventional is None else describe(ordinary),
            "recipe": describe(recipe),
            "epochs": int(epochs),
            "seed": int(seed),
        }
        folder = None if out is None else RunFolder(out)
        stored = None
        if folder:
            ranks.first(lambda: stack.enter_context(folder.locked()))
            stored = ranks.first(lambda: folder.load(settings))
        loop = Loop(model, data, method, ordinary, recipe, epochs, hardware)
        if stored:
            loop.load_state_dict(stored)
        record = stored["record"] if stored else _new_record(settings, data)
        _train(loop, record, folder, evaluate_every, progress and ranks.rank == 0)
    model.eval().zero_grad()
    # The copy keeps this run's state if the method object goes on to another run.
    return Run(record, model, copy.copy(method))


def _train(loop: Loop, record: Record, folder: RunFolder | None, evaluate_every: int, visible: bool) -> None:
    history = record["history"]
    environment = _environment(loop.hardware) | ({"ranks": loop.ranks.size} if loop.ranks.size > 1 else {})
    if len(history) < loop.epochs and environment not in record["environments"]:
        record["environments"].append(environment)
    with closing(Progress(history, loop.epochs, visible)) as progress:
        try:
            for epoch in range(len(history), loop.epochs):
                randomness.reseed(
                    loop.hardware.device, record["settings"]["seed"], epoch + 1, loop.ranks.rank
                )
                scored = (epoch + 1) % evaluate_every == 0 or epoch + 1 == loop.epochs
                history.append(loop.run_epoch(epoch, progress.advance, scored))
                if folder:
                    loop.ranks.first(lambda: folder.save({"record": record, **loop.state_dict()}))
                progress.end_epoch()
        except KeyboardInterrupt:
            advice = "; the same call resumes it" if folder else ""
            warnings.warn(
                f"training was interrupted after {len(history)} of {loop.epochs} epochs{advice}", stacklevel=3
            )


def _new_record(settings: dict[str, Any], data: Dataset) -> Record:
    sizes = {name: len(split) for name, split in data.splits().items()}
    summary: dict[str, Any] = {
        "name": data.name,
        "classes": list(data.class_names),
        "points": data.train.points.shape[1],
        "up": data.up,
        **sizes,
    }
    if data.train.segmented and data.class_parts is not None:
        summary["parts"] = [row.nonzero().flatten().tolist() for row in data.class_parts]
    return {"format": FORMAT, "settings": settings, "data": summary, "environments": [], "history": []}


def _environment(hardware: Hardware) -> dict[str, Any]:
    versions = {"pcaug_nb": __version__, "torch": str(torch.__version__), "numpy": np.__version__}
    return {**hardware.describe(), **versions, "python": platform.python_version()}
