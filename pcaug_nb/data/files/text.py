"""Text tables. The layout is worked out from the first lines, and `numpy.loadtxt` holds every row to it."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np

from ..cloud import PointCloud
from .columns import UNITS, XYZ, from_columns, guess_names, standard_names
from .limits import check_found

SAMPLE = 200
COMMENT, BLANK = ("#", "//", "%"), ' \t,;"\r\n\x1a\xa0'
NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
SPREADSHEET_ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
QUOTED_DECIMAL = re.compile(r'"([-+]?\d*),(\d+([eE][-+]?\d+)?)"')
NAME_THEM = 'name the columns, as in columns="x y z red green blue"'
LEICA = "x y z intensity red green blue".split()  # noqa: SIM905


@dataclass(frozen=True)
class Dialect:
    delimiter: str | None
    decimal_comma: bool

    def plain(self, line: str) -> str:
        if not self.decimal_comma:
            return line
        return QUOTED_DECIMAL.sub(r"\1.\2", line) if self.delimiter == "," else line.replace(",", ".")

    def cells(self, line: str) -> list[str]:
        line = self.plain(line.partition(" #")[0])
        spaced = line if self.delimiter else " ".join(line.split())
        return [
            cell.strip()
            for cell in next(csv.reader([spaced], delimiter=self.delimiter or " ", skipinitialspace=True), [])
        ]

    def pattern(self, line: str) -> tuple[bool, ...]:
        return tuple(bool(NUMBER.fullmatch(cell)) for cell in self.cells(line))


DIALECTS = [Dialect(each, comma) for comma in (False, True) for each in (",", ";", "\t", None)]


class Rows:
    """The lines that are neither blank nor comments. It remembers where it is, for error messages."""

    def __init__(self, numbered: Iterator[tuple[int, str]]) -> None:
        self.numbered, self.number, self.line = numbered, 0, ""

    def __iter__(self) -> Iterator[str]:
        for number, line in self.numbered:
            if (content := line.lstrip(BLANK)) and not content.startswith(COMMENT):
                self.number, self.line = number, line
                yield line
            elif content.startswith(SPREADSHEET_ERRORS):
                self.number, self.line = number, line
                raise ValueError(f"a row begins with a spreadsheet's error: {line.strip()[:60]!r}")


def open_text(path: Path) -> IO[str]:
    with path.open("rb") as file:
        wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return path.open(encoding="utf-16" if wide else "utf-8-sig", errors="replace")


def read_table(path: Path, names: Sequence[str] | None) -> PointCloud:
    with open_text(path) as file:
        head = [line[:10_000] for line in islice(file, SAMPLE)]
        dialect, pattern, start = _layout(head)
        header, count = _preamble(head[:start], dialect, pattern, named=bool(names))
        sample = [dialect.cells(line) for line in Rows(enumerate(head[start:]))]
        if _is_numbered_header(sample):
            start, sample = start + 1, sample[1:]
        names = names or header
        if not names:
            _check_unnamed(sample, dialect, pattern)
        rows = Rows(enumerate(chain(head[start:], file), start + 1))
        values = _parse(rows, dialect, pattern)
    check_found(len(values[0]), len(values[0]) if count is None else count)
    _check_last_number(rows.line, sample, dialect)
    if not names and path.suffix.lower() == ".pts" and len(values) == len(LEICA) and count is not None:
        names = LEICA
    names = list(names or guess_names(values))
    while len(values) >= len(names) and values[-1].dtype.kind == "U" and not any(values[-1]):
        values.pop()
        del names[len(values) :]
    return from_columns(names, values)


def _layout(head: list[str]) -> tuple[Dialect, tuple[bool, ...], int]:
    """The dialect that finds the most numbers, which cells of a row are numbers, and the first such row."""
    lines = [(rows.number, line) for rows in [Rows(enumerate(head))] for line in rows]
    votes = Counter((dialect, dialect.pattern(line)) for dialect in DIALECTS for _, line in lines)
    if not (fits := [key for key in votes if sum(key[1]) >= 3]):
        example = f"; one row is {lines[-1][1].strip()[:60]!r}" if lines else ""
        raise ValueError(
            f"no row has three numbers (thousands separators and units in cells are not read){example}"
        )
    dialect, pattern = max(fits, key=lambda key: votes[key] * sum(key[1]))
    return dialect, pattern, next(number for number, line in lines if dialect.pattern(line) == pattern)


def _preamble(
    lines: list[str], dialect: Dialect, pattern: tuple[bool, ...], named: bool
) -> tuple[list[str] | None, int | None]:
    """The columns' names and the number of points, where the lines above the rows give them."""
    header = count = unknown = None
    for number, line in enumerate(lines, 1):
        text, commented = line.strip(BLANK), line.lstrip(BLANK).startswith(COMMENT)
        found = dialect.pattern(line)
        if text.isdecimal():
            count = int(text)
        elif text and not commented and dialect.cells(line) == ["", *map(str, range(len(pattern) - 1))]:
            header = ["index", *XYZ, *[""] * (len(pattern) - 4)]  # as pandas writes an unnamed table
        elif not commented and text and (all(found) or (len(found) == len(pattern) and sum(found) > 1)):
            raise ValueError(f"line {number}, {text[:60]!r}, does not fit the rows below it")
        elif not named and (names := _header(line.lstrip("#/% \t") if commented else line, dialect)):
            if len(names) > len(pattern) or any(pattern[len(names) :]):
                if not commented:
                    raise ValueError(
                        f"its header has {len(names)} names but its rows have {len(pattern)} cells; "
                        "if a comma is both separator and decimal mark, save it with semicolons"
                    )
            else:
                header = names + [""] * (len(pattern) - len(names))
        elif text and not commented:
            unknown = text if len(found) == len(pattern) and sum(pattern) > 3 else None
    if unknown and header is None and not named:
        raise ValueError(
            f"its header {unknown[:60]!r} does not say which columns are x, y and z; {NAME_THEM}"
        )
    return header, count


