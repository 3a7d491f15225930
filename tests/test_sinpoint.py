import math

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import pcaug_nb as pc

VARIANTS = {
    "SSF": pc.SinPoint(),
    "MSF": pc.SinPoint(anchors=4),
    "MSF by FPS": pc.SinPoint(anchors=4, sampling="fps"),
    "paper": pc.SinPoint.paper(),
    "released MSF": pc.SinPoint.released(anchors=4),
}
each_variant = pytest.mark.parametrize("augment", VARIANTS.values(), ids=VARIANTS)


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


@pytest.mark.parametrize("anchors", [0, 4])
def test_the_papers_equations_4_and_5(anchors):
    points = pc.geometry.normalise(torch.randn(2, 40, 3).double())
    warp = pc.SinPoint.paper(anchors=anchors).sample(points)
    for number, cloud in enumerate(points.numpy()):
        terms = zip(
            *(each[number].numpy() for each in (warp.amplitude, warp.frequency, warp.phase)), strict=True
        )
        waves = []
        for amplitude, frequency, phase in terms:
            assert np.abs(cloud - phase).sum(1).min() < 1e-12 if anchors else not phase.any()
            waves.append(amplitude * np.sin(frequency * cloud + phase))
        np.testing.assert_allclose(warp(points)[number], cloud + sum(waves) / max(1, anchors), atol=1e-12)


def test_released_uses_the_deviation_and_one_draw_for_the_batch():
    points = torch.randn(3, 40, 3).double() * 5 + 2
    warp = pc.SinPoint.released().sample(points)
    centred = points - points.mean(1, keepdim=True)
    scale = centred.flatten(1).std(1)[:, None, None]
    assert_close(
        warp(points), points + scale * warp.amplitude[0] * torch.sin(warp.frequency[0] * centred / scale)
    )


def test_each_cloud_and_axis_has_its_own_draw():
    assert pc.SinPoint().sample(torch.randn(50, 8, 3)).frequency.unique().numel() == 150


@pytest.mark.parametrize("anchors", [0, 3])
@pytest.mark.parametrize(("amplitude", "frequency"), [(0.6, 2.5), (50, 40)])
def test_the_default_keeps_every_axis_in_order(amplitude, frequency, anchors):
    line = torch.linspace(-1, 1, 200).double()[:, None].expand(300, -1, 3)
    warp = pc.SinPoint(amplitude, frequency, anchors).sample(line)
    assert warp.is_homeomorphism.all()
    assert (warp(line).diff(dim=1) >= 0.0499 * line.diff(dim=1)).all()


@pytest.mark.parametrize(
    ("augment", "limit"), [(pc.SinPoint.paper(), 1.5), (pc.SinPoint.paper(amplitude=0.5), 1.25)]
)
def test_the_share_of_folding_draws(augment, limit):
    certified = augment.sample(torch.randn(40_000, 2, 3)).is_homeomorphism.double().mean().item()
    assert certified == pytest.approx(((1 + math.log(limit)) / limit) ** 3, abs=0.006)


@pytest.mark.parametrize(
    ("steepness", "error"), [(0, 1e-15), (0.95, 1e-12), (-0.999999, 1e-8), (1, 3e-5), (-1, 3e-5)]
)
def test_the_inverse_up_to_the_boundary(steepness, error):
    flat_spots = torch.tensor([0, math.pi / 2.5, 1e-9, 1e-4], dtype=torch.float64)
    points = torch.cat([torch.linspace(-9, 9, 2001).double(), flat_spots])[:, None].expand(-1, 3)
    warp = pc.SineWarp(steepness / 2.5, 2.5)
    back = warp.inverse(warp(points))
    assert (back - points).abs().max() <= error
    assert (warp(back) - warp(points)).abs().max() < 1e-14


def test_the_inverse_of_random_steep_sums_and_its_gradient():
    points = torch.randn(200, 50, 3).double()
    warp = pc.SinPoint(5, 30, anchors=3).sample(points)
    assert_close(warp.inverse(warp(points)), points, atol=1e-11, rtol=0)
    small = points[0, :4].clone().requires_grad_()
    assert torch.autograd.gradcheck(pc.SinPoint(anchors=2).sample(small).inverse, small)


