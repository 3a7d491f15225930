"""The protocol that `fit` drives, and the augmentation methods, one a file."""

from .augtune import AugTune
from .context import Batch, Context
from .conventional import Compose, Jitter, PointDropout, Rotate, ScaleShift
from .corruptions import corrupt
from .method import Augmentation, Control, Method, Transform
from .pipeline import CloudTransform
from .pointaugment import PointAugment
from .pointcutmix import PointCutMix
from .pointmixup import PointMixup
from .pointwolf import PointWOLF
from .rsmix import RSMix
from .sagemix import SageMix
from .scenes import SceneSinPoint
from .shears import SineShears
from .sinpoint import SinPoint
from .wolfmix import WOLFMix

__all__ = [
    "AugTune",
    "Augmentation",
    "Batch",
    "CloudTransform",
    "Compose",
    "Context",
    "Control",
    "Jitter",
    "Method",
    "PointAugment",
    "PointCutMix",
    "PointDropout",
    "PointMixup",
    "PointWOLF",
    "RSMix",
    "Rotate",
    "SageMix",
    "ScaleShift",
    "SceneSinPoint",
    "SinPoint",
    "SineShears",
    "Transform",
    "WOLFMix",
    "corrupt",
]
