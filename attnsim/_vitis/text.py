"""Read a text file however it was saved."""

import codecs
from pathlib import Path

from attnsim._core.diagnostics import UsageError

MAX_SCRIPT_BYTES = 1 << 20
MAX_REPORT_BYTES = 64 << 20

# What word processors and web pages put in place of ASCII.
_TYPOGRAPHY = str.maketrans("\xa0\u201c\u201d\u2013\u2212", ' ""--', "\u200b\ufeff\x1a")


def read_text(path: Path, max_bytes: int) -> str:
    try:
        if not path.is_file():
            raise UsageError("settings", "no such file.", file=str(path))
        with path.open("rb") as stream:
            raw = stream.read(max_bytes + 1)
    except OSError as error:
        raise UsageError("settings", f"cannot be read: {error.strerror}.", file=str(path)) from None
    if len(raw) > max_bytes:
        raise UsageError(
            "limit", f"a file of this kind may hold {max_bytes >> 20} MB.", file=str(path)
        )
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = raw.decode("utf-16", errors="replace")
    else:
        try:
            text = raw.decode()
        except UnicodeDecodeError:
            text = raw.decode("cp1252", errors="replace")
    if "\0" in text:
        raise UsageError("settings", "the file is binary, not text.", file=str(path))
    if not text.isascii() or "\x1a" in text:
        text = text.translate(_TYPOGRAPHY)
    return text.replace("\r\n", "\n").replace("\r", "\n")
