"""Chairs, benches, stools, tables and lamps, in metres. As in a shop, their sizes overlap."""

import numpy as np
from numpy.random import Generator

from .solids import Design, Solid, X, Y, Z, around, box, curve, hollow, ring, rod, turned


def chair(rng: Generator) -> Design:
    width, depth, height = rng.uniform([0.40, 0.40, 0.38], [0.78, 0.55, 0.58])
    return _seat(rng, width, depth, height, back=rng.uniform(0.24, 0.62), swivel=rng.random() < 0.2)


def bench(rng: Generator) -> Design:
    width, depth, height = rng.uniform([0.72, 0.32, 0.38], [1.7, 0.55, 0.50])
    return _seat(rng, width, depth, height, back=rng.uniform(0.25, 0.5) * (rng.random() < 0.55))


def stool(rng: Generator) -> Design:
    width, height = rng.uniform([0.30, 0.38], [0.48, 0.80])
    if rng.random() < 0.45:
        back = rng.uniform(0.14, 0.28) * (rng.random() < 0.5)
        return _seat(rng, width, width * rng.uniform(0.85, 1), height, back, swivel=rng.random() < 0.2)
    return _round_top(rng, "seat", width / 2, height)


def table(rng: Generator) -> Design:
    height = rng.uniform(0.42, 0.78)
    if rng.random() < 0.35:
        return _round_top(rng, "top", rng.uniform(0.22, 0.6), height)
    width = rng.uniform(0.5, 1.7)
    depth, thickness = min(width, rng.uniform(0.42, 0.95)), rng.uniform(0.03, 0.07)
    legs, genus = _four_legs(rng, width, depth, height)
    if genus == 0 and rng.random() < 0.35:
        legs.append(box((0, height * rng.uniform(0.25, 0.6), 0), (width - 0.05, 0.03, depth - 0.05)))
        genus = 3
    return Design({"top": [box((0, height, 0), (width, thickness, depth))], "legs": legs}, genus)


def lamp(rng: Generator) -> Design:
    height, foot = rng.uniform([0.35, 0.08], [1.1, 0.17])
    base: list[Solid] = [turned([foot, foot * rng.uniform(0.5, 1)], [0, rng.uniform(0.025, 0.05)])]
    top, axis = height * Y, -Y
    if rng.random() < 0.35:
        elbow = np.array([-rng.uniform(0.03, 0.2), 0.55 * height, 0])
        top, axis = top + rng.uniform(0.1, 0.35) * X, rng.uniform(0.1, 0.9) * X - Y
        joints = [turned([0.028, 0.028], [-0.025, 0.025], at, Z) for at in (elbow, top)]
        stem: list[Solid] = [rod(0.015 * Y, elbow, 0.014), rod(elbow, top, 0.014), *joints]
        neck, mouth, drop = rng.uniform([0.035, 0.07, 0.1], [0.05, 0.13, 0.18])
    else:
        neck, flare, drop = rng.uniform(
            [0.07, 0, 0.3 * min(height, 0.6)], [0.15, 0.12, 0.42 * min(height, 0.7)]
        )
        mouth, stem = neck + flare, [rod(0.01 * Y, top - 0.008 * Y, 0.014)]
        if height < 0.7 and rng.random() < 0.6:
            belly, tall = foot * rng.uniform(0.6, 1.1), height - drop - 0.03
            stem.append(turned(*curve([0.01, 0.4 * tall, tall], [0.4 * foot, belly, 0.02], 12)))
    shade = hollow(
        *curve([0, drop / 2, drop], [neck, (neck + mouth) * rng.uniform(0.5, 0.6), mouth], 8),
        0.018,
        top,
        axis,
    )
    return Design({"base": base, "stem": stem, "shade": [shade]})


