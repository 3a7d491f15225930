import json
import operator
import time
from functools import partial

import joblib
import pytest
import torch

from benchmarks.gpu import __main__ as command


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_command_without_gpu_says_so(tmp_path, capsys):
    assert command.main(["--out", str(tmp_path / "report.json")]) == 1
    assert "No usable CUDA GPU" in capsys.readouterr().out
    assert not list(tmp_path.iterdir())


def test_tiny_run_on_cpu_reports_every_part(tmp_path):
    pytest.importorskip("triton", reason="Triton is published for Linux only")
    arguments = [
        "--device=cpu",
        "--precision=float32",
        "--tiny",
        "--models=PointNet",
        "--parts",
        *command.PARTS,
    ]
    assert command.main([*arguments, "--out", str(tmp_path / "report.json")]) == 0
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["environment"]["torch"].startswith(torch.__version__.partition("+")[0])
    assert {row["part"] for row in report["results"]} == set(command.PARTS)
    rows = {(row["part"], row["name"]): row for row in report["results"]}
    step = rows["steps", "PointNet, 2 x 40 points"]
    ratio = step["textbook"]["milliseconds"] / step["ours"]["milliseconds"]
    assert step["textbook"]["ratio"] == pytest.approx(ratio, abs=0.01)
    assert rows["training", "DA2"]["epoch_seconds"] > 0


def test_failing_rows_do_not_stop_the_rest():
    measurements = [
        ("part", "raises", partial(operator.truediv, 1, 0)),
        ("part", "hangs", partial(time.sleep, 60)),
        ("part", "passes", partial(dict, value=1)),
    ]
    raises, hangs, passes = command.run_measurements(measurements, timeout=5)
    assert "ZeroDivisionError" in raises["error"]
    assert hangs["error"] == "no result in 5 s"
    assert passes["value"] == 1


def test_row_can_start_its_own_workers():
    (row,) = command.run_measurements([("part", "row", lambda: {"count": joblib.effective_n_jobs(2)})], 60)
    assert row["count"] == 2
