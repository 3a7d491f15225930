import numpy as np
import pytest
import sympy as sp
import torch
from scipy import integrate

import pcaug_nb as pc
from pcaug_nb.theory import A, check_residual, condition, fold_probability, omega, phi, sine_map, x

SYMBOLS = (x, A, omega, phi)


def disagreement(formula):
    """The largest gap between a formula and the torch code, in values, Jacobians and autograd's slopes."""
    warp = pc.SineWarp(*(3 * torch.randn(3, 40, 1, 3, dtype=torch.float64)))
    points = torch.randn(40, 25, 3, dtype=torch.float64, requires_grad=True)
    arguments = [each.detach().numpy() for each in (points, warp.amplitude, warp.frequency, warp.phase)]
    values, slopes = (sp.lambdify(SYMBOLS, each)(*arguments) for each in (formula, formula.diff(x)))
    (autograd,) = torch.autograd.grad(warp(points).sum(), points)
    pairs = [(values, warp(points)), (slopes, warp.slopes(points)), (slopes, autograd)]
    return max(np.abs(symbolic - numeric.detach().numpy()).max() for symbolic, numeric in pairs)


def test_the_symbolic_map_is_the_torch_code():
    assert disagreement(sine_map) < 1e-12


@pytest.mark.parametrize(
    "wrong",
    [x + A * sp.cos(omega * x + phi), x + A * sp.sin(omega * (x + phi)), x - A * sp.sin(omega * x + phi)],
)
def test_a_wrong_formula_is_caught(wrong):
    assert disagreement(wrong) > 1


def test_the_solved_condition_is_the_certificate_and_is_what_happens():
    holds, line = (
        sp.lambdify((A, omega), condition()),
        torch.linspace(-8, 8, 4001).double()[:, None].expand(-1, 3),
    )
    for amplitude in (-2, -0.5, -0.25, 0, 0.4, 0.5, 0.52, 1):
        for frequency in (-4, -2, 0.5, 1, 2, 2.5):
            warp = pc.SineWarp(amplitude, frequency, 0.3)
            increasing = bool((warp(line).diff(dim=0) > 0).all())
            assert holds(amplitude, frequency) == bool(warp.is_homeomorphism) == increasing


def test_another_map_gets_another_condition():
    assert condition(2 * x + A * sp.cos(3 * x)).as_set() == sp.Interval(-sp.Rational(2, 3), sp.Rational(2, 3))
    for unlike in (x + sp.tanh(x), x + sp.sin(x**2), x + sp.sin(x) + sp.sin(2 * x)):
        with pytest.raises(ValueError, match="one wave"):
            condition(unlike)


@pytest.mark.parametrize(("amplitude", "frequency"), [(0.6, 2.5), (0.5, 2.5), (3, 4), (0.2, 2), (0, 1)])
def test_the_fold_probability_against_quadrature(amplitude, frequency):
    beyond = integrate.quad(lambda u: 1 - 1 / max(1, amplitude * frequency * u), 0, 1, limit=200)[0]
    assert float(fold_probability(amplitude, frequency)) == pytest.approx(beyond, abs=1e-6)


BUMP = sp.exp(-(x**2))


@pytest.mark.parametrize(
    "residual",
    [
        0,
        0.4 * sp.sin(2.5 * x + 1),
        sp.sin(x) / 3 + sp.sin(2 * x) / 3,
        0.6 * sp.sin(x) + 0.3 * sp.sin(2 * x),
        0.5 * sp.sin(x) + 0.3 * sp.sin(sp.sqrt(2) * x),
        -sp.tanh(x),
        9 * sp.tanh(4 * x),
        1.16 * BUMP,
        0.3 * sp.exp(-((x - 50) ** 2)) * sp.sin(2 * x),
        x / (1 + x**2),
        -2 * x,
        x**3,
        sp.log(1 + x**2) / 2,
        -sp.atan(x) / 2,
    ],
    ids=str,
)
def test_residuals_that_hold(residual):
    assert check_residual(residual).status == "holds"


@pytest.mark.parametrize(
    "residual",
    [
        0.6 * sp.sin(2.5 * x),
        (1 + sp.Rational(1, 10**9)) * sp.sin(x),
        -1.01 * sp.tanh(x),
        1.17 * BUMP,
        2 * sp.exp(-((x - 10_000) ** 2)),
        sp.exp(-(10**8) * (x - 0.3) ** 2) / 1000,
        0.6 * sp.sin(x) + 0.35 * sp.sin(sp.sqrt(2) * x),
        x**2 / 10**6,
        sp.sin(x**2) / 100,
    ],
    ids=str,
)
def test_residuals_that_fold_come_with_a_true_witness(residual):
    verdict = check_residual(residual)
    assert verdict.status == "fails"
    slope = (x + residual).diff(x)
    assert slope.subs(x, verdict.witness["falls_at"]) < 0 < slope.subs(x, verdict.witness["rises_at"])


@pytest.mark.parametrize(
    ("f", "missed"), [(sp.tanh(x), 2), (sp.exp(x), -1), (sp.exp(-x), -1), (sp.Integer(3), 4)]
)
def test_maps_that_are_not_onto(f, missed):
    assert check_residual(f - x).witness == {"misses": missed}


@pytest.mark.parametrize(
    "residual", [1 / x, sp.tan(x), sp.floor(x), sp.sqrt(x), sp.I * x, sp.sqrt(sp.E / 2) * BUMP], ids=str
)
def test_no_proof_means_no_answer(residual):
    assert check_residual(residual).status == "undecided"


def test_random_residuals_are_never_misjudged():
    rng, line, statuses = np.random.default_rng(0), np.linspace(-60, 60, 200_001), []
    for _ in range(30):
        a, b, c, d = rng.uniform(-1.2, 1.2, 4).round(1).tolist()
        residual = a * sp.sin(x + d) / 2 + b * sp.tanh(2 * x - d) / 2 + c * x * sp.exp(-((x - 3 * d) ** 2))
        statuses.append(check_residual(residual).status)
        lowest = np.min(sp.lambdify(x, 1 + residual.diff(x))(line))
        assert statuses[-1] in ("undecided", "holds" if lowest >= 0 else "fails")
    assert min(statuses.count("holds"), statuses.count("fails")) > 5


def test_misuse_is_named():
    with pytest.raises(ValueError, match="A, x"):
        check_residual(A * x)
    with pytest.raises(TypeError, match="sympy expression"):
        check_residual("tanh(x)")
    with pytest.raises(TypeError, match="undecided"):
        bool(check_residual(x))
