"""The kernels run in Triton's interpreter here, or on the card if there is one."""

import os
import subprocess
import sys

import pytest
import torch

from pcaug_nb import geometry
from pcaug_nb.geometry.kernels import dispatch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
if DEVICE == "cpu":
    os.environ["TRITON_INTERPRET"] = "1"
pytest.importorskip("triton", reason="Triton is published for Linux only")

from pcaug_nb.geometry.kernels import aggregate, neighbours, sampling  # noqa: E402


def lattice(clouds, count, channels=3):
    """Coarse coordinates, so that duplicates and exact ties abound."""
    return torch.randint(-3, 4, (clouds, count, channels)) / 4


@pytest.mark.parametrize(("count", "k", "channels"), [(1, 1, 3), (21, 20, 3), (131, 7, 19), (300, 24, 3)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_knn(count, k, channels, dtype):
    points, queries = lattice(2, count, channels).to(dtype), lattice(2, 70, channels).to(dtype)
    index = neighbours.knn(points.to(DEVICE), k, queries.to(DEVICE)).cpu()
    distances = (queries[:, :, None] - points[:, None]).float().square().sum(3)
    assert torch.equal(
        distances.gather(2, index), distances.gather(2, geometry.knn(points, k, queries)).sort().values
    )
    assert (index.sort().values.diff() > 0).all()


@pytest.mark.parametrize(
    ("count", "radius", "k"), [(1, 0.3, 4), (45, 0.3, 5), (300, 0.6, 24), (300, 9.0, 33)]
)
def test_ball_query(count, radius, k):
    points, queries = lattice(2, count), lattice(2, 37)
    index = neighbours.ball_query(points.to(DEVICE), radius, k, queries.to(DEVICE)).cpu()
    assert torch.equal(index, geometry.ball_query(points, radius, k, queries))


@pytest.mark.parametrize(("count", "chosen"), [(1, 3), (37, 37), (301, 40)])
def test_farthest_points(count, chosen):
    points, start = torch.cat([lattice(2, count), torch.randn(1, count, 3)]), torch.randint(count, (3,))
    index = sampling.farthest_points(points.to(DEVICE), chosen, start.to(DEVICE)).cpu()
    assert torch.equal(index, geometry.farthest_points(points, chosen, start))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_gathered_max(dtype):
    table, sources = lattice(1, 50, 70)[0].to(dtype), torch.randint(50, (45, 7))
    values, position = aggregate.gathered_max(table.to(DEVICE), sources.to(DEVICE))
    assert torch.equal(values.cpu(), geometry.neighbour_max(table[None], sources[None])[0])
    assert torch.equal(position.cpu().long(), table[sources].argmax(1))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", ["DGCNN", "PointNet2"])
def test_a_model_gives_the_same_gradients_through_the_kernels(name, monkeypatch):
    from pcaug_nb import models

    model, points = getattr(models, name)(5, width=0.06).to(DEVICE), torch.randn(3, 40, 3, device=DEVICE) / 3
    gradients, launches, launch = [], [], dispatch._launch
    monkeypatch.setattr(dispatch, "_launch", lambda *arguments: launches.append(1) or launch(*arguments))
    for enabled in (False, True, True):  # the definition, the first-use check, the kernels alone
        launches.clear()
        monkeypatch.setattr(dispatch, "has_kernels", lambda _, enabled=enabled: enabled)
        gradients.append(
            torch.autograd.grad(model.features(points.requires_grad_()).square().sum(), points)[0]
        )
    assert len(launches) >= 3
    torch.testing.assert_close(gradients[2], gradients[0], rtol=1e-2, atol=1e-2)


def refuse(*_):
    raise RuntimeError("this card is too old")


@pytest.mark.parametrize(("kernel", "message"), [(refuse, "too old"), (lambda x: -x, "disagrees")])
def test_a_failing_kernel_steps_aside(kernel, message, monkeypatch):
    monkeypatch.setattr(dispatch, "has_kernels", lambda _: True)
    monkeypatch.setattr(dispatch, "failures", {})
    monkeypatch.setattr(sampling, "double", kernel, raising=False)
    double = dispatch.accelerated("sampling", "double", lambda a, b, _: torch.equal(a, b))(lambda x: 2 * x)
    with pytest.warns(UserWarning, match=message) as warned:
        results = [double(torch.ones(1, size)).mean().item() for size in (1, 1, 2)]
    assert (results, len(warned)) == ([2, 2, 2], 1)


COMPILE = """
import triton
from triton.backends.compiler import GPUTarget
from pcaug_nb.geometry.kernels import aggregate, neighbours, sampling

TYPES = dict(points="*fp32", queries="*fp32", index="*i64", starts="*i64", chosen="*i64", sources="*i64",
             table="*fp16", values="*fp16", position="*u8", squared_radius="fp32")
for kernel, sizes, warps in [
    (sampling.farthest_points_kernel, dict(POINTS=1024), 4),
    (neighbours.knn_kernel, dict(QUERIES=16, POINTS=1024), 8),
    (neighbours.ball_query_kernel, dict(QUERIES=16, POINTS=128, SLOTS=32), 4),
    (aggregate.gathered_max_kernel, dict(ROWS=32, CHANNELS=64), 4),
]:
    signature = {name: "constexpr" if name in sizes else TYPES.get(name, "i32") for name in kernel.arg_names}
    for card in (75, 90):
        source = triton.compiler.ASTSource(kernel, signature, sizes)
        built = triton.compile(source, GPUTarget("cuda", card, 32), dict(num_warps=warps))
        assert built.asm["cubin"] and built.metadata.shared <= 48 * 1024
"""


def test_the_kernels_compile_for_a_t4_and_an_h100():
    subprocess.run([sys.executable, "-c", COMPILE], env={**os.environ, "TRITON_INTERPRET": "0"}, check=True)
