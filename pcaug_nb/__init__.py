"""Point-cloud augmentation with SinPoint and DA²: the library behind the course."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import openmp  # noqa: F401 (it must be imported before torch)

# isort: split
from . import augment, da2, data, deform, geometry, models, training, viz
from .augment import (
    AugTune,
    CloudTransform,
    Compose,
    Context,
    Control,
    Jitter,
    Method,
    PointAugment,
    PointCutMix,
    PointDropout,
    PointMixup,
    PointWOLF,
    Rotate,
    RSMix,
    SageMix,
    ScaleShift,
    SceneSinPoint,
    SineShears,
    SinPoint,
    Transform,
    WOLFMix,
    corrupt,
)
from .da2 import DA2
from .data import PointCloud, load, make_shape, read_cloud, write_cloud
from .deform import Composition, SineShear, SineWarp
from .training import Comparison, Recipe, Run, compare, evaluate, fit, load_run, robustness
from .training.hardware import describe_device
from .version import __version__
from .viz.show import show

if TYPE_CHECKING:
    from . import course, theory

__all__ = [
    "DA2",
    "AugTune",
    "CloudTransform",
    "Comparison",
    "Compose",
    "Composition",
    "Context",
    "Control",
    "Jitter",
    "Method",
    "PointAugment",
    "PointCloud",
    "PointCutMix",
    "PointDropout",
    "PointMixup",
    "PointWOLF",
    "RSMix",
    "Recipe",
    "Rotate",
    "Run",
    "SageMix",
    "ScaleShift",
    "SceneSinPoint",
    "SinPoint",
    "SineShear",
    "SineShears",
    "SineWarp",
    "Transform",
    "WOLFMix",
    "__version__",
    "augment",
    "compare",
    "corrupt",
    "course",
    "da2",
    "data",
    "deform",
    "describe_device",
    "evaluate",
    "fit",
    "geometry",
    "load",
    "load_run",
    "make_shape",
    "models",
    "read_cloud",
    "robustness",
    "show",
    "theory",
    "training",
    "viz",
    "write_cloud",
]


def __getattr__(name: str) -> Any:
    # These two load sympy, matplotlib and widgets, which a training script does not need.
    if name in ("course", "theory"):
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
