"""`compare`: train every method on every seed, several at a time where that is faster."""

import copy
import hashlib
import inspect
import json
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import nn
from tqdm.auto import tqdm

from ..atomic import replace_file
from ..augment.method import Control, as_method
from ..checks import require_choice, require_count
from ..data.dataset import Dataset
from ..ranks import Ranks
from . import randomness
from .comparison import CONTROL, Comparison
from .fit import fit
from .hardware import Hardware
from .preflight import check_data
from .robustness import robustness as measure_robustness
from .run import Record

# Parameters times points. Below this a step is mostly Python, and leaves a GPU or further cores idle.
SMALL_MODEL = 3e8
# Starting the workers takes a few seconds, which fewer clouds than this do not repay.
WORTH_STARTING = 60_000
MOST_WORKERS = 6


def compare(
    model: Callable[..., nn.Module],
    data: Dataset,
    methods: Mapping[str, Any],
    *,
    seeds: int | Iterable[int] = 5,
    epochs: int = 30,
    split: str = "test",
    control: bool = True,
    robustness: bool | int = False,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> Comparison:
    """Train each method from the same initial weights for each seed. The first method is the baseline.

    An interrupt returns the seeds that every method has finished.

    Args:
        model: anything that builds a model from `num_classes=`, such as `pc.models.DGCNN`.
        methods: by name, what `fit` takes as `augment`; or a dict of `fit`'s arguments, "model" included.
        seeds: how many, from 0; or which.
        split: "validation" is for choosing settings, and never looks at the test clouds.
        control: if a method doubles the batch, add a row that trains on two conventional copies.
        robustness: test each model under corruptions too: on the whole split, or on this many clouds each.
        out: a folder for all runs. Finished ones are skipped, and broken ones resume.
        workers: runs at a time, each in its own process. By default several, if the model is small.
        settings: further arguments for `fit`, such as `conventional`, `recipe` or `device`.
    """
    require_count("epochs", epochs)
    require_choice("split", split, ("test", "validation"))
    if not isinstance(robustness, bool):
        require_count("robustness", robustness)
    if workers is not None:
        require_count("workers", workers)
    check_data(data)
    if robustness and data.train.segmented:
        raise ValueError("robustness= tests classification only")
    if split == "validation":
        if data.validation is None:
            raise ValueError('split="validation" needs one; load the data with validation=0.1')
        data = replace(data, test=data.test[:0])
    rows = _rows(methods, {"model": model, "epochs": epochs, **settings}, control)
    jobs = [
        _Job(
            name,
            seed,
            arguments,
            data,
            split,
            robustness,
            run_folder(out, name, seed) if out else None,
        )
        for seed in _seeds(seeds)
        for name, arguments in rows.items()
    ]
    ranks = Ranks.current()
    done: dict[int, dict[str, Record]] = {}
    try:
        results = _run(jobs, 1 if ranks.size > 1 else workers or _useful_workers(jobs))
        for name, record in tqdm(
            results, total=len(jobs), unit="run", disable=not progress or ranks.rank > 0, leave=False
        ):
            done.setdefault(record["settings"]["seed"], {})[name] = record
    except KeyboardInterrupt:
        done = {seed: records for seed, records in done.items() if len(records) == len(rows)}
        if not done:
            raise
        advice = "; the same call resumes it" if out else ""
        warnings.warn(f"the comparison was interrupted after {len(done)} seeds{advice}", stacklevel=2)
    records = {name: [done[seed][name] for seed in sorted(done)] for name in rows}
    return Comparison(records, split, "instance_miou" if data.train.segmented else "accuracy")


@dataclass(frozen=True)
class _Job:
    name: str
    seed: int
    arguments: dict[str, Any]
    data: Dataset
    split: str
    robustness: bool | int
    folder: Any

    def build(self) -> nn.Module:
        cpu = torch.device("cpu")
        with randomness.preserved(cpu):
            torch.default_generator.manual_seed(self.seed)
            parts = {"num_parts": self.data.num_parts} if self.data.train.segmented else {}
            return self.arguments["model"](num_classes=self.data.num_classes, **parts)

    def __call__(self) -> tuple[str, Record]:
        # The copy keeps one run's changes to a method from reaching the next.
        arguments: dict[str, Any] = copy.deepcopy(self.arguments) | {"model": self.build()}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "training was interrupted")
            run = fit(data=self.data, seed=self.seed, out=self.folder, progress=False, **arguments)
        if not run.finished:
            raise KeyboardInterrupt
        if not self.robustness:
            return self.name, run.record
        return self.name, run.record | {
            "robustness": Ranks.current().first(lambda: self._corrupted(run.model))
        }

    def _corrupted(self, model: nn.Module) -> dict[str, Any]:
        clouds = None if self.robustness is True else self.robustness
        path = self.folder and self.folder / f"robustness-{self.split}-{clouds or 'all'}.json"
        # A result older than the checkpoint belongs to a run that has been replaced.
        if path and path.exists() and path.stat().st_mtime >= (self.folder / "checkpoint.pt").stat().st_mtime:
            return json.loads(path.read_bytes())
        split, device = self.data.splits()[self.split], self.arguments.get("device")
        result = asdict(measure_robustness(model, split, clouds=clouds, seed=self.seed, device=device))
        if path:
            replace_file(path, lambda file: file.write(json.dumps(result).encode()))
        return result


