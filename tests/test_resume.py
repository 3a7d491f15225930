import json
import multiprocessing
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import pcaug_nb as pc
from pcaug_nb.training.loop import Loop
from pcaug_nb.training.storage import RunFolder


def numpy_noise(points):
    return points.numpy() + np.random.normal(0, 0.05, points.shape)  # noqa: NPY002


def fit(data, out, augment=None, weights=0, k=8, **settings):
    torch.manual_seed(weights)
    model = pc.models.DGCNN(12, width=0.125, k=k)
    return pc.fit(model, data, augment, out=out, **{"epochs": 2, "progress": False, **settings})


def interrupt_call(monkeypatch, owner, name, number):
    """Raise KeyboardInterrupt at the end of that call of a function."""
    original, calls = getattr(owner, name), iter(range(1, 1000))

    def interrupted(*arguments):
        result = original(*arguments)
        if next(calls) == number:
            raise KeyboardInterrupt
        return result

    monkeypatch.setattr(owner, name, interrupted)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def timeless(history):
    return [{**row, "seconds": None, "processor_seconds": None} for row in history]


@pytest.mark.parametrize("where", [(Loop, "step", 14), (torch, "save", 5)], ids=["in a step", "while saving"])
@pytest.mark.parametrize("augment", [pc.SinPoint(), pc.DA2(teacher_every=2), numpy_noise])
def test_a_resumed_run_equals_an_unbroken_one(tiny, tmp_path, monkeypatch, augment, where):
    unbroken = fit(tiny, None, augment, epochs=6)
    interrupt_call(monkeypatch, *where)
    with pytest.warns(UserWarning, match="interrupted after"):
        broken = fit(tiny, tmp_path, augment, epochs=6)
    assert not broken.finished
    assert timeless(broken.history[:4]) == timeless(unbroken.history[:4])
    assert len(json.loads((tmp_path / "record.json").read_text())["history"]) == 4

    resumed = fit(tiny, tmp_path, augment, weights=1, epochs=6)
    assert timeless(resumed.history) == timeless(unbroken.history)
    assert_close(resumed.model.state_dict(), unbroken.model.state_dict(), rtol=0, atol=0)
    states = [{**run.method.state_dict(), "optimizer": 0} for run in (resumed, unbroken)]
    assert_close(*states, rtol=0, atol=0)
    assert set(contents(tmp_path)) == {"checkpoint.pt", "record.json"}


def test_a_finished_run_is_loaded_and_not_trained_again(tiny, tmp_path):
    first, before = fit(tiny, tmp_path), contents(tmp_path)
    again = fit(tiny, tmp_path, weights=1)
    assert again.record == first.record
    assert contents(tmp_path) == before
    stored = torch.load(tmp_path / "checkpoint.pt", weights_only=True)
    assert stored["format"] == again.record["format"] == 1
    assert_close(stored["model"], again.model.state_dict())


def scaled_by(factor):
    return lambda points: factor * points


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({}, {"seed": 1}, "seed was 0 and is now 1"),
        ({}, {"epochs": 3}, "epochs"),
        ({}, {"k": 9}, "model.k"),
        ({}, {"conventional": None}, "conventional"),
        ({}, {"recipe": "dgcnn"}, "recipe"),
        ({"augment": pc.SinPoint()}, {"augment": pc.SinPoint(0.3)}, "augment.amplitude"),
        ({"augment": lambda x: x + 1}, {"augment": lambda x: x + 2}, "augment"),
        ({"augment": scaled_by(2)}, {"augment": scaled_by(3)}, "augment"),
        ({"augment": pc.Compose(pc.Jitter(), pc.Rotate())}, {"augment": pc.Compose(pc.Jitter())}, "augment"),
    ],
)
def test_a_different_run_is_never_overwritten(tiny, tmp_path, first, second, message):
    fit(tiny, tmp_path, **first)
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match=message):
        fit(tiny, tmp_path, **second)
    assert contents(tmp_path) == before


