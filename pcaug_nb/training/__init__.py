"""The one training loop, with its recipes, checkpoints, metrics and comparisons."""

from .compare import compare
from .comparison import Comparison
from .fit import fit
from .inference import evaluate
from .intervals import Interval
from .metrics import PartScores, Scores
from .recipes import RECIPES, Recipe
from .reloading import load_run
from .robustness import PUBLISHED_DGCNN, Robustness, robustness
from .run import Run

__all__ = [
    "PUBLISHED_DGCNN",
    "RECIPES",
    "Comparison",
    "Interval",
    "PartScores",
    "Recipe",
    "Robustness",
    "Run",
    "Scores",
    "compare",
    "evaluate",
    "fit",
    "load_run",
    "robustness",
]
