import csv
import io
from functools import partial

import numpy as np
import pytest
import torch
from scipy import stats

import pcaug_nb as pc
from pcaug_nb.augment.corruptions import MODELNET_C, SINPOINT
from pcaug_nb.cli import main
from pcaug_nb.training import PUBLISHED_DGCNN, Robustness
from pcaug_nb.training.compare import run_folder
from pcaug_nb.training.loop import Loop

SMALL = partial(pc.models.PointNet, width=0.1)
QUICK = {"epochs": 2, "progress": False}


def scored(**scores):
    """A comparison of made-up records."""

    def record(seed, accuracy):
        settings = {"model": {"type": "Net"}, "conventional": None, "epochs": 1, "seed": seed}
        history = [{"test_accuracy": accuracy, "clouds": 9, "seconds": 1.0}]
        return {
            "settings": settings,
            "data": {"name": "d", "train": 9, "test": 10_000, "points": 8},
            "environments": [],
            "history": history,
        }

    return pc.Comparison(
        {name: [record(*each) for each in enumerate(values)] for name, values in scores.items()}
    )


def test_intervals_are_scipys():
    a, b = np.random.default_rng(0).normal(0.8, 0.02, (2, 5))
    comparison = scored(a=a, b=b)
    for ours, test in (
        (comparison.difference("b"), stats.ttest_rel(b, a)),
        (comparison.mean("a"), stats.ttest_1samp(a, 0)),
    ):
        assert (ours.low, ours.high) == pytest.approx(tuple(test.confidence_interval()))


def test_a_winner_needs_an_interval_above_zero_against_every_row():
    base = np.array([0.70, 0.80, 0.75])
    assert scored(a=base, b=base + [0.010, 0.011, 0.012]).winner == "b"  # noqa: RUF005
    assert scored(a=base, b=base + 0.05, control=base + np.array([0.04, 0.07, 0.03])).winner is None
    single = scored(a=[0.1], b=[0.9])
    assert single.winner is None
    assert "One seed gives no interval" in repr(single)


def test_a_method_does_not_beat_itself_and_gets_a_control(tiny):
    comparison = pc.compare(
        SMALL, tiny, {"baseline": None, "one": pc.SinPoint(), "other": pc.SinPoint()}, seeds=2, **QUICK
    )
    assert comparison.scores("one") == comparison.scores("other")
    assert comparison.winner is None
    assert (
        comparison.clouds_seen("control")
        == comparison.clouds_seen("one")
        == 2 * comparison.clouds_seen("baseline")
    )
    torch.manual_seed(1)
    alone = pc.fit(SMALL(12), tiny, pc.SinPoint(), seed=1, **QUICK)
    assert alone.history[-1]["loss"] == comparison.records["one"][1]["history"][-1]["loss"]
    assert comparison.plot().png()[:4] == comparison.plot_curves().png()[:4] == b"\x89PNG"


def test_workers_give_the_same_runs(tiny):
    methods = {"baseline": None, "own": lambda points: points.flip(2)}
    one, two = (
        pc.compare(SMALL, tiny, methods, seeds=1, workers=n, precision="float32", **QUICK) for n in (1, 2)
    )
    for name in methods:
        assert one.records[name][0]["history"][-1]["loss"] == pytest.approx(
            two.records[name][0]["history"][-1]["loss"], 1e-3
        )


def test_finished_runs_are_skipped(tiny, tmp_path, monkeypatch):
    first = pc.compare(
        SMALL, tiny, {"a": None, "A": pc.Jitter()}, seeds=2, out=tmp_path, robustness=4, **QUICK
    )
    monkeypatch.setattr(Loop, "run_epoch", None)
    again = pc.compare(
        SMALL, tiny, {"a": None, "A": pc.Jitter()}, seeds=2, out=tmp_path, robustness=4, **QUICK
    )
    again.save(tmp_path / "all.json")
    assert pc.Comparison.load(tmp_path / "all.json").records == first.records


