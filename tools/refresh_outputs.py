"""Run notebooks and store their outputs, keeping the still pictures and dropping the live widgets.

A stored widget shows "model not found" when its notebook is reopened, and GitHub may refuse the file.
"""

import sys
import time

import nbformat
from nbclient import NotebookClient

WIDGET = "application/vnd.jupyter.widget-view+json"


def refresh(path: str) -> None:
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(
        notebook, timeout=600, record_timing=False, store_widget_state=False, coalesce_streams=True
    )
    client.execute()
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "language_info": {"name": "python"}}
    for cell in notebook.cells:
        for output in list(cell.get("outputs", [])):
            # A widget with no picture behind it is a progress bar.
            if output.get("data", {}).pop(WIDGET, None) and "image/png" not in output.data:
                cell.outputs.remove(output)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for path in sys.argv[1:]:
        started = time.perf_counter()
        refresh(path)
        print(f"{path}: {time.perf_counter() - started:.0f} s")
