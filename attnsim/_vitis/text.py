"""Reading Vitis's scripts and reports, also where they were pasted from a page."""

from pathlib import Path

from attnsim import _core
from attnsim._core import UsageError

MAX_SCRIPT_BYTES = 1 << 20
MAX_REPORT_BYTES = 64 << 20

# What word processors and web pages put in place of ASCII.
_TYPOGRAPHY = str.maketrans("\xa0\u201c\u201d\u2013\u2212", ' ""--', "\u200b\ufeff\x1a")


def read_text(path: Path, max_bytes: int) -> str:
    """The file's text, with typographic quotes, dashes and spaces made plain."""
    text = _core.read_text(path, max_bytes)
    if "\0" in text:
        raise UsageError("settings", "the file is binary, not text.", file=str(path))
    if not text.isascii() or "\x1a" in text:
        text = text.translate(_TYPOGRAPHY)
    return text
