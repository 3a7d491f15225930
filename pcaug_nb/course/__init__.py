"""What the notebooks and the command need beyond the library. Each part is loaded on first use."""

from ..lazy import exports

__getattr__, __all__ = exports(
    __name__,
    {
        "augmented": "damage",
        "check": "checking",
        "Lab": "lab",
        "deformation_lab": "lab",
        "recorded": "recordings",
        "STUDIES": "studies",
    },
)
