"""Where a sine warp stands against |Aω| ≤ 1, in words and as a small drawing that is quick to send."""

import numpy as np

from ..deform.sine import SineWarp
from .style import BLUE, FOLD, GREEN, GREY, INK, PINK

LARGEST_AMPLITUDE, LARGEST_FREQUENCY = 1.0, 8.0
SIZE, MARGIN = 200, 26
AXIS_COLORS = (BLUE, GREEN, PINK)


def verdict(warp: SineWarp, folded_share: float) -> tuple[str, str]:
    """A headline and its explanation, for a warp of one cloud."""
    steepest, single = float(warp.steepness.max()), warp.amplitude.shape[1] == 1
    measure = f"{'' if single else 'mean '}|Aω| = {steepest:.3f}"
    if warp.is_homeomorphism.all():
        if steepest < 1 - 1e-9:
            return (
                f"{measure} ≤ 1: a homeomorphism",
                f"No distance shrinks below {1 - steepest:.0%} of itself.",
            )
        return (
            f"{measure}: a homeomorphism, on the boundary",
            "The slope may touch zero but is never negative.",
        )
    if folded_share:
        return f"{measure} > 1: it folds", f"{folded_share:.1%} of the points lie in a fold (orange-red)."
    if single:
        return f"{measure} > 1: it folds space", "No point of this cloud lies in a fold."
    return f"{measure} > 1: not certified", "No point of this cloud lies in a fold; the waves may cancel."


def verdict_html(warp: SineWarp, folded_share: float) -> str:
    headline, detail = verdict(warp, folded_share)
    color = BLUE if warp.is_homeomorphism.all() else FOLD
    text = f'<b style="color:{color}">{headline}</b><br>{detail}'
    style = f"width:{SIZE + 30}px;height:{SIZE + 110}px;line-height:1.4"
    return f'<div style="{style}">{_plane(warp)}<br>{text}</div>'


def _position(amplitude: np.ndarray, frequency: np.ndarray) -> np.ndarray:
    return SIZE / 2 * np.stack([1 + amplitude / LARGEST_AMPLITUDE, 1 - frequency / LARGEST_FREQUENCY], -1)


def _background() -> str:
    frequency = np.geomspace(1 / LARGEST_AMPLITUDE, LARGEST_FREQUENCY, 14)
    parts = [f'<rect width="{SIZE}" height="{SIZE}" fill="#E4F2FB"/>']
    for across, up in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        outline = _position(
            across * np.append(1 / frequency, LARGEST_AMPLITUDE), up * np.append(frequency, LARGEST_FREQUENCY)
        )
        corners = " ".join(f"{x:.0f},{y:.0f}" for x, y in outline)
        parts.append(f'<polygon points="{corners}" fill="#FAE1CE" stroke="{FOLD}"/>')
    parts.append(f'<path d="M0 {SIZE / 2}h{SIZE}M{SIZE / 2} 0v{SIZE}" stroke="{GREY}"/>')
    labels = [
        (0, SIZE + 15, f"−{LARGEST_AMPLITUDE:g}"),
        (SIZE / 2, SIZE + 15, "A"),
        (SIZE - 4, SIZE + 15, f"{LARGEST_AMPLITUDE:g}"),
        (-12, SIZE, f"−{LARGEST_FREQUENCY:g}"),
        (-12, SIZE / 2 + 4, "ω"),
        (-12, 10, f"{LARGEST_FREQUENCY:g}"),
        (0.84 * SIZE, 18, "|Aω| &gt; 1"),
    ]
    return "".join(parts + [f'<text x="{x}" y="{y}">{text}</text>' for x, y, text in labels])


BACKGROUND = _background()


def _plane(warp: SineWarp) -> str:
    """One dot for each term and axis, against the hyperbola |Aω| = 1."""
    places = _position(warp.amplitude[0].numpy(), warp.frequency[0].numpy())
    together = np.ptp(places, axis=1).max() == 0
    dots = [
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{5 if together else 7}" fill="{INK if together else color}"/>'
        + ("" if together else f'<text x="{x:.1f}" y="{y + 3.5:.1f}" fill="white">{name}</text>')
        for term in places
        for (x, y), name, color in zip(term[:1] if together else term, "xyz", AXIS_COLORS, strict=False)
    ]
    side = SIZE + MARGIN
    return (
        f'<svg width="{side}" height="{side}" viewBox="-{MARGIN} -6 {side} {side}" font-size="12" '
        f'fill="{INK}" text-anchor="middle" style="background:white">{BACKGROUND}{"".join(dots)}</svg>'
    )
