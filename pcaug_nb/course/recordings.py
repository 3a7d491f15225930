"""Runs on real data that ship with the package: reading them, and making them again."""

import json
from dataclasses import replace
from pathlib import Path

import torch

from ..checks import require_choice
from ..data import Dataset, load
from ..training import Comparison, compare, fit
from ..training.compare import run_folder
from .studies import STUDIES, Study

FOLDER = Path(__file__).parent / "records"


def recorded(name: str) -> Comparison:
    """One of the recorded studies, by its name in `STUDIES`."""
    require_choice("name", name, STUDIES)
    comparison = Comparison.load(FOLDER / f"{name}.json")
    machine = comparison.records[comparison.baseline][0]["environments"][0]
    return replace(comparison, source=f"Recorded on {machine['name']}, not computed now.")


def record(name: str, source: str, work: Path, folder: Path) -> Comparison:
    """Train a study on the data at `source`, keeping checkpoints under `work`, and store it in `folder`."""
    require_choice("study", name, STUDIES)
    study = STUDIES[name]
    data = load(
        source,
        points=study.points,
        fraction=min(1.0, study.share / (1 - study.validation)),
        validation=study.validation,
        task="segmentation" if study.data == "shapenetpart" else "classification",
    )
    comparison = compare(
        study.model,
        data,
        study.methods,
        seeds=study.seeds,
        epochs=study.epochs,
        split="validation" if study.validation else "test",
        control=False,
        out=work / name,
        **{"evaluate_every": study.epochs, **study.settings},
    )
    if comparison.seeds != list(study.seeds):
        raise KeyboardInterrupt
    for row, runs in comparison.records.items():
        for seed, run in zip(study.seeds, runs, strict=True):
            # Six decimals tell one test cloud from the next, and halve the files.
            run["history"] = json.loads(json.dumps(run["history"]), parse_float=lambda x: round(float(x), 6))
            if study.damage:
                run["topology_damage"] = _damage(study, data, row, seed, run_folder(work / name, row, seed))
    folder.mkdir(parents=True, exist_ok=True)
    comparison.save(folder / f"{name}.json")
    return comparison


def _damage(study: Study, data: Dataset, row: str, seed: int, folder: Path) -> float:
    from .damage import topology_damage

    # The run is finished, so this only restores its model and its method's state.
    model, method = study.model(num_classes=data.num_classes), study.methods[row]
    settings = {key: value for key, value in study.settings.items() if key != "robustness"}
    run = fit(model, data, method, epochs=study.epochs, seed=seed, out=folder, progress=False, **settings)
    torch.manual_seed(seed)
    return topology_damage(run.method)
