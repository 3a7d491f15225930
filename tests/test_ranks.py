import json
import subprocess
import sys

import torch

import pcaug_nb as pc

SCRIPT = """
import os, sys, torch
from dataclasses import replace
import pcaug_nb as pc
from pcaug_nb.cli import main
from pcaug_nb.training.storage import RunFolder

rank, out, device = int(os.environ["RANK"]), sys.argv[1], sys.argv[2]
if rank:
    RunFolder.save = None
data = pc.load("shapes", points=32, fraction=0.12)
data = replace(data, test=data.test[:33])
torch.manual_seed(rank)
results = {}
for name, method in {"DA2": pc.DA2(augmenter="sine"), "PointAugment": pc.PointAugment(width=0.03)}.items():
    model = pc.models.PointNet(12, 0.2)
    recipe = pc.Recipe(batch_size=12)
    run = pc.fit(
        model, data, method, epochs=8, recipe=recipe, out=f"{out}/{name}", device=device, progress=False
    )
    results[name] = {"model": model.state_dict(), "method": run.method.state_dict()}
torch.save(results, f"{out}/{rank}.pt")
command = "train shapes --model pointnet --width 0.1 --points 32 --seeds 1 --epochs 1 --methods sinpoint"
sys.exit(main([*command.split(), "--device", device]))
"""


def test_two_ranks_train_one_run(tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT)
    device = "cuda" if torch.cuda.device_count() >= 2 else "cpu"
    launch = [
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
        "train.py",
        ".",
        device,
    ]
    done = subprocess.run(
        [sys.executable, "-m", *launch], cwd=tmp_path, capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Test accuracy") == 1

    first, second = (torch.load(tmp_path / f"{rank}.pt", map_location="cpu") for rank in range(2))
    for results in (first, second):
        for each in results.values():
            each["method"]["optimizer"] = each["method"]["optimizer"]["state"]
    assert first["DA2"]["method"]["degrees"].any()
    torch.testing.assert_close(first, second, atol=0, rtol=0)

    last = json.loads((tmp_path / "DA2" / "record.json").read_text())["history"][-1]
    assert last["clouds"] == 72
    assert first["DA2"]["method"]["score_counts"].sum() == round(72 * last["train_accuracy"])
    test = pc.load("shapes", points=32).test[:33]
    assert (
        pc.evaluate(pc.load_run(tmp_path / "DA2").model, test, device=device).accuracy
        == last["test_accuracy"]
    )