def test_a_folding_warp_refuses_to_invert():
    with pytest.raises(ValueError, match=r"\|Aω\| = 1.5 > 1 on the y axis"):
        pc.SineWarp([0.1, 0.6, 0.1], 2.5).inverse(torch.randn(5, 3))


@each_variant
def test_gradients_and_jacobians_match_finite_differences_and_autograd(augment):
    points = torch.randn(6, 3, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: augment(x, seeded()), points)
    warp = augment.sample(points)
    full = torch.autograd.functional.jacobian(warp, points)
    assert_close(warp.jacobian(points), torch.einsum("ninj->nij", full))


@each_variant
def test_normals_follow_the_tangents(augment):
    sphere = torch.nn.functional.normalize(torch.randn(300, 3).double(), dim=1)
    u = torch.linalg.cross(sphere, torch.randn_like(sphere))
    warp = augment.sample(sphere)
    du, dv = (warp(sphere + 1e-6 * t) - warp(sphere - 1e-6 * t) for t in (u, torch.linalg.cross(sphere, u)))
    expected = torch.nn.functional.normalize(torch.linalg.cross(du, dv), dim=1, eps=0)
    assert_close(warp.normals(sphere, sphere), expected, atol=1e-6, rtol=0)


@each_variant
@pytest.mark.parametrize(("unit", "offset"), [(1e-4, 0), (1e3, 5), (1, 5.4e6)])
def test_units_and_position_do_not_matter(augment, unit, offset):
    points = torch.randn(2, 100, 3).double()
    moved = augment(points * unit + offset, seeded())
    assert_close((moved - offset) / unit, augment(points, seeded()), atol=1e-7, rtol=0)


def test_float32_survey_coordinates_draw_a_warning():
    with pytest.warns(UserWarning, match="float64"):
        pc.SinPoint()(torch.rand(500, 3) + torch.tensor([5e5, 5.4e6, 100]))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", ">f4"])
def test_awkward_arrays_come_back_in_kind_and_unchanged(dtype):
    points = np.random.default_rng(0).normal(size=(30, 6)).astype(dtype)[::-1, ::2]
    points.flags.writeable = False
    moved = pc.SinPoint()(points, seeded())
    assert (type(moved), moved.dtype, moved.shape) == (np.ndarray, points.dtype, (30, 3))
    np.testing.assert_allclose(moved, pc.SinPoint()(points.astype(float), seeded()), atol=5e-3)


@each_variant
def test_randomness_follows_the_seed_or_the_generator(augment):
    points = torch.randn(2, 20, 3)
    original, state = points.clone(), torch.get_rng_state()
    assert torch.equal(augment(points, seeded(3)), augment(points, seeded(3)))
    assert torch.equal(torch.get_rng_state(), state)
    first, second = augment(points), augment(points)
    torch.set_rng_state(state)
    assert torch.equal(augment(points), first)
    assert not torch.equal(first, second)
    assert torch.equal(points, original)


@each_variant
@pytest.mark.parametrize(
    "points", [torch.full((9, 3), 0.1), torch.ones(1, 3), torch.eye(3) * torch.tensor([1, 1, 0])]
)
def test_degenerate_clouds_stay_finite(augment, points):
    points = points.clone().requires_grad_()
    moved = augment(points)
    assert moved.isfinite().all()
    assert torch.autograd.grad(moved.sum(), points)[0].isfinite().all()


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (torch.zeros(2, 3, 50), "channels-first"),
        (torch.zeros(50, 4), r"\(N, 3\)"),
        (torch.zeros(0, 3), "empty"),
        (np.zeros((5, 3), int), "floating point"),
        (torch.tensor([[0.0, 0, 0], [0, math.nan, 0]]), "NaN .* point 1"),
        (torch.tensor([[0, -math.inf, 0]]), "infinite"),
        ([[0.0, 0, 0]], "tensor or a NumPy array"),
    ],
)
def test_bad_points_are_named(points, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pc.SinPoint()(points)


@pytest.mark.parametrize(
    "setting", [{"amplitude": -1}, {"frequency": math.nan}, {"anchors": 1.5}, {"frame": "cube"}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        pc.SinPoint(**setting)


def test_a_warp_refuses_another_number_of_clouds():
    with pytest.raises(ValueError, match="drawn for 3 clouds"):
        pc.SinPoint().sample(torch.randn(3, 9, 3))(torch.randn(9, 3))
