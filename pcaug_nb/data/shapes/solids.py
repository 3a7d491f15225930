"""Two kinds of solid that can sample their surface and tell what lies inside them. The y axis is up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

X, Y, Z = np.eye(3)
# A block's corners are numbered by three bits; these are its faces, two triangles each.
CORNER_SIGNS = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], dtype=float)
QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
TRIANGLES = np.concatenate([QUADS[:, :3], QUADS[:, [0, 2, 3]]])


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    # numpy.cross spends ten times as long on checking its arguments as this takes.
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]


def _pick(areas: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    totals = areas.cumsum()
    return totals.searchsorted(rng.random(count) * totals[-1])


class Block:
    """A convex solid with eight corners and six flat faces."""

    def __init__(self, corners: np.ndarray) -> None:
        self.origins = corners[TRIANGLES[:, 0]]
        self.sides = corners[TRIANGLES[:, 1:]] - self.origins[:, None]
        normals = cross(self.sides[:, 0], self.sides[:, 1])
        self.areas = np.sqrt((normals**2).sum(1)) / 2
        outward = np.sign(((self.origins - corners.mean(0)) * normals).sum(1))
        self.normals = normals * (outward / (2 * self.areas))[:, None]

    def sample(self, count: int, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        face, steps = _pick(self.areas, count, rng), rng.random((count, 2, 1))
        steps = np.where(steps[:, :1] + steps[:, 1:] > 1, 1 - steps, steps) * self.sides[face]
        return self.origins[face] + steps[:, 0] + steps[:, 1], self.normals[face]

    def contains(self, points: np.ndarray) -> np.ndarray:
        planes = self.normals[:6]
        return (planes @ points.T < (planes * self.origins[:6]).sum(1)[:, None]).all(0)


class Lathe:
    """A closed profile of (radius, height) pairs, anticlockwise, turned about an axis.

    With `towards`, only the half on that side of the axis exists, and its two ends are open.
    """

    def __init__(
        self,
        profile: ArrayLike,
        origin: ArrayLike = (0, 0, 0),
        axis: ArrayLike = Y,
        towards: ArrayLike | None = None,
    ) -> None:
        self.starts, self.origin = np.asarray(profile, dtype=float), np.asarray(origin, dtype=float)
        self.edges = np.concatenate([self.starts[1:], self.starts[:1]]) - self.starts
        self.lengths = np.hypot(*self.edges.T)
        self.sweep = 2 * np.pi if towards is None else np.pi
        self.areas = self.sweep * self.lengths * (self.starts[:, 0] + self.edges[:, 0] / 2)
        up = np.asarray(axis) / np.linalg.norm(axis)
        side = cross(up, np.asarray(towards) if towards is not None else X if abs(up[0]) < 0.9 else Z)
        side /= np.linalg.norm(side)
        self.basis = np.array([cross(side, up), side, up])

    def sample(self, count: int, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        edge, (share, turn) = _pick(self.areas, count, rng), rng.random((2, count))
        (start, bottom), (widening, rise) = self.starts[edge].T, self.edges[edge].T
        # Area grows with the radius along an edge, so its square is what is uniform.
        end = start + widening
        radius = np.sqrt(start**2 + share * (end**2 - start**2))
        height = bottom + rise * share * (start + end) / (start + radius)
        angle = (turn - 0.5) * self.sweep
        cos, sin = np.cos(angle), np.sin(angle)
        points = np.array([radius * cos, radius * sin, height]).T @ self.basis + self.origin
        return points, (np.array([rise * cos, rise * sin, -widening]) / self.lengths[edge]).T @ self.basis

    def contains(self, points: np.ndarray) -> np.ndarray:
        front, side, height = self.basis @ (points - self.origin).T
        radius = np.sqrt(front**2 + side**2)
        low, high = self.starts.min(0), self.starts.max(0)
        inside = (radius < high[0]) & (radius >= low[0]) & (height > low[1]) & (height < high[1])
        if self.sweep < 2 * np.pi:
            inside &= front > 0
        # A ray leaving the profile from inside crosses it an odd number of times.
        (start, bottom), (widening, rise) = self.starts.T[:, :, None], self.edges.T[:, :, None]
        above = height[inside] - bottom
        crosses = ((above < 0) != (above < rise)) & (
            ((radius[inside] - start) * rise < widening * above) == (rise > 0)
        )
        inside[inside] = crosses.sum(0) % 2 == 1
        return inside


Solid = Block | Lathe


@dataclass(frozen=True)
class Design:
    """One object: its solids by part name, and the number of handles (the genus) of their union."""

    parts: dict[str, list[Solid]]
    genus: int = 0


def box(centre: ArrayLike, size: ArrayLike, lean: float = 0.0) -> Block:
    """A box whose top is moved along z by `lean` times its height."""
    corners = CORNER_SIGNS * np.asarray(size) / 2
    corners[:, 2] += lean * corners[:, 1]
    return Block(corners + np.asarray(centre))


def blade(
    root: ArrayLike, tip: ArrayLike, chords: Sequence[float], along: np.ndarray, thickness: float
) -> Block:
    """A wing or fin: a flat plate from `root` to `tip`, with those two chords in the direction `along`."""
    ends = np.array([root, tip], dtype=float)
    across = cross(ends[1] - ends[0], along)
    across *= thickness / np.linalg.norm(across)
    end = (CORNER_SIGNS[:, 0] > 0).astype(int)
    widths = CORNER_SIGNS[:, 1] * np.asarray(chords)[end]
    return Block(ends[end] + (widths[:, None] * along + CORNER_SIGNS[:, 2:] * across) / 2)


def turned(radii: ArrayLike, heights: ArrayLike, origin: ArrayLike = (0, 0, 0), axis: ArrayLike = Y) -> Lathe:
    """A full solid of revolution with the given radius at each height."""
    outline = np.array([radii, heights], dtype=float).T
    return Lathe(np.concatenate([[[0, outline[0, 1]]], outline, [[0, outline[-1, 1]]]]), origin, axis)


def hollow(
    radii: np.ndarray, heights: np.ndarray, wall: float, origin: ArrayLike = (0, 0, 0), axis: ArrayLike = Y
) -> Lathe:
    """A vessel, closed at its first height and open at its last."""
    outer = np.array([radii, heights]).T
    floor = heights[0] + wall
    inner = np.concatenate([[[np.interp(floor, heights, radii), floor]], outer[heights > floor]])
    slope = np.interp(inner[:, 1], heights, np.gradient(radii, heights))
    inner[:, 0] = np.maximum(inner[:, 0] - wall * np.hypot(1, slope), wall / 2)
    return Lathe(np.concatenate([[[0, heights[0]]], outer, inner[::-1], [[0, floor]]]), origin, axis)


def rod(start: ArrayLike, end: ArrayLike, radius: float, end_radius: float | None = None) -> Lathe:
    axis = np.asarray(end, dtype=float) - np.asarray(start)
    return turned([radius, end_radius or radius], [0, float(np.linalg.norm(axis))], start, axis)


def ring(
    centre: ArrayLike,
    radius: float,
    tube: float,
    axis: ArrayLike = Y,
    towards: ArrayLike | None = None,
    sides: int = 12,
) -> Lathe:
    angles = np.arange(sides) * 2 * np.pi / sides
    return Lathe(np.array([radius + tube * np.cos(angles), tube * np.sin(angles)]).T, centre, axis, towards)


def curve(heights: Sequence[float], radii: Sequence[float], steps: int = 20) -> tuple[np.ndarray, np.ndarray]:
    """Radii and heights along a rounded outline through the given ones."""
    fine = np.linspace(heights[0], heights[-1], steps)
    outline = np.interp(fine, heights, radii)
    for _ in range(2):
        outline[1:-1] = (outline[:-2] + 2 * outline[1:-1] + outline[2:]) / 4
    return outline, fine


def around(count: int, start: float = 0.0) -> np.ndarray:
    """`count` evenly spaced horizontal directions."""
    angles = start + np.arange(count) * 2 * np.pi / count
    return np.array([np.cos(angles), np.zeros(count), np.sin(angles)]).T
