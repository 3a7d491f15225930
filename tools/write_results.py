"""Write the tables of docs/results.md from the stored records: python -m tools.write_results"""

from dataclasses import replace
from pathlib import Path

from benchmarks import fast_path
from pcaug_nb import Comparison
from pcaug_nb.course import STUDIES, recorded

PAGE = Path(__file__).parents[1] / "docs" / "results.md"
MARK = "<!-- Everything below is written by tools/write_results.py. -->\n"


def section(title: str, origin: str, comparison: Comparison) -> str:
    table = comparison.table()
    conditions = table.note.removeprefix(comparison.source).partition("Means with")[0].strip()
    note = f"{conditions} Seeds {', '.join(map(str, comparison.seeds))}."
    return f"\n## {title}\n\nFrom `{origin}`.\n\n{replace(table, note=note).to_markdown()}"


def page() -> str:
    sections = [
        section(study.title, f'recorded("{name}")', recorded(name)) for name, study in STUDIES.items()
    ]
    sections.append(section("The fast path", "benchmarks/fast_path.json", Comparison.load(fast_path.RECORD)))
    return PAGE.read_text("utf-8").partition(MARK)[0] + MARK + "".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