def _rows(methods: Mapping[str, Any], common: dict[str, Any], control: bool) -> dict[str, dict[str, Any]]:
    if (
        not isinstance(methods, Mapping)
        or not methods
        or not all(isinstance(name, str) and name for name in methods)
    ):
        raise TypeError('methods must be a dict by name, such as {"baseline": None, "SinPoint": SinPoint()}')
    rows = [
        (name, common | (dict(each) if isinstance(each, Mapping) else {"augment": each}))
        for name, each in methods.items()
    ]
    allowed = inspect.signature(fit).parameters.keys() - {"data", "seed", "out", "progress"}
    for name, arguments in rows:
        if unknown := arguments.keys() - allowed:
            raise TypeError(f"{name!r} has the setting {min(unknown)!r}; the settings are {sorted(allowed)}")
        if isinstance(arguments["model"], nn.Module) or not callable(arguments["model"]):
            raise TypeError(
                "each run needs a new model, so pass something that builds one from num_classes=, "
                "such as DGCNN or functools.partial(DGCNN, width=0.25)"
            )
    doubling = [as_method(arguments.get("augment")).doubles_batch for _, arguments in rows]
    if control and any(doubling) and CONTROL not in methods:
        rows.insert(1, (CONTROL, common | {"augment": Control()}))
    return dict(rows)


def _seeds(seeds: int | Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable):
        require_count("seeds", seeds)
        return list(range(seeds))
    chosen = list(seeds)
    for seed in chosen:
        require_count("each seed", seed, 0)
    if not chosen or len(set(chosen)) < len(chosen):
        raise ValueError(f"seeds must be one or more different numbers, got {chosen}")
    return sorted(map(int, chosen))


def run_folder(out: str | os.PathLike[str], name: str, seed: int) -> Path:
    """Where `compare` keeps a run: safe on every system, and different for names that differ only in case."""
    readable = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]
    method = f"{readable or 'method'}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
    return Path(out).expanduser() / method / f"seed-{seed}"


def _useful_workers(jobs: list[_Job]) -> int:
    first = jobs[0]
    fresh = [job for job in jobs if not (job.folder and (job.folder / "record.json").exists())]
    clouds = len(first.data.train) * sum(job.arguments["epochs"] for job in fresh)
    size = (
        sum(parameter.numel() for parameter in first.build().parameters()) * first.data.train.points.shape[1]
    )
    kind = Hardware.choose(first.arguments.get("device")).device.type
    if kind == "mps" or size > SMALL_MODEL or clouds < WORTH_STARTING:
        return 1
    return min(torch.get_num_threads(), MOST_WORKERS, len(fresh))


def _run(jobs: list[_Job], workers: int) -> Iterator[tuple[str, Record]]:
    if workers == 1:
        return (job() for job in jobs)
    import joblib

    # joblib, unlike multiprocessing, can send a model that was defined in a notebook.
    with joblib.parallel_config("loky", inner_max_num_threads=max(1, torch.get_num_threads() // workers)):
        return joblib.Parallel(workers, return_as="generator_unordered")(
            joblib.delayed(job)() for job in jobs
        )
