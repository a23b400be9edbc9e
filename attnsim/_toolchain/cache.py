"""Folders that are made once and shared between runs and processes."""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from attnsim._core import UsageError
from attnsim._toolchain.checksums import CHECKSUMS, is_intact, seal
from attnsim._toolchain.folders import is_complete, locked, make_folder, remove, user_cache_dir
from attnsim._toolchain.job import current_job, running
from attnsim._toolchain.tools import toolchain_id

_KEY = "[0-9a-f]" * 20

#: The builds that this process has asked for. The rest of the cache holds other people's work.
shared_builds: set[Path] = set()


def cache_dir() -> Path:
    """Where builds and results are kept. Anything in it may be deleted between runs."""
    moved = os.environ.get("ATTNSIM_CACHE")
    folder = Path(moved).expanduser().absolute() if moved else user_cache_dir()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            "setup",
            f"cannot make the cache folder {folder}: {error.strerror}",
            hint="Set ATTNSIM_CACHE to a folder that you can write to.",
        ) from None
    return folder


def digest(parts: Iterable[object]) -> str:
    """Hash bytes as they are, a file by its name and content, and anything else by its `repr`."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path) and part.is_file():
            data = os.fsencode(part.name) + b"\0" + part.read_bytes()
        else:
            data = part if isinstance(part, bytes) else repr(part).encode()
        total.update(len(data).to_bytes(8, "little"))
        total.update(data)
    return total.hexdigest()


def cached_build(
    name: str,
    key_parts: Iterable[object],
    build: Callable[[Path], None],
    *,
    private: bool = False,
    most: int | None = None,
) -> Path:
    """The folder that `build` filled for this key and toolchain, built anew if it is damaged.

    `build` runs outside the sandbox, in the folder's final place, so give it no user's code.
    Sandboxed tools can read the folder from then on, unless it is `private`, as a user's design is.
    Past `most` folders of this name, the least recently used go.
    """
    folder = _folder_for(name, key_parts)
    if not is_intact(folder):
        with locked(folder):
            if not is_intact(folder):
                remove(folder)
                folder.mkdir()
                with running(replace(current_job(), sandbox=False)):
                    build(folder)
                seal(folder)
                if most:
                    _evict(folder.parent.glob(f"{name}-{_KEY}"), most)
    if most:
        os.utime(folder)
    if not private:
        shared_builds.add(folder)
    return folder


def optional_build(
    name: str, key_parts: Sequence[object], build: Callable[[Path], None], *, most: int
) -> Path | None:
    """A private build that only saves time. None if the job would sooner have it made meanwhile."""
    make = partial(cached_build, name, key_parts, build, private=True, most=most)
    postpone = current_job().postpone
    if postpone is None or is_intact(_folder_for(name, key_parts)):
        return make()
    postpone(make)
    return None


def _folder_for(name: str, key_parts: Iterable[object]) -> Path:
    builds = cache_dir() / "builds"
    make_folder(builds)
    return builds.resolve() / f"{name}-{digest([CHECKSUMS, toolchain_id(), *key_parts])[:20]}"


def drop_damaged_builds() -> list[str]:
    """Remove each build that fails its checksums, and return their names."""
    dropped = []
    for folder in sorted((cache_dir() / "builds").glob(f"*-{_KEY}")):
        # An earlier release marks its builds as complete, and may share the cache.
        if not is_complete(folder) and not is_intact(folder):
            with locked(folder):
                if os.path.lexists(folder) and not is_complete(folder) and not is_intact(folder):
                    remove(folder)
                    dropped.append(folder.name)
    return dropped


def _evict(folders: Iterable[Path], most: int) -> None:
    for stale in sorted(folders, key=_last_used)[:-most]:
        remove(stale)
        remove(stale.with_name(f"{stale.name}.lock"))


def _last_used(folder: Path) -> float:
    try:
        return folder.stat().st_mtime
    except FileNotFoundError:
        return 0
