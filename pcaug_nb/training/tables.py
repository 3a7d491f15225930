"""A small table for terminals, notebooks and papers. Its cells stay text in every format."""

import csv
import html
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from tabulate import tabulate

LATEX = {"±": r"$\pm$", "−": "$-$", "↑": r"$\uparrow$", "↓": r"$\downarrow$", "²": r"$^2$", "×": r"$\times$"}
LATEX |= {"ω": r"$\omega$", "φ": r"$\varphi$", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}


@dataclass(frozen=True)
class Table:
    """Rows under headers, with a note below. The first column holds names."""

    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""

    def __repr__(self) -> str:
        return f"{self._format('simple')}\n\n{self.note}".strip()

    def _repr_html_(self) -> str:
        # The classes keep MathJax away from a dollar sign in a name.
        content = (
            f"{self._format('html')}<p style='max-width:60em'><small>{html.escape(self.note)}</small></p>"
        )
        return f"<div class='tex2jax_ignore mathjax_ignore'>{content}</div>"

    def to_markdown(self) -> str:
        def escaped(text: object) -> str:
            return re.sub(r"([\\`*<>\[\]|$~&]|(?<!\w)_|_(?!\w))", r"\\\1", _one_line(text))

        lines = [map(escaped, self.headers), ["---"] + ["--:"] * (len(self.headers) - 1)]
        lines += [map(escaped, row) for row in self.rows]
        table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        return f"{table}\n\n{escaped(self.note)}".strip() + "\n"

    def to_latex(self) -> str:
        """A tabular for the booktabs package, with the note as a comment."""
        table = self._format("latex_booktabs").translate(str.maketrans(LATEX))
        return f"% {_one_line(self.note)}\n{table}\n"

    def to_csv(self) -> str:
        def inert(cell: object) -> object:
            # A spreadsheet would run such a name as a formula.
            return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell

        buffer = io.StringIO()
        csv.writer(buffer, lineterminator="\n").writerows(
            map(inert, row) for row in [self.headers, *self.rows]
        )
        return buffer.getvalue()

    def _format(self, style: str) -> str:
        rows = [list(map(_one_line, row)) for row in self.rows]
        alignment = ["left"] + ["right"] * (len(self.headers) - 1)
        return str(tabulate(rows, self.headers, style, disable_numparse=True, colalign=alignment))


def _one_line(cell: object) -> str:
    return " ".join(str(cell).split())