def _header(line: str, dialect: Dialect) -> list[str] | None:
    splits = (each.cells(UNITS.sub("", line)) for each in (dialect, *DIALECTS[:4]))
    names = next((names for names in splits if set(XYZ) <= set(standard_names(names))), None)
    while names and not names[-1]:
        names.pop()
    return names


def _is_numbered_header(sample: list[list[str]]) -> bool:
    """pandas heads unnamed columns 0, 1, 2."""
    return sample[0] == list(map(str, range(len(sample[0])))) and any(
        "." in cell for row in sample for cell in row
    )


def _check_unnamed(sample: list[list[str]], dialect: Dialect, pattern: tuple[bool, ...]) -> None:
    for row in sample:
        for cell, numeric in zip(row, pattern, strict=False):
            if not numeric and re.fullmatch(r"[\W\d]*\d[\W\d]*", cell):
                raise ValueError(
                    f"{cell!r} is not a plain number; remove thousands separators, or {NAME_THEM}"
                )
    fractions = all(all(map(str.isdecimal, row[1::2])) and "." not in "".join(row) for row in sample)
    if dialect.delimiter == "," and len(pattern) >= 6 and fractions:
        raise ValueError(
            f"its commas may be separators or decimal marks; save it with semicolons, or {NAME_THEM}"
        )


def _parse(rows: Rows, dialect: Dialect, pattern: tuple[bool, ...]) -> list[np.ndarray]:
    dtype = np.dtype([(str(place), float if numeric else object) for place, numeric in enumerate(pattern)])
    lines = map(dialect.plain, rows) if dialect.decimal_comma else iter(rows)
    try:
        table = np.loadtxt(
            lines, dtype, "#" if all(pattern) else None, dialect.delimiter, quotechar='"', ndmin=1
        )
    except ValueError:
        cause = "is cut off or " * (not rows.line.endswith("\n"))
        raise ValueError(
            f"line {rows.number}, {rows.line.strip()[:60]!r}, "
            f"{cause}does not fit the other rows; each needs plain numbers in the same cells"
        ) from None
    return [
        table[str(place)] if numeric else np.char.strip(table[str(place)].astype(str))
        for place, numeric in enumerate(pattern)
    ]


def _check_last_number(last: str, sample: list[list[str]], dialect: Dialect) -> None:
    """Where every row ends with as many decimals, a last row with fewer and no line end was cut."""
    decimals = {len(row[-1].partition(".")[2]) for row in sample[:-1]}
    fixed = len(sample) > 8 and len(decimals) == 1
    if fixed and not last.endswith("\n") and len(dialect.cells(last)[-1].partition(".")[2]) < decimals.pop():
        raise ValueError(f"it is cut off inside its last number, at {last[-30:]!r}")
