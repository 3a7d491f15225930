"""Train the textbook DGCNN in float32 and ours in bfloat16, to see whether the fast path costs accuracy.

python -m benchmarks.fast_path modelnet40
"""

import sys
from functools import partial
from pathlib import Path

import pcaug_nb as pc

from . import textbook

RECORD = Path(__file__).with_suffix(".json")
FORMS = {
    "textbook, float32": {"model": partial(textbook.DGCNN, width=0.25), "precision": "float32"},
    "edge-free, bfloat16": {"precision": "bfloat16"},
}

if __name__ == "__main__":
    data = pc.load(sys.argv[1], points=64, fraction=0.2)
    comparison = pc.compare(
        partial(pc.models.DGCNN, width=0.25), data, FORMS, seeds=3, epochs=10, evaluate_every=10
    )
    comparison.save(RECORD)
    print(comparison)
