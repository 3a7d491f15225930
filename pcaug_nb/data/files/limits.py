"""Refusing a file that is too large, too short or empty before it is parsed."""

from pathlib import Path

MOST_BYTES, MOST_POINTS = 2 * 10**9, 50_000_000


def check_size(path: Path) -> None:
    size = path.stat().st_size
    if size == 0:
        raise ValueError("it is empty")
    if size > MOST_BYTES:
        raise ValueError(
            f"it has {size / 1e9:.1f} GB, and the limit is {MOST_BYTES / 1e9:g} GB; split it into tiles"
        )


def check_declared(count: int) -> None:
    if not 0 <= count <= MOST_POINTS:
        raise ValueError(
            f"it declares {count:,} entries, and the limit is {MOST_POINTS:,}; split it into tiles"
        )


def check_found(found: int, declared: int, what: str = "points") -> None:
    if found != declared:
        cause = "it is cut off" if found < declared else "its count is wrong"
        raise ValueError(f"{cause}: it declares {declared:,} {what} but holds {found:,}")
