"""The runs of several methods on the same seeds, and what may be concluded from them."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from ..atomic import replace_file
from ..checks import require_choice
from .intervals import Interval
from .robustness import Robustness
from .run import Record
from .storage import FORMAT
from .tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CONTROL = "control"
MEASURES = {
    "accuracy": "accuracy",
    "mean_class_accuracy": "mean class accuracy",
    "best_epoch_accuracy": "best-epoch accuracy",
    "corrupted_accuracy": "corrupted accuracy",
    "instance_miou": "instance mIoU",
    "class_miou": "class mIoU",
}


@dataclass(frozen=True, eq=False)
class Comparison:
    """Each method's run records, seed by seed. The first method is the baseline.

    `source` says where records come from that were not computed just now.
    """

    records: dict[str, list[Record]]
    split: str = "test"
    measure: str = "accuracy"
    source: str = ""

    def __post_init__(self) -> None:
        require_choice("measure", self.measure, MEASURES)
        seeds = {tuple(run["settings"]["seed"] for run in runs) for runs in self.records.values()}
        if len(seeds) != 1 or not all(seeds):
            raise ValueError("a comparison needs one or more methods, all run on the same seeds")

    @property
    def baseline(self) -> str:
        return next(iter(self.records))

    @property
    def seeds(self) -> list[int]:
        return [run["settings"]["seed"] for run in self.records[self.baseline]]

    def scores(self, name: str) -> list[float]:
        """A method's score for each seed, from 0 to 1."""
        return [self._score(run) for run in self._runs(name)]

    def mean(self, name: str) -> Interval:
        return Interval.of(self.scores(name), self._resolution)

    def difference(self, name: str, reference: str | None = None) -> Interval:
        """The seed-by-seed gain of `name` over `reference`, by default the baseline."""
        pairs = zip(self.scores(name), self.scores(reference or self.baseline), strict=True)
        return Interval.of([score - other for score, other in pairs], self._resolution)

    @property
    def winner(self) -> str | None:
        """The method whose paired interval against every other is above zero, if there is one."""
        best = max(self.records, key=lambda name: self.mean(name).mean)
        leads = [self.difference(best, other).low > 0 for other in self.records if other != best]
        return best if leads and all(leads) else None

    def clouds_seen(self, name: str) -> int:
        return round(fmean(sum(row["clouds"] for row in run["history"]) for run in self._runs(name)))

    def seconds(self, name: str) -> float:
        """The mean time of a run. On a CPU, time spent waiting for a busy machine is left out."""

        def of(run: Record) -> float:
            on_cpu = all(each["device"] == "cpu" for each in run["environments"])
            keys = ["seconds", "processor_seconds"] if on_cpu else ["seconds"]
            return sum(min(row[key] for key in keys if key in row) for row in run["history"])

        return fmean(map(of, self._runs(name)))

    def robustness(self, name: str) -> list[Robustness]:
        """A method's accuracies under corruption, for each seed."""
        return [_robustness(run) for run in self._runs(name)]

    def by(self, measure: str) -> Comparison:
        """The same runs judged by another of `MEASURES`."""
        return replace(self, measure=measure)

    def select(self, *names: str) -> Comparison:
        """These methods only, with the first as the baseline."""
        return replace(self, records={name: self._runs(name) for name in names})

    def joined(self, other: Comparison) -> Comparison:
        """The methods of both, on the seeds that they share."""
        shared = sorted(set(self.seeds) & set(other.seeds))
        records = {
            name: [runs[each.seeds.index(seed)] for seed in shared]
            for each in (self, other)
            for name, runs in each.records.items()
        }
        return replace(self, records=records)

    def table(self) -> Table:
        references = self._references
        robust = self.measure == "accuracy" and all("robustness" in runs[0] for runs in self.records.values())
        headers = ["Method", f"{self.label} (%)", *(f"vs {name}" for name in references)]
        rows = [
            [
                name,
                self.mean(name).percent(),
                *("" if name == each else self.difference(name, each).percent(True) for each in references),
                *([self.by("corrupted_accuracy").mean(name).percent()] if robust else []),
                f"{self.clouds_seen(name):,}",
                f"{self.seconds(name):.0f}" if self.seconds(name) >= 10 else f"{self.seconds(name):.1f}",
            ]
            for name in self.records
        ]
        return Table([*headers, *["Corrupted (%)"] * robust, "Clouds seen", "Seconds"], rows, self._note())

    def to_markdown(self) -> str:
        return self.table().to_markdown()

    def to_latex(self) -> str:
        return self.table().to_latex()

    def to_csv(self) -> str:
        """Unrounded figures from 0 to 1, each seed's included. A margin is half of a 95% interval."""
        headers = ["method", f"{self.split}_{self.measure}", "margin"]
        headers += [f"{word}_vs_{name}" for name in self._references for word in ("difference", "margin")]
        rows = []
        for name in self.records:
            intervals = [self.mean(name), *(self.difference(name, each) for each in self._references)]
            figures = [value for each in intervals for value in (each.mean, each.margin)]
            rows.append([name, *figures, self.clouds_seen(name), self.seconds(name), *self.scores(name)])
        return Table([*headers, "clouds_seen", "seconds", *(f"seed_{s}" for s in self.seeds)], rows).to_csv()

    def plot(self) -> Figure:
        """Every seed's score, and the paired differences from the control, or else the baseline."""
        from ..viz.intervals import plot_intervals

        reference = self._references[-1]
        gains = {name: self.difference(name, reference) for name in self.records if name != reference}
        return plot_intervals(
            {name: self.scores(name) for name in self.records},
            {name: (gain.mean, gain.margin) for name, gain in gains.items()},
            self.label,
            reference,
        )

    def plot_curves(self) -> Figure:
        """Training loss and held-out accuracy by epoch, as means over the seeds."""
        from ..viz.curves import plot_histories

        def mean_history(runs: list[Record]) -> list[dict[str, float]]:
            keys = ("epoch", "loss", f"{self.split}_accuracy")
            return [
                {key: fmean(row[key] for row in rows) for key in keys if all(key in row for row in rows)}
                for rows in zip(*(run["history"] for run in runs), strict=True)
            ]

        return plot_histories({name: mean_history(runs) for name, runs in self.records.items()})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write every record to one JSON file, which `Comparison.load` reads."""
        content = {"format": FORMAT, "split": self.split, "measure": self.measure, "records": self.records}
        text = json.dumps(content, separators=(",", ":")).replace('{"format"', '\n{"format"').lstrip()
        replace_file(Path(path), lambda file: file.write(f"{text}\n".encode()))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Comparison:
        try:
            content = json.loads(Path(path).read_bytes())
            if content["format"] > FORMAT:
                raise ValueError(f"its format {content['format']} needs a newer pcaug_nb")
            return cls(content["records"], content["split"], content["measure"])
        except (LookupError, TypeError, ValueError) as error:
            raise ValueError(f"{path} cannot be read as a comparison: {error!r}") from None

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()

    @property
    def label(self) -> str:
        return f"{self.split.capitalize()} {MEASURES[self.measure]}"

    @property
    def _references(self) -> list[str]:
        return [name for name in dict.fromkeys([self.baseline, CONTROL]) if name in self.records]

    @property
    def _resolution(self) -> float:
        return 1 / self.records[self.baseline][0]["data"][self.split]

    def _runs(self, name: str) -> list[Record]:
        require_choice("the method", name, self.records)
        return self.records[name]

    def _score(self, run: Record) -> float:
        if self.measure == "corrupted_accuracy":
            return _robustness(run).corrupted_accuracy
        best = self.measure == "best_epoch_accuracy"
        key = f"{self.split}_{'accuracy' if best else self.measure}"
        if not (values := [row[key] for row in run["history"] if key in row]):
            raise ValueError(f"these runs have no {MEASURES[self.measure]} on a {self.split} split")
        return max(values) if best else values[-1]

    def _note(self) -> str:
        firsts = [runs[0]["settings"] for runs in self.records.values()]
        settings, data = firsts[0], self.records[self.baseline][0]["data"]
        unequal = [
            key for key in settings if key != "augment" and any(s[key] != settings[key] for s in firsts)
        ]
        model = settings["model"]
        sentences = [
            self.source,
            ""
            if "model" in unequal
            else model["type"] + f", width {model.get('width')}" * ("width" in model) + ".",
            f"{data['name']}: {data['train']:,} training clouds of {data['points']:,} points,",
            f"{settings['epochs']} epochs"
            + ", no conventional augmentation" * all(s["conventional"] is None for s in firsts)
            + ".",
            f"The rows also differ in: {', '.join(unequal)}." * bool(unequal),
            "The best epoch is chosen on the split that scores it." * (self.measure == "best_epoch_accuracy"),
        ]
        if len(self.seeds) == 1:
            sentences.append("One seed gives no interval, so there is no winner.")
        else:
            sentences.append(
                f"Means with 95% intervals over seeds {', '.join(map(str, self.seeds))}; "
                "differences are paired, "
                "and an arrow marks one that excludes zero."
            )
            sentences.append(
                f"{self.winner} beats every other row." if self.winner else "No row beats all others."
            )
        return " ".join(filter(None, sentences))


def _robustness(run: Record) -> Robustness:
    if "robustness" not in run:
        raise ValueError("these runs were not tested under corruption; compare them with robustness=True")
    return Robustness(**run["robustness"])
