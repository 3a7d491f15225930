"""Opening a stored run."""

import inspect
import os
from typing import Any

import torch
from torch import nn

from .. import models
from ..augment.method import Method
from ..models.modes import unwrap
from .hardware import Hardware
from .run import Run
from .storage import RunFolder


def load_run(
    folder: str | os.PathLike[str], model: nn.Module | None = None, device: str | torch.device | None = None
) -> Run:
    """The run that `fit` stored with `out=folder`, with its trained model on any device.

    A built-in model is rebuilt from the record. For your own, pass an instance to fill.
    """
    state = RunFolder(folder).read()
    described = state["record"]["settings"]["model"]
    model = _rebuild(described) if model is None else model
    try:
        unwrap(model).load_state_dict(state["model"])
    except RuntimeError as error:
        raise ValueError(f"{folder} holds the weights of another model, {described}") from error
    return Run(state["record"], model.to(Hardware.choose(device).device).eval(), Method())


def _rebuild(described: dict[str, Any]) -> nn.Module:
    # Only the built-in models are described without a digest of their layers.
    if "layers" in described or described["type"] not in models.__all__:
        raise ValueError(f"the run's model is your own {described['type']}; give load_run one as model=")
    kind = getattr(models, described["type"])
    return kind(**{name: described[name] for name in inspect.signature(kind).parameters})
