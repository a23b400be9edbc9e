"""Filling a folder exactly once, whoever else is trying and whenever they are killed."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from attnsim._toolchain.job import check_cancelled

_MARKER = ".complete"


def user_cache_dir() -> Path:
    """attnsim's folder in the user's cache."""
    base = os.environ.get("XDG_CACHE_HOME")
    return (Path(base) if base else Path.home() / ".cache").absolute() / "attnsim"


def is_complete(folder: Path) -> bool:
    """Whether `make_once` has filled the folder."""
    return (folder / _MARKER).exists()


def completed_at(folder: Path) -> float | None:
    """When `make_once` filled the folder, if it has."""
    return (folder / _MARKER).stat().st_mtime if is_complete(folder) else None


def make_once(folder: Path, make: Callable[[], None]) -> None:
    """Call `make`, which creates `folder`, unless an earlier call ran to its end."""
    if is_complete(folder):
        return
    with locked(folder):
        if not is_complete(folder):
            remove(folder)
            make()
            (folder / _MARKER).touch()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other thread or process is making or removing `folder`, and keep them out."""
    from filelock import FileLock, Timeout  # 20 ms to import, and seldom needed

    make_folder(folder.parent)
    file = folder.with_name(f"{folder.name}.lock")
    if file.is_symlink() or (file.exists() and not (file.is_file() and os.access(file, os.W_OK))):
        remove(file)
    lock = FileLock(file)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.25)
        except Timeout:
            check_cancelled()
    try:
        yield
    finally:
        lock.release()


def make_folder(folder: Path) -> None:
    """Make a folder. A file in its place may be the user's, so it is renamed and not removed."""
    if os.path.lexists(folder) and not folder.is_dir():
        folder.rename(f"{folder}.{time.time_ns()}")
    folder.mkdir(parents=True, exist_ok=True)


def remove(path: Path) -> None:
    """Remove whatever is at `path`, even a folder that has lost its permissions."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    if not os.access(path, os.R_OK | os.W_OK | os.X_OK):
        path.chmod(0o700)
    shutil.rmtree(path, ignore_errors=True)
