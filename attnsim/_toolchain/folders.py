"""Filling a folder exactly once, whoever else is trying and whenever they are killed."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from attnsim._toolchain.job import check_cancelled

_MARKER = ".complete"


def user_cache_dir() -> Path:
    base = os.environ.get("XDG_CACHE_HOME")
    return (Path(base) if base else Path.home() / ".cache").absolute() / "attnsim"


def is_complete(folder: Path) -> bool:
    return (folder / _MARKER).exists()


def make_once(folder: Path, make: Callable[[], None]) -> None:
    """Call `make`, which creates `folder`, unless an earlier call ran to its end."""
    if is_complete(folder):
        return
    from filelock import FileLock, Timeout  # slow to import, and seldom needed

    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_name(f"{folder.name}.lock"))
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.25)
        except Timeout:
            check_cancelled()
    try:
        if not is_complete(folder):
            shutil.rmtree(folder, ignore_errors=True)
            make()
            (folder / _MARKER).touch()
    finally:
        lock.release()
