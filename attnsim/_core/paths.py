"""Where the shipped files are, in a checkout and in an install, and how a path is shown."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parents[1]


def valid_utf8(text: str) -> str:
    r"""Text that JSON and terminals take: a file name's byte that is not UTF-8 becomes `\xe9`."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def data_dir(name: Literal["hw", "hls", "sim", "configs"]) -> Path:
    """One of the shipped folders."""
    installed = _PACKAGE / "_data" / name
    return installed if installed.is_dir() else _PACKAGE.parent / name
