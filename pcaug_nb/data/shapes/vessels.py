"""Mugs, cups, vases, bottles and teapots, each about one unit tall."""

import numpy as np
from numpy.random import Generator

from .solids import Design, Solid, X, Y, Z, cross, curve, hollow, ring, rod, turned

WALL = 0.045


def mug(rng: Generator) -> Design:
    radii, heights = _beaker(rng, rng.uniform(0.3, 0.6), taper=rng.uniform(0.7, 1.05))
    low, high, tube = rng.uniform([0.18, 0.72, 0.035], [0.35, 0.86, 0.06])
    return Design(
        {"body": [hollow(radii, heights, WALL)], "handle": [_handle(radii, heights, low, high, tube, X)]}, 1
    )


def cup(rng: Generator) -> Design:
    if rng.random() < 0.65:
        return Design({"body": [hollow(*_beaker(rng, rng.uniform(0.25, 0.65), rng.uniform(0.5, 1)), WALL)]})
    stem, radius, rim = rng.uniform([0.15, 0.22, 0.75], [0.5, 0.42, 1.1])
    bowl = curve([stem, stem + 0.35 * (1 - stem), 1], [0.1, radius, rim * radius])
    foot = turned([0.8 * radius, 0.8 * radius, 0.04, 0.04], [0, 0.025, 0.07, stem + WALL / 2])
    return Design({"body": [hollow(*bowl, WALL)], "foot": [foot]})


def vase(rng: Generator) -> Design:
    belly, foot, neck, flare = rng.uniform([0.18, 0.45, 0.35, 1], [0.42, 0.9, 0.9, 1.6])
    widest, narrowest = rng.uniform([0.2, 0.7], [0.55, 0.88])
    throat = max(neck * belly, 0.095)
    radii, heights = curve([0, widest, narrowest, 1], [foot * belly, belly, throat, flare * throat])
    parts: dict[str, list[Solid]] = {"body": [hollow(radii, heights, WALL)]}
    if rng.random() < 0.25:
        parts["handles"] = [_handle(radii, heights, widest + 0.05, 0.93, 0.025, way) for way in (X, -X)]
    return Design(parts, len(parts.get("handles", [])))


def bottle(rng: Generator) -> Design:
    radius, shoulder, slope, neck = rng.uniform([0.12, 0.45, 0.08, 0.28], [0.32, 0.72, 0.22, 0.6])
    waist, neck = radius * rng.uniform(0.85, 1.05), max(neck * radius, 0.045)
    body = curve([0, shoulder / 2, shoulder, shoulder + slope, 0.97], [radius, waist, radius, neck, neck], 24)
    return Design({"body": [turned(*body)], "cap": [rod(rng.uniform(0.9, 0.95) * Y, Y, neck + 0.015)]})


def teapot(rng: Generator) -> Design:
    belly, widest, foot, lid = rng.uniform([0.38, 0.25, 0.6, 0.45], [0.75, 0.5, 0.95, 0.7])
    radii, heights = curve([0, widest, 0.75, 1], [foot * belly, belly, belly * (1 + lid) / 2, lid * belly])
    root = 0.7 * belly * X + rng.uniform(0.25, 0.55) * Y
    tip = (belly + rng.uniform(0.15, 0.45)) * X + rng.uniform(0.8, 1) * Y
    cover = turned([0.9 * lid * belly, 0.5 * lid * belly, 0.035, 0.07, 0.04], [0.99, 1.07, 1.1, 1.16, 1.2])
    parts: dict[str, list[Solid]] = {
        "body": [turned(radii, heights)],
        "lid": [cover],
        "spout": [rod(-root * X + root * Y, -tip * X + tip * Y, rng.uniform(0.09, 0.14), 0.045)],
        "handle": [_handle(radii, heights, rng.uniform(0.15, 0.25), rng.uniform(0.8, 0.9), 0.04, X)],
    }
    return Design(parts, 1)


def _beaker(rng: Generator, rim: float, taper: float) -> tuple[np.ndarray, np.ndarray]:
    return curve([0, 0.4, 1], [taper * rim, rim * (1.2 * taper + 0.8) / 2 * rng.uniform(0.97, 1.15), rim], 12)


def _handle(
    radii: np.ndarray, heights: np.ndarray, low: float, high: float, tube: float, way: np.ndarray
) -> Solid:
    """Half a ring on the side `way`, with both ends in the wall."""
    lower, upper = ((np.interp(y, heights, radii) - WALL / 2) * way + y * Y for y in (low, high))
    outward = cross(upper - lower, Z) * way[0]
    return ring((lower + upper) / 2, float(np.linalg.norm(upper - lower)) / 2, tube, Z, outward)
