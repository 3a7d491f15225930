import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.utils.data import DataLoader

import pcaug_nb as pc
from pcaug_nb.training.hardware import Hardware
from pcaug_nb.training.loop import Loop


class Copies(torch.utils.data.Dataset):
    def __init__(self, transform):
        self.cloud, self.transform = torch.randn(20, 3), transform

    def __len__(self):
        return 8

    def __getitem__(self, _):
        return self.transform(self.cloud)


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("build", [pc.SinPoint, lambda: pc.CloudTransform(pc.SinPoint(), seed=3)])
def test_loader_workers_and_epochs_all_differ_and_a_seed_repeats_them(workers, build):
    def two_epochs():
        torch.manual_seed(0)
        loader = DataLoader(Copies(build()), 2, num_workers=workers)
        return torch.cat([batch for _ in range(2) for batch in loader])

    first = two_epochs()
    assert len(first.unique(dim=0)) == 16
    assert torch.equal(first, two_epochs())


@pytest.mark.parametrize(
    "augment",
    [pc.SinPoint(anchors=4), pc.PointWOLF(), pc.Compose(pc.SineShears(), pc.Rotate(), pc.ScaleShift())],
)
def test_normals_stay_perpendicular_and_other_channels_are_untouched(augment):
    sphere = functional.normalize(torch.randn(100, 3, dtype=torch.float64))
    tangents = functional.normalize(torch.linalg.cross(sphere, torch.randn_like(sphere)))
    points = torch.cat([sphere, sphere + 1e-6 * tangents])
    rows = torch.cat([points, torch.rand(200, 3), sphere.repeat(2, 1), torch.arange(200)[:, None]], 1).numpy()
    rows.flags.writeable = False
    result = pc.CloudTransform(augment, normals=6)(rows)
    assert np.array_equal(result[:, [3, 4, 5, 9]], rows[:, [3, 4, 5, 9]])
    normals, moved = result[:100, 6:9], (result[100:, :3] - result[:100, :3]) / 1e-6
    np.testing.assert_allclose(np.linalg.norm(normals, axis=1), 1)
    np.testing.assert_allclose((normals * moved).sum(1), 0, atol=1e-4)
    assert abs((sphere.numpy() * moved).sum(1)).max() > 0.01


def test_a_georeferenced_scan_deforms_as_the_centred_one_does():
    shape, offset = pc.make_shape("chair", 500), np.array([5e5, 5.4e6, 100])
    near, far = (
        pc.CloudTransform(pc.SinPoint(), seed=1)(
            pc.PointCloud(
                shape.points.double().numpy() + each, shape.normals.numpy(), labels=shape.parts.numpy()
            )
        )
        for each in (0, offset)
    )
    np.testing.assert_allclose(far.points - offset, near.points, atol=1e-6)
    np.testing.assert_allclose(far.normals, near.normals, atol=1e-5)
    assert np.array_equal(far.labels, shape.parts)


def test_packed_batch_is_transformed_without_pytorch_geometric(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch_geometric", None)
    packed = SimpleNamespace(pos=torch.randn(20, 3).repeat(2, 1), batch=torch.arange(40) // 20)
    result = pc.CloudTransform(pc.SinPoint(), seed=0)(packed)
    assert not torch.equal(result.pos[:20], result.pos[20:])
    assert torch.equal(packed.pos[:20], packed.pos[20:])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pytorch_geometric_data_and_packed_batches(monkeypatch):
    if not hasattr(torch.jit, "script"):
        # PyTorch Geometric 2.8 applies this removed decorator on import, to code that this test does not run.
        monkeypatch.setattr(torch.jit, "script", lambda function: function, raising=False)
    from torch_geometric import data, transforms

    sizes, scales = (50, 31, 510, 1), (1, 1e3, 1e-3, 1)
    graphs = [
        data.Data(
            pos=s * torch.randn(n, 3), normal=functional.normalize(torch.randn(n, 3)), x=torch.rand(n, 2)
        )
        for n, s in zip(sizes, scales, strict=True)
    ]
    packed = data.Batch.from_data_list(graphs)
    before, transform = packed.pos.clone(), transforms.Compose([pc.CloudTransform(pc.SinPoint(anchors=4))])
    torch.manual_seed(1)
    together = transform(packed).to_data_list()
    torch.manual_seed(1)
    for graph, result in zip(graphs, together, strict=True):
        alone = transform(graph)
        torch.testing.assert_close((result.pos, result.normal, result.x), (alone.pos, alone.normal, graph.x))
    assert not torch.equal(together[0].pos, graphs[0].pos)
    assert torch.equal(packed.pos, before)


def test_da2_runs_in_a_loop_of_ones_own(tiny):
    model, da2 = pc.models.PointNet(12, 0.1), pc.DA2(width=0.06, select=False)
    optimizer, context = torch.optim.Adam(model.parameters()), pc.Context(model, tiny.train, 12, epochs=3)
    da2.start(context)
    for epoch in range(3):
        da2.before_epoch(epoch)
        for rows in context.shuffled_batches():
            batch = da2.prepare(context.batch(rows))
            loss, logits = da2.loss(model, batch)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            da2.after_step(batch, logits)
    assert da2.statistics()["mean_degree"] == 2
    assert model.training


def test_a_set_too_large_for_the_device_stays_on_the_host(tiny, monkeypatch):
    monkeypatch.setattr(Hardware, "has_room_for", lambda *_: False)
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(144, 12)).to("meta")
    monkeypatch.setattr(pc.Recipe, "build_optimizer", lambda _, model: torch.optim.SGD(model.parameters()))
    loop = Loop(
        model, tiny, pc.SinPoint(), pc.ScaleShift(), pc.Recipe(), 1, Hardware(torch.device("cpu"), "float32")
    )
    assert loop.context.train.points.is_cpu
    assert loop.step(loop.context.shuffled_batches()[0]).is_meta
