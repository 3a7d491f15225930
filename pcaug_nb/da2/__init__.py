"""DA²: degree-accumulated augmentation with a curriculum of class-wise thresholds."""

from .anchor_augmenter import AnchorAugmenter
from .chains import Certificate, ChainPool
from .method import DA2
from .pool import Pool, Proposal
from .schedule import Schedule
from .sine_augmenter import SineAugmenter

__all__ = [
    "DA2",
    "AnchorAugmenter",
    "Certificate",
    "ChainPool",
    "Pool",
    "Proposal",
    "Schedule",
    "SineAugmenter",
]
