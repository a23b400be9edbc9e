"""Where the shipped HDL, headers, bench and configs are, in a checkout and in an install."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parents[1]


def data_dir(name: Literal["hw", "hls", "sim", "configs"]) -> Path:
    """One of the shipped folders."""
    installed = _PACKAGE / "_data" / name
    return installed if installed.is_dir() else _PACKAGE.parent / name
