"""Finding a mismatch between model, data and method before the first step."""

import inspect

import torch
from torch import nn

from ..augment.method import Method
from ..data.dataset import Dataset
from ..geometry.clouds import as_batch
from ..models.modes import unwrap
from .devices import is_out_of_memory
from .hardware import Hardware
from .inference import checked_logits


def check_data(data: Dataset) -> None:
    if not isinstance(data, Dataset):
        raise TypeError(f"data must be a data set from pcaug_nb.load, got {type(data).__name__}")
    if not len(data.train):
        raise ValueError("data.train has no clouds")
    for name, split in data.splits().items():
        as_batch(split.points, f"data.{name}.points")
        labels = split.labels
        if (
            labels.dtype != torch.long
            or labels.ndim != 1
            or labels.min() < 0
            or labels.max() >= data.num_classes
        ):
            raise ValueError(
                f"data.{name}.labels must be int64, one per cloud, from 0 to {data.num_classes - 1}"
            )


def check_point_labels(*methods: Method) -> None:
    for method in methods:
        if not method.keeps_points:
            raise ValueError(
                f"{method!r} mixes or replaces points, so their part labels would no longer hold; "
                "for segmentation use a deformation, such as SinPoint(), PointWOLF() or DA2()"
            )


def check_model(model: nn.Module, data: Dataset, hardware: Hardware) -> None:
    if not isinstance(model, nn.Module):
        raise TypeError(
            f"model must be a torch.nn.Module, such as PointNet({data.num_classes}); got {model!r}"
        )
    trainable = [parameter for parameter in model.parameters() if parameter.requires_grad]
    if not trainable:
        raise ValueError("the model has no parameters to train")
    model, some = unwrap(model).to(hardware.device).eval(), data.train[:2]
    try:
        inspect.signature(model.forward).bind(*[None] * (1 + some.segmented))
    except TypeError:
        raise TypeError(
            "for segmentation the model's forward must take (points, category), as DGCNNSegmenter's does"
            if some.segmented
            else 'forward must take the points alone; a segmenter needs load(..., task="segmentation")'
        ) from None
    try:
        with torch.no_grad():
            classes = checked_logits(model, some, hardware.device, trainable[0].dtype).shape[-1]
    except (RuntimeError, IndexError) as error:
        # A failure of the device says nothing about the layout that the model expects.
        if is_out_of_memory(error) or isinstance(error, torch.AcceleratorError):
            raise
        raise ValueError(
            f"the model failed on clouds of shape {tuple(some.points.shape)}. It is given (B, N, 3); if it "
            f"expects (B, 3, N), train pcaug_nb.models.ChannelsFirst(model). The error was: {error}"
        ) from error
    if not some.segmented and classes != data.num_classes:
        raise ValueError(
            f"the model gives {classes} classes but the data has {data.num_classes}; "
            f"build it with num_classes={data.num_classes}"
        )
