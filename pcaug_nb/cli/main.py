"""Parsing the command line, and turning errors into one line."""

import argparse
import sys
from collections.abc import Sequence

from ..training.devices import is_out_of_memory
from ..version import __version__
from . import learning, teaching
from .output import configure_output


def main(arguments: Sequence[str] | None = None) -> int:
    configure_output()
    parser = argparse.ArgumentParser(prog="pcaug-nb", description="A course on point-cloud augmentation.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    teaching.add_commands(commands)
    learning.add_commands(commands)
    options, others = parser.parse_known_args(arguments)
    if others and options.command != "lab":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    options.others = others
    try:
        options.run(options)
    except (OSError, ValueError, FloatingPointError, ModuleNotFoundError) as error:
        print(f"pcaug-nb: {error}", file=sys.stderr)
        return 2
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        print(f"pcaug-nb: out of memory; reduce --points or --width. {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
