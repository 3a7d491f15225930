"""Classifiers from clouds (B, N, 3) to logits (B, classes), and segmenters."""

from .adapters import ChannelsFirst
from .classifier import Classifier
from .dgcnn import DGCNN
from .pct import PCT
from .pointmlp import PointMLP
from .pointnet import PointNet
from .pointnet2 import PointNet2
from .pointnext import PointNeXt
from .segmenters import DGCNNSegmenter, PointNet2Segmenter, PointNetSegmenter

__all__ = [
    "DGCNN",
    "PCT",
    "ChannelsFirst",
    "Classifier",
    "DGCNNSegmenter",
    "PointMLP",
    "PointNeXt",
    "PointNet",
    "PointNet2",
    "PointNet2Segmenter",
    "PointNetSegmenter",
]
