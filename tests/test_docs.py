import re
from pathlib import Path

import pytest

import pcaug_nb as pc
from tools import write_results

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {"__name__": "__main__"})
    assert [
        link for link in re.findall(r"\]\((?!https:)([\w./]+)", text) if not (page.parent / link).exists()
    ] == []


def test_the_results_page_is_that_of_the_stored_runs():
    assert write_results.page() == write_results.PAGE.read_text("utf-8")


def test_the_readme_quotes_only_accuracies_from_the_results_page():
    quoted = re.findall(r"[+−]?\d+\.\d ± \d+\.\d", PAGES[0].read_text("utf-8"))
    assert quoted
    assert [figure for figure in quoted if figure not in write_results.page()] == []


def test_the_manual_names_every_public_name():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in pc.__all__ if not name.startswith("_") and f"pc.{name}" not in manual] == []
