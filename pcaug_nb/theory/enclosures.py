"""Guaranteed bounds on an expression over an interval, by interval arithmetic with outward rounding."""

import math
from functools import lru_cache
from typing import Any

import sympy
from mpmath import iv

Interval = Any  # mpmath's, which has the ends .a and .b
WAVES = (sympy.sin, sympy.cos)
# Increasing functions. Each is written with its argument once, which keeps its bounds tight.
INCREASING = {
    sympy.exp: iv.exp,
    sympy.log: iv.log,
    sympy.tanh: lambda value: 1 - 2 / (1 + iv.exp(2 * value)),
    sympy.atan: lambda value: iv.atan2(value, iv.mpf(1)),
}
# Exponentials of larger numbers than this would take too long to bound sharply.
HUGE = 1e6


def is_analytic(expression: sympy.Expr) -> bool:
    """Whether it is built only from pieces that `enclose` knows and that are analytic on all of ℝ."""
    if expression.is_Symbol or expression.is_Rational or expression in (sympy.pi, sympy.E):
        return True
    if not all(map(is_analytic, expression.args)):
        return False
    if expression.is_Pow:
        return bool((expression.exp.is_Integer and expression.exp >= 0) or expression.base.is_positive)
    if expression.func is sympy.log:
        return bool(expression.args[0].is_positive)
    return expression.is_Add or expression.is_Mul or expression.func in (*WAVES, *INCREASING)


def enclose(expression: sympy.Expr, x: sympy.Symbol, low: float, high: float) -> Interval:
    """An interval that holds every value for x in [low, high]. The ends may be infinite."""
    if expression == x:
        return iv.mpf([low, high])
    if expression.is_Rational:
        return iv.mpf(expression.p) / expression.q
    if expression in (sympy.pi, sympy.E):
        return +(iv.pi if expression is sympy.pi else iv.e)
    if expression.is_Mul and math.isinf(low) != math.isinf(high):
        return _enclose_tail(expression, x, low, high)
    parts = [enclose(argument, x, low, high) for argument in expression.args]
    if expression.is_Add:
        return sum(parts)
    if expression.is_Mul:
        return math.prod(parts)
    if expression.is_Pow:
        if expression.exp.is_Integer:
            return parts[0] ** int(expression.exp)
        return _increasing(sympy.exp, parts[1] * _increasing(sympy.log, parts[0]))
    if expression.func in WAVES:
        return getattr(iv, expression.func.__name__)(parts[0]) if parts[0].delta < 7 else iv.mpf([-1, 1])
    return _increasing(expression.func, parts[0])


def _increasing(function: sympy.FunctionClass, value: Interval) -> Interval:
    if function is sympy.log:
        # The argument is known to be positive, even where its bounds are too loose to show it.
        return iv.log(iv.mpf([max(value.a, 0), value.b]))
    if function is sympy.atan:
        ends = [
            INCREASING[function](end) if abs(end) < HUGE else iv.mpf([-1, 1]) * iv.pi / 2
            for end in (value.a, value.b)
        ]
        return iv.mpf([ends[0].a, ends[1].b])
    low = -math.inf if value.a < -HUGE else min(value.a, HUGE)
    high = math.inf if value.b > HUGE else max(value.b, -HUGE)
    return INCREASING[function](iv.mpf([low, high]))


def _enclose_tail(product: sympy.Expr, x: sympy.Symbol, low: float, high: float) -> Interval:
    """Factor by factor, x·exp(−x²) is ∞ · 0. But past its last turning point it lies between its ends."""
    start, direction = (low, 1) if math.isinf(high) else (high, -1)
    tame, last_turn, limit = _tail(product, x, direction)
    if limit is None or direction * start <= last_turn:
        return math.prod(enclose(factor, x, low, high) for factor in product.args)
    ends = [enclose(tame, x, start, start), enclose(limit, x, 0, 0)]
    hull = iv.mpf([min(end.a for end in ends), max(end.b for end in ends)])
    others = [factor for factor in product.args if factor not in sympy.Mul.make_args(tame)]
    return hull * math.prod(enclose(factor, x, low, high) for factor in others)


@lru_cache(maxsize=512)
def _tail(
    product: sympy.Expr, x: sympy.Symbol, direction: int
) -> tuple[sympy.Expr, float, sympy.Expr | None]:
    """The factors with a rational logarithmic derivative, a bound on their turns, and their limit."""
    rates = {factor: sympy.cancel(factor.diff(x) / factor) for factor in product.args if factor.has(x)}
    rates = {factor: rate for factor, rate in rates.items() if rate.is_rational_function(x)}
    tame = sympy.Mul(*rates, evaluate=False)
    if len(rates) < 2:
        return tame, math.inf, None
    # Turning points are roots of the summed rate's numerator; zeros are roots of the rates' denominators.
    polynomials = [sympy.numer(sympy.cancel(sum(rates.values()))), *map(sympy.denom, rates.values())]
    # Cauchy's bound on the roots of a polynomial, with a margin for rounding.
    coefficients = [sympy.Poly(each, x).all_coeffs() for each in polynomials]
    bound = 2 + 2 * max((float(abs(each / row[0])) for row in coefficients for each in row[1:]), default=0)
    limit = sympy.limit(sympy.Mul(*rates), x, direction * sympy.oo)
    return tame, bound, limit if limit.is_number and is_analytic(limit) else None
