"""Checking installed tools against the digests of their packages, and mending them."""

import hashlib
import json
import os
import stat
import time
from pathlib import Path
from typing import Any

from attnsim._toolchain.folders import completed_at, locked, remove
from attnsim._toolchain.tools import Bundle, repair_stamp

#: Kerberos ships this program without its execute bit.
_NEVER_RUN = "bin/ksu"

_glanced_at: set[Path] = set()


def repair(bundle: Bundle, *, thorough: bool = True) -> list[str]:
    """Reinstall each package with a damaged file, and return the names of those files.

    Unless `thorough`, only files written since the install are read, and only once a process.
    """
    prefix = bundle.prefix
    installed = completed_at(prefix)
    if installed is None or (not thorough and prefix in _glanced_at):
        return []
    _glanced_at.add(prefix)
    since = None if thorough else installed
    records = sorted((prefix / "conda-meta").glob("*.json"))
    found = {record: names for record in records if (names := _damaged(record, since))}
    if not found:
        return []
    from attnsim._toolchain.install import reinstall  # 60 ms to import

    with locked(prefix):
        for name in (name for names in found.values() for name in names):
            path = prefix / name
            if path.is_dir() or name.startswith("conda-meta/"):
                remove(path)
            elif path.is_file() and _is_program(name):
                path.chmod(path.stat().st_mode | 0o111)
        # The execute bit may have been all that was wrong, or another process may have been here.
        if broken := [record for record in found if _damaged(record, None)]:
            reinstall(bundle.packages, prefix, broken)
            repair_stamp().write_text(str(time.time_ns()), encoding="ascii")
    return [name for names in found.values() for name in names]


def _damaged(record: Path, since: float | None) -> list[str]:
    prefix = str(record.parents[1])
    try:
        entries = json.loads(record.read_bytes())["paths_data"]["paths"]
        return [each["_path"] for each in entries if not _is_sound(prefix, each, since)]
    except (ValueError, KeyError, TypeError, IsADirectoryError, FileNotFoundError):
        return [f"conda-meta/{record.name}"]


def _is_sound(prefix: str, entry: dict[str, Any], since: float | None) -> bool:
    name, expected = entry["_path"], entry.get("sha256_in_prefix") or entry.get("sha256")
    try:
        status = os.lstat(f"{prefix}/{name}")
    except (FileNotFoundError, NotADirectoryError):
        return False
    if entry["path_type"] != "hardlink" or not expected:
        return entry["path_type"] != "softlink" or stat.S_ISLNK(status.st_mode)
    needed = stat.S_IRUSR | (stat.S_IXUSR if _is_program(name) else 0)
    if not stat.S_ISREG(status.st_mode) or status.st_mode & needed != needed:
        return False
    if since is not None and status.st_mtime <= since:
        return True
    with Path(prefix, name).open("rb") as file:
        return bool(hashlib.file_digest(file, "sha256").hexdigest() == expected)


def _is_program(name: str) -> bool:
    """Packages record no modes, so a file's place must tell."""
    is_placed = name.startswith(("bin/", "libexec/")) or name.endswith(("/ivl", "/ivlpp"))
    return is_placed and name != _NEVER_RUN
