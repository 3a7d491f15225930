"""Changing a notebook for a class: no solutions, and an address for Colab to install from."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

Notebook = dict[str, Any]
SOLUTION = re.compile(r"^[^\n]*BEGIN SOLUTION.*?END SOLUTION[^\n]*", re.DOTALL | re.MULTILINE)
UNSTAMPED = 'SOURCE = ""'
COLAB = "https://colab.research.google.com"
GITHUB = re.compile(r"git\+https://github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?(?:@([\w./-]+))?")


def without_solutions(notebook: Notebook) -> None:
    """Replace what lies between nbgrader's markers, as nbgrader does."""
    for cell in notebook["cells"]:
        cell["source"] = SOLUTION.sub("YOUR ANSWER HERE", "".join(cell["source"])).splitlines(keepends=True)


@dataclass(frozen=True)
class Source:
    """What pip is given."""

    requirement: str

    @classmethod
    def parse(cls, url: str) -> Source:
        parts = urlsplit(url := url.strip().rstrip("/"))
        if parts.scheme not in ("https", "http", "git+https") or not parts.hostname or re.search(r"\s", url):
            raise ValueError(
                f"--source must be the https address of a git repository or of a wheel, got {url!r}"
            )
        if parts.username or parts.password:
            raise ValueError("--source holds a login, which every student would get; use a public address")
        if parts.path.endswith(".whl"):
            return cls(url)
        # A browser's address for a branch.
        url = re.sub(r"(github\.com/[^/]+/[^/]+)/tree/", r"\1@", url)
        return cls(f"git+{url.removeprefix('git+')}")

    def apply(self, notebook: Notebook, path: str) -> None:
        """`path` is where the notebook will lie in the repository."""
        for cell in notebook["cells"]:
            stamped = "".join(cell["source"]).replace(UNSTAMPED, f"SOURCE = {json.dumps(self.requirement)}")
            cell["source"] = stamped.splitlines(keepends=True)
        if github := GITHUB.fullmatch(self.requirement):
            target = f"{COLAB}/github/{github[1]}/blob/{github[2] or 'main'}/{quote(path)}"
            notebook["cells"][0]["source"].insert(
                0, f"[![Open in Colab]({COLAB}/assets/colab-badge.svg)]({target})\n\n"
            )