def _seat(
    rng: Generator, width: float, depth: float, height: float, back: float, swivel: bool = False
) -> Design:
    legs, genus = (_pedestal(rng, width / 2, height), 0) if swivel else _four_legs(rng, width, depth, height)
    parts: dict[str, list[Solid]] = {
        "seat": [box((0, height, 0), (width, rng.uniform(0.035, 0.09), depth))],
        "legs": legs,
    }
    if not back:
        return Design(parts, genus)

    lean, side = -rng.uniform(0, 0.25), width / 2 - 0.024

    def panel(x: float, rise: float, wide: float, tall: float, thick: float = 0.028) -> Solid:
        return box((x, height + rise, 0.03 - depth / 2 + lean * rise), (wide, tall, thick), lean)

    parts["back"] = [panel(x, back / 2, 0.04, back, 0.04) for x in (-side, side)]
    style = rng.choice(["solid", "slats", "rails"])
    if style == "solid":
        parts["back"].append(panel(0, back / 2 - 0.003, 2 * side, back))
    else:
        parts["back"].append(panel(0, back - 0.035, 2 * side, 0.06))
        if style == "slats":
            count = int(rng.integers(1, 2 + int(width / 0.17)))
            bars = [
                panel(x, back / 2 - 0.02, 0.04, back - 0.04, 0.024)
                for x in np.linspace(-side, side, count + 2)[1:-1]
            ]
        else:
            count = int(rng.integers(0, max(1, int(back / 0.14))))
            bars = [panel(0, y, 2 * side, 0.05) for y in np.linspace(0.02, back - 0.035, count + 2)[1:-1]]
        parts["back"] += bars
        genus += count + 1
    if back > 0.3 and rng.random() < 0.35:
        rise, front = rng.uniform(0.16, 0.23), depth / 2 - 0.04
        rear = 0.03 - depth / 2 + lean * rise
        parts["arms"] = [
            box((x, height + rise, (front + rear) / 2 + 0.01), (0.055, 0.03, front - rear + 0.03))
            for x in (-side, side)
        ]
        parts["arms"] += [box((x, height + rise / 2, front), (0.03, rise, 0.03)) for x in (-side, side)]
        genus += 2
    return Design(parts, genus)


def _four_legs(rng: Generator, width: float, depth: float, height: float) -> tuple[list[Solid], int]:
    """The legs, and how many loops their stretchers close."""
    thickness = rng.uniform(0.035, 0.06)
    corners = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]) * (
        width / 2 - 0.04,
        0,
        depth / 2 - 0.04,
    )
    legs: list[Solid]
    if rng.random() < 0.5:
        legs = [box(corner + height / 2 * Y, (thickness, height, thickness)) for corner in corners]
    else:
        legs = [rod(corner, corner + height * Y, 0.4 * thickness, 0.55 * thickness) for corner in corners]
    pairs = [[], [], [(0, 1), (2, 3)], [(0, 1), (2, 3), (1, 2), (3, 0)]][rng.integers(4)]
    level = height * rng.uniform(0.25, 0.5) * Y
    return legs + [rod(corners[a] + level, corners[b] + level, 0.013) for a, b in pairs], len(pairs)


def _pedestal(rng: Generator, radius: float, height: float) -> list[Solid]:
    column, reach = rng.uniform(0.025, 0.05), radius * rng.uniform(0.6, 1)
    if rng.random() < 0.5:
        return [rod(0.01 * Y, height * Y, column), turned([reach, reach, column], [0, 0.02, 0.06])]
    feet = [rod(0.1 * Y, reach * way + 0.02 * Y, 0.018) for way in around(int(rng.integers(3, 6)))]
    return [rod(0.07 * Y, height * Y, column), *feet]


def _round_top(rng: Generator, name: str, radius: float, height: float) -> Design:
    half = rng.uniform(0.018, 0.04)
    top: list[Solid] = [
        turned([radius, radius, radius - half / 2], [height - half, height + half / 2, height + half])
    ]
    if rng.random() < 0.35:
        return Design({name: top, "legs": _pedestal(rng, radius, height)})
    count, upper, lower = int(rng.integers(3, 5)), 0.7 * radius, radius * rng.uniform(0.75, 1.15)
    legs: list[Solid] = [
        rod(lower * way, upper * way + height * Y, 0.016, 0.022) for way in around(count, np.pi / 4)
    ]
    if rng.random() < 0.5:
        return Design({name: top, "legs": legs})
    level = rng.uniform(0.25, 0.45)
    legs.append(ring(level * height * Y, lower + level * (upper - lower), 0.013))
    return Design({name: top, "legs": legs}, genus=count)
