"""SinPoint's map in symbols. Notebook 02 derives these results step by step."""

import sympy

x, A, omega, phi = sympy.symbols("x A omega phi", real=True)
sine_map = x + A * sympy.sin(omega * x + phi)


def condition(f: sympy.Expr = sine_map) -> sympy.Basic:
    """When the slope of f is never negative, solved for the size of its wave.

    f must be like the sine map: its slope is a constant plus a multiple of one sine or cosine.
    """
    slope, wave = f.diff(x), sympy.Dummy("wave", real=True)
    waves = [each for each in slope.atoms(sympy.sin, sympy.cos) if each.has(x)]
    line = slope.subs(waves[0], wave) if len(waves) == 1 else slope
    size = line.diff(wave)
    if size == 0 or size.has(x, wave) or line.has(x) or waves[0].args[0].diff(x).has(x):
        raise ValueError(f"the slope {slope} is not a constant plus one wave; try check_residual")
    # The wave takes every value in [−1, 1], and a line is lowest at an end of an interval.
    s = sympy.Dummy("s", real=True)
    ends = [line.subs(wave, 0) + s * end >= 0 for end in (-1, 1)]
    return sympy.reduce_inequalities(ends, s).subs(s, size)


def fold_probability(amplitude: sympy.Expr | float, frequency: sympy.Expr | float) -> sympy.Expr:
    """P(|Aω| > 1) on one axis, for A ~ U(−amplitude, amplitude) and ω ~ U(−frequency, frequency)."""
    product, m, u = (
        sympy.sympify(amplitude * frequency),
        sympy.Dummy(positive=True),
        sympy.Dummy(positive=True),
    )
    # |Aω| = m·u·v with u and v uniform on (0, 1). It exceeds 1 when u > 1/m and v > 1/(mu).
    share = sympy.integrate(1 - 1 / (m * u), (u, 1 / m, 1))
    return sympy.Piecewise((share.subs(m, product), product > 1), (0, True))
