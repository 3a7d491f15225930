"""Where output goes."""

import sys


def in_notebook() -> bool:
    # IPython is already loaded wherever there is a notebook.
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")