def test_other_data_is_a_different_run(tiny, tmp_path):
    fit(tiny, tmp_path)
    with pytest.raises(FileExistsError, match="data was"):
        fit(replace(tiny, train=tiny.train[1:]), tmp_path)


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: (folder / "checkpoint.pt").write_text("hello"),
        lambda folder: (folder / "checkpoint.pt").touch(),
        lambda folder: (folder / "record.json").write_text("{}"),
        lambda folder: torch.save({"weights": torch.ones(1)}, folder / "checkpoint.pt"),
        lambda folder: torch.save({"format": 99, "record": {}}, folder / "checkpoint.pt"),
    ],
)
def test_foreign_files_are_left_alone(tiny, tmp_path, write):
    write(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match="Nothing was changed"):
        fit(tiny, tmp_path)
    assert contents(tmp_path) == before


def test_two_runs_cannot_share_a_folder(tiny, tmp_path):
    with RunFolder(tmp_path).locked(), pytest.raises(FileExistsError, match="another run is writing"):
        fit(tiny, tmp_path)


def test_a_run_killed_at_random_moments_ends_as_an_unbroken_one(tiny, tmp_path):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pcaug_nb", "torch._dynamo"])
    few = replace(tiny, train=tiny.train[:16], test=tiny.test[:4])

    def start(folder):
        model = pc.models.PointNet(12, 0.1)
        torch.nn.utils.vector_to_parameters(
            torch.linspace(0, 9e3, sum(map(torch.numel, model.parameters()))).sin() / 5, model.parameters()
        )
        options = {"epochs": 60, "out": folder, "progress": False}
        process = context.Process(target=pc.fit, args=(model, few, pc.DA2(augmenter="sine")), kwargs=options)
        process.start()
        return process

    def epochs_done():
        record = tmp_path / "killed" / "record.json"
        return len(json.loads(record.read_bytes())["history"]) if record.exists() else 0

    for number, delay in enumerate(np.random.default_rng(0).uniform(0, 0.05, 6)):
        done, process = epochs_done(), start(tmp_path / "killed")
        while process.is_alive() and epochs_done() == done:
            time.sleep(0.002)
        while (
            number % 2 and process.is_alive() and not (tmp_path / "killed" / "checkpoint.pt.partial").exists()
        ):
            pass
        time.sleep(0 if number % 2 else delay)
        process.kill()
        process.join()
        assert number or process.exitcode < 0
    for name in ("killed", "unbroken"):
        start(tmp_path / name).join()
    killed, unbroken = (pc.load_run(tmp_path / name) for name in ("killed", "unbroken"))
    assert killed.finished
    assert_close(killed.model.state_dict(), unbroken.model.state_dict(), rtol=0, atol=0)


def test_a_non_finite_loss_keeps_the_last_good_checkpoint(tiny, tmp_path):
    class Spoiler(pc.Method):
        def before_epoch(self, epoch):
            self.factor = torch.nan if epoch == 2 else 1

        def prepare(self, batch):
            return batch.with_points(self.factor * batch.points)

    with pytest.raises(FloatingPointError, match="epoch 3"):
        fit(tiny, tmp_path, Spoiler(), epochs=4)
    kept = pc.load_run(tmp_path)
    assert len(kept.history) == 2
    assert pc.evaluate(kept.model, tiny.test).accuracy == kept.accuracy


def test_a_compiled_model_is_stored_plain(tiny, tmp_path):
    model = pc.models.PointNet(12, 0.1)
    pc.fit(torch.compile(model, backend="eager"), tiny, epochs=1, out=tmp_path, progress=False)
    assert_close(pc.load_run(tmp_path, device="cpu").model.state_dict(), model.cpu().state_dict())


def test_a_run_stored_in_format_1_opens():
    run = pc.load_run(Path(__file__).parent / "stored" / "format-1")
    assert run.record["format"] == 1
    assert pc.evaluate(run.model, pc.load("shapes", points=32).test).accuracy == pytest.approx(
        run.accuracy, abs=0.01
    )
    assert run.accuracy > 0.25
