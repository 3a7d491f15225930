"""Is x + g(x) a homeomorphism of ℝ? Every answer is proved; where no proof is found, that is the answer."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Literal

import sympy

from .enclosures import enclose, is_analytic

MOST_INTERVALS = 3000
BOUNDED_BY_ONE = (sympy.sin, sympy.cos, sympy.tanh)
Status = Literal["holds", "fails", "undecided"]


@dataclass(frozen=True)
class Verdict:
    """A failure has a witness: places where f "falls_at" and "rises_at", or a value that it "misses"."""

    status: Status
    reason: str
    witness: dict[str, sympy.Expr] | None = None

    def __repr__(self) -> str:
        return f"{self.status}: {self.reason}"

    def __bool__(self) -> bool:
        raise TypeError('a verdict can be undecided, so compare its status: verdict.status == "holds"')


def check_residual(residual: sympy.Expr | float) -> Verdict:
    """Decide whether f(x) = x + residual is a homeomorphism of ℝ.

    The residual is a sympy expression in one symbol, made of arithmetic, powers, sin, cos, exp, log, tanh
    and atan. Decimals mean what they say: 0.4 is 2/5.
    """
    x = sympy.Symbol("x", real=True)
    g = _exact(residual, x)
    if not is_analytic(g):
        return Verdict("undecided", "g is not known to be analytic on all of ℝ, which this check relies on")
    f = x + g
    slope = f.diff(x)
    if sympy.expand(slope) == 0:
        return Verdict("fails", f"f is constant at {f.subs(x, 0)}", {"misses": f.subs(x, 0) + 1})

    exceptions = []
    for sign, direction in ((1, "increasing"), (-1, "decreasing")):
        proved, exception = _never_negative(sign * slope, x)
        if proved:
            return _check_onto(f, x, direction)
        exceptions.append(exception)
    falls, rises = exceptions
    if falls is None or rises is None:
        return Verdict("undecided", "f′ was neither proved to keep its sign nor found to change it")
    reason = f"f falls at x = {falls:.6g} and rises at x = {rises:.6g}, so it takes some value twice"
    return Verdict("fails", reason, {"falls_at": sympy.Rational(falls), "rises_at": sympy.Rational(rises)})


def _exact(residual: sympy.Expr | float, x: sympy.Symbol) -> sympy.Expr:
    if not isinstance(residual, sympy.Expr | int | float):
        raise TypeError(f"the residual must be a sympy expression such as sympy.tanh(x), got {residual!r}")
    g = sympy.sympify(residual)
    if len(g.free_symbols) > 1:
        names = ", ".join(sorted(map(str, g.free_symbols)))
        raise ValueError(
            f"the residual must have one symbol, but has {names}; substitute numbers for the others"
        )
    decimals = {number: sympy.Rational(repr(float(number))) for number in g.atoms(sympy.Float)}
    return g.xreplace(decimals | dict.fromkeys(g.free_symbols, x))


def _never_negative(slope: sympy.Expr, x: sympy.Symbol) -> tuple[bool, float | None]:
    """Whether slope ≥ 0 was proved on all of ℝ, and a point where it is negative, if one was found."""
    if slope.is_nonnegative or _floor(slope, x).is_nonnegative:
        return True, None
    period = _period(slope, x)
    pending = deque([(-period, period)] if period else [(-math.inf, 0.0), (0.0, math.inf)])
    for _ in range(MOST_INTERVALS):
        if not pending:
            break
        low, high = pending.popleft()
        if enclose(slope, x, low, high).a >= 0:
            continue
        middle = 2 * low + 1 if math.isinf(high) else 2 * high - 1 if math.isinf(low) else (low + high) / 2
        if math.isinf(middle):
            return False, None
        if enclose(slope, x, middle, middle).b < 0:
            return False, middle
        pending += [(low, middle), (middle, high)]
    return not pending, None


def _floor(slope: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
    """An exact lower bound for a sum of waves. Rounded arithmetic cannot settle a slope that touches zero."""
    total = sympy.Integer(0)
    for term in sympy.Add.make_args(sympy.expand_mul(slope)):
        size, varying = term.as_independent(x, as_Add=False)
        powers = [factor.as_base_exp() for factor in sympy.Mul.make_args(varying)]
        if varying == 1:
            total += size
        elif not term.is_nonnegative:
            if not all(
                base.func in BOUNDED_BY_ONE and power.is_Integer and power > 0 for base, power in powers
            ):
                return -sympy.oo
            total -= abs(size)
    return total


def _period(slope: sympy.Expr, x: sympy.Symbol) -> float | None:
    """A number at least as large as a period, if x occurs only in waves of commensurate frequencies."""
    waves = [
        wave for wave in slope.atoms(sympy.sin, sympy.cos) if wave.has(x) and not wave.args[0].diff(x).has(x)
    ]
    if not waves or slope.xreplace({wave: sympy.Dummy() for wave in waves}).has(x):
        return None
    rates = [wave.args[0].diff(x) for wave in waves]
    ratios = [rate / rates[0] for rate in rates]
    if rates[0] == 0 or not all(ratio.is_Rational for ratio in ratios):
        return None
    return float(abs(7 * math.lcm(*(ratio.q for ratio in ratios)) / rates[0]))


def _check_onto(f: sympy.Expr, x: sympy.Symbol, direction: str) -> Verdict:
    """f is monotonic, and analytic, so it has no flat stretch unless it is constant."""
    for end, tail in ((sympy.oo, (1e9, math.inf)), (-sympy.oo, (-math.inf, -1e9))):
        if abs(enclose(f - x, x, *tail)).b < math.inf:
            continue
        try:
            limit = sympy.limit(f, x, end)
        except (NotImplementedError, sympy.PoleError):
            limit = sympy.nan
        if limit.is_real and not limit.has(sympy.AccumBounds, sympy.Limit):
            missed = limit + (1 if (direction == "increasing") == (end > 0) else -1)
            return Verdict(
                "fails", f"f tends to {limit} as x → {end}, so it never reaches {missed}", {"misses": missed}
            )
        if limit not in (sympy.oo, -sympy.oo):
            return Verdict("undecided", f"f is {direction}, but its limit as x → {end} was not found")
    return Verdict("holds", f"f is continuous, strictly {direction} and onto")
