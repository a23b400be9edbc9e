"""The files that a sandboxed tool sees, as bubblewrap's arguments."""

import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from attnsim._core import KernelError, UsageError, data_dir
from attnsim._toolchain.cache import shared_builds
from attnsim._toolchain.limits import Limits
from attnsim._toolchain.sandbox import supervisor
from attnsim._toolchain.tools import BUNDLES, own_folders

_SYSTEM = ("/usr/bin", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/etc/alternatives")
_OFTEN_LINKS = ("/bin", "/lib", "/lib64")
# A prefix may be a home folder, so only its software is shown.
_OF_PYTHON = ("bin", "lib", "lib64", "pyvenv.cfg")
_OF_TOOLS = ("bin", "lib*", "include", "share/verilator", "share/yosys", "share/perl*", "*-gnu")


def mounts(cwd: Path, readable: Iterable[Path], limits: Limits, copies: Path) -> list[str]:
    """`copies` is an empty folder, for what root may read but the sandbox's user may not."""
    disk = ["--size", str(limits.disk_bytes), "--perms", "1777", "--tmpfs"]
    arguments = ["--proc", "/proc", "--dev", "/dev", *disk, "/tmp"]
    shown: list[Path] = []
    for path in map(Path, _OFTEN_LINKS):
        if path.is_symlink():
            arguments += ["--symlink", str(path.readlink()), str(path)]
            shown.append(path)
    readable = [Path(path).absolute() for path in readable]
    trusted = _with_real_paths(_installed())
    for path in sorted(trusted | _with_real_paths(readable)):
        if path.is_relative_to(cwd) or any(map(path.is_relative_to, shown)):
            continue
        source = path
        if os.getuid() == 0 and path not in trusted:
            source = _readable_by_all(path, copies / str(len(shown)), limits)
        arguments += [*_folder(path.parent), "--ro-bind", str(source), str(path)]
        shown.append(path)
    # A path with `..` needs the folders that it passes through, if only as empty ones.
    passed = (step for path in readable for step in (path, *path.parents) if step.name == "..")
    for folder in sorted(_with_real_paths(step.parent for step in passed)):
        if not any(map(folder.is_relative_to, shown)):
            arguments += _folder(folder)
    if not any(map(cwd.is_relative_to, shown)):
        arguments += _folder(cwd.parent)
    return [*arguments, *disk, str(cwd), "--remount-ro", "/dev", "--remount-ro", "/"]


def _folder(path: Path) -> list[str]:
    # Left to itself, bubblewrap makes the folders above a file for their owner alone.
    return ["--perms", "0755", "--dir", str(path)]


def _installed() -> Iterator[Path]:
    yield from map(Path, (*_SYSTEM, *_OFTEN_LINKS))
    yield from (bundle.prefix for bundle in BUNDLES)
    for folder in own_folders():
        yield folder
        if folder.name == "bin":
            yield from (path for pattern in _OF_TOOLS for path in folder.parent.glob(pattern))
    for prefix in (sys.prefix, sys.base_prefix):
        yield from (Path(prefix, name) for name in _OF_PYTHON)
    yield from (Path(entry) for entry in sys.path if entry.endswith("-packages"))
    yield Path(sys.executable)
    yield Path(__file__).parents[2]
    yield from (data_dir("hw"), data_dir("hls"), data_dir("sim"), data_dir("configs"))
    yield from shared_builds.copy()


def _with_real_paths(paths: Iterable[Path]) -> set[Path]:
    return {
        Path(spell(path))
        for path in paths
        if Path(path).exists()
        for spell in (os.path.abspath, os.path.realpath)
    }


def _readable_by_all(path: Path, copy: Path, limits: Limits) -> Path:
    try:
        return _copy_if_private(path, copy, limits)
    except OSError as error:  # A shared folder such as /tmp changes while it is read.
        message = f"{path} cannot be shown to the sandbox: {error.strerror}"
        raise UsageError("usage", message, hint="Give the kernel a folder of its own.") from None


def _copy_if_private(path: Path, copy: Path, limits: Limits) -> Path:
    entries = {"": path.stat()} | (supervisor.listing(str(path)) if path.is_dir() else {})
    if all(status.st_mode & stat.S_IROTH for status in entries.values()):
        return path
    if sum(status.st_size for status in entries.values()) > limits.disk_bytes:
        raise KernelError("limit", f"{path} is too large to be shown to the sandbox")
    for name, status in entries.items():
        if stat.S_ISLNK(status.st_mode):
            (copy / name).symlink_to((path / name).readlink())
            continue
        if stat.S_ISDIR(status.st_mode):
            (copy / name).mkdir()
        elif stat.S_ISREG(status.st_mode):
            shutil.copy2(path / name, copy / name)
        else:
            continue
        (copy / name).chmod(0o755)
    return copy
