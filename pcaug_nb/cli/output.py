"""Print to streams whose encoding lacks some characters, such as a pipe on Windows."""

import codecs
import io
import sys

ERROR_HANDLER = "pcaug_nb.transliterate"
ASCII_EQUIVALENTS = str.maketrans(
    {"−": "-", "±": "+/-", "↑": "^", "↓": "v", "²": "2", "×": "x", "ω": "omega", "φ": "phi"}
)


def configure_output() -> None:
    """Replace the characters that stdout cannot encode, instead of raising UnicodeEncodeError."""
    codecs.register_error(ERROR_HANDLER, _transliterate)
    # A UTF-8 stream keeps its own handler, which can write file names that are not valid Unicode.
    if isinstance(sys.stdout, io.TextIOWrapper) and codecs.lookup(sys.stdout.encoding).name != "utf-8":
        sys.stdout.reconfigure(errors=ERROR_HANDLER)


def _transliterate(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    text = error.object[error.start : error.end].translate(ASCII_EQUIVALENTS)
    return text.encode("ascii", "backslashreplace").decode(), error.end
