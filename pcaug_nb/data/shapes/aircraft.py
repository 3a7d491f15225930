"""Aeroplanes, flying along x, and rockets, standing along y."""

import numpy as np
from numpy.random import Generator

from .solids import Design, Solid, X, Y, Z, around, blade, curve, rod, turned


def aeroplane(rng: Generator) -> Design:
    radius, span, chord, sweep, lift = rng.uniform([0.045, 0.3, 0.14, 0, 0], [0.075, 0.62, 0.36, 0.24, 0.06])
    fuselage = curve([-0.5, -0.2, 0.38, 0.47, 0.5], [0.4 * radius, radius, radius, 0.7 * radius, 0.01], 24)
    root = rng.uniform(0.02, 0.14) * X + rng.uniform(-0.4, 0.4) * radius * Y
    tips = [root + np.array([-sweep, lift, side * span]) for side in (-1, 1)]
    taper, fin, tail = rng.uniform([0.25, 0.12, 0.12], [0.7, 0.2, 0.2])
    level = -0.44 * X if rng.random() < 0.7 else -0.48 * X + (fin - 0.015) * Y
    parts: dict[str, list[Solid]] = {
        "fuselage": [turned(*fuselage, axis=X)],
        "wings": [blade(root, tip, [chord, taper * chord], X, 0.02) for tip in tips],
        "tail": [
            blade(-0.42 * X, -0.48 * X + fin * Y, [0.15, 0.08], X, 0.018),
            *(blade(level, level - 0.04 * X + side * tail * Z, [0.1, 0.05], X, 0.018) for side in (-1, 1)),
        ],
    }
    stations = [[], [0.45], [0.45], [0.42, 0.72]][rng.integers(4)]
    mounts = [root + share * (tip - root) - 0.025 * Y for tip in tips for share in stations]
    if mounts:
        parts["engines"] = [rod(mount, mount + (chord / 2 + 0.03) * X, 0.024, 0.032) for mount in mounts]
    return Design(parts)


def rocket(rng: Generator) -> Design:
    radius, nose, reach, chord = rng.uniform([0.045, 0.15, 0.05, 0.12], [0.13, 0.4, 0.18, 0.3])
    count, along = int(rng.integers(3, 5)), np.linspace(0, 0.98, 10)
    fins = [
        blade(chord / 2 * Y + 0.02 * Y, (radius + reach) * way + 0.02 * Y, [chord, 0.4 * chord], Y, 0.018)
        for way in around(count)
    ]
    parts: dict[str, list[Solid]] = {
        "body": [turned([0.7 * radius, radius, radius], [0, 0.1, 1.005 - nose])],
        "nose": [turned(radius * (1 - along ** rng.uniform(1.2, 2.8)), 1 - nose + nose * along)],
        "fins": [*fins],
    }
    if count == 4 and radius > 0.07 and rng.random() < 0.5:
        size, tall = 0.45 * radius, rng.uniform(0.3, 0.5)
        outline = [size, size, 0.2 * size], [0.1, tall, tall + 0.08]
        parts["boosters"] = [turned(*outline, origin=1.2 * radius * way) for way in around(2, np.pi / 4)]
    return Design(parts)