def test_validation_comparisons_never_score_the_test_split():
    data = pc.load("shapes", points=32, fraction=0.1, validation=0.1)
    comparison = pc.compare(SMALL, data, {"baseline": None}, seeds=1, split="validation", **QUICK)
    assert not any("test" in key for key in comparison.records["baseline"][0]["history"][-1])


def test_names_stay_text(tmp_path):
    name = "=<b>a|b</b> $x_1$ & 5% ../.."
    comparison = scored(base=[0.5, 0.6], **{name: [0.6, 0.8]})
    assert "<b>" not in comparison._repr_html_()
    assert r"a\|b" in comparison.to_markdown()
    assert r"\$x\_1\$ \& 5\%" in comparison.to_latex()
    assert list(csv.reader(io.StringIO(comparison.to_csv())))[2][:2] == [f"'{name}", "0.7"]
    assert run_folder(tmp_path, name, 0).resolve().parents[1] == tmp_path
    assert comparison.plot().png()


def test_train_then_predict_from_the_shell(tmp_path, capsys):
    for number in range(24):
        name = ("rocket", "table")[number % 2]
        pc.write_cloud(
            tmp_path / "scans" / name / f"{number}.ply", pc.make_shape(name, 100, number).points[:, [2, 0, 1]]
        )
    arguments = (
        f"--model PointNet --width 0.1 --points 32 --seeds 1 --epochs 40 --up z --out {tmp_path / 'runs'}"
    )
    assert main(["train", str(tmp_path / "scans"), *arguments.split()]) == 0
    assert "control" in (tmp_path / "runs" / "comparison.tex").read_text("utf-8")
    files = [tmp_path / f"new {name}.npy" for name in ("table", "rocket")]
    for file in files:
        pc.write_cloud(
            file, 1000 * pc.make_shape(file.stem[4:], 3000, 99).points.double()[:, [2, 0, 1]] + 5e6
        )
    capsys.readouterr()
    assert main(["predict", str(run_folder(tmp_path / "runs", "sinpoint", 0)), *map(str, files)]) == 0
    assert [row["class"] for row in csv.DictReader(io.StringIO(capsys.readouterr().out))] == [
        "table",
        "rocket",
    ]
    assert main(["predict", str(tmp_path), str(files[0])]) == 2
    assert "no checkpoint.pt" in capsys.readouterr().err


def test_corruptions_have_the_published_counts_and_follow_their_seed():
    points = pc.geometry.normalise(torch.randn(3, 1024, 3))
    steps = {"dropout_global": [768, 640, 512, 384, 256], "dropout_local": range(924, 523, -100)}
    steps |= {"add_global": range(1034, 1075, 10), "add_local": range(1124, 1525, 100)}
    for name in MODELNET_C:
        results = [pc.corrupt(points, name, level) for level in range(1, 6)]
        assert [each.shape[1] for each in results] == list(steps.get(name, [1024] * 5))
        assert torch.equal(results[2], pc.corrupt(points, name, 3))
        assert not torch.equal(results[2], pc.corrupt(points, name, 3, seed=1))
        assert name == "jitter" or results[4].norm(dim=2).max() <= 1 + 1e-5
    assert (pc.corrupt(points, "jitter", 5) - points).std() == pytest.approx(0.05, 0.05)
    assert [pc.corrupt(points, name).shape[1] for name in SINPOINT] == [1024] * 6 + [768, 512]
    for name in ("half turn x", "half turn z"):
        assert pc.corrupt(torch.eye(3), name).det() == 1


def test_mce_is_a_mean_of_error_ratios():
    assert PUBLISHED_DGCNN.mce(PUBLISHED_DGCNN) == 1
    ours, theirs = (
        Robustness(1, {}, {"a": a, "b": b}) for a, b in (([0.9, 0.7], [0.4]), ([0.6, 0.6], [0.8]))
    )
    assert ours.mce(theirs) == pytest.approx((0.2 / 0.4 + 0.6 / 0.2) / 2)
