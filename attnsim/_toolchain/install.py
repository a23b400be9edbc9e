"""Installing pinned packages from conda-forge, with no conda on the machine."""

import asyncio
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rattler

from attnsim._core import UsageError
from attnsim._toolchain.folders import remove

_CHANNEL = "conda-forge"
_DEADLINE_S = 3600
_ATTEMPTS = 3


def install(packages: Sequence[str], prefix: Path) -> None:
    """Install the packages, and all that they need, in a folder of their own."""
    if sys.platform != "linux":
        raise UsageError(
            "setup",
            f"attnsim's tools run on Linux, and this is {sys.platform}",
            hint="Use WSL 2, a virtual machine or the Dockerfile.",
        )
    _attempt(packages, prefix, set())


def reinstall(packages: Sequence[str], prefix: Path, damaged: Sequence[Path]) -> None:
    """Download and link again the packages whose records in `conda-meta` are named."""
    for record in damaged:
        # Installed files are hard links to the download, which is therefore damaged too.
        remove(prefix.parent / "downloads" / "packages" / record.stem)
    _attempt(packages, prefix, {record.stem.rsplit("-", 2)[0] for record in damaged})


def _attempt(packages: Sequence[str], prefix: Path, again: set[str]) -> None:
    specs = [package.format(platform=rattler.Subdir.current()) for package in packages]
    what = f"{', '.join(sorted(again))} again" if again else f"{specs[0]} and what it needs, once,"
    print(f"attnsim: installing {what} from {_CHANNEL}", file=sys.stderr)
    # The caller's thread may already run an event loop, as a notebook's does.
    with ThreadPoolExecutor(1) as pool:
        for _ in range(_ATTEMPTS):
            work = asyncio.wait_for(_install(specs, prefix, again), _DEADLINE_S)
            error = pool.submit(asyncio.run, work).exception()
            if error is None:
                return
    raise UsageError(
        "setup",
        f"could not install {', '.join(specs)} from {_CHANNEL}: {error or 'timed out'}",
        hint="Check the network and the free disk space, or point ATTNSIM_TOOLS at your own tools.",
    )


async def _install(specs: list[str], prefix: Path, again: set[str]) -> None:
    downloads = prefix.parent / "downloads"
    interactive = sys.stderr.isatty()
    installed = map(rattler.PrefixRecord.from_path, (prefix / "conda-meta").glob("*.json"))
    records = await rattler.solve(
        [_CHANNEL],
        specs,
        gateway=rattler.Gateway(downloads / "index", show_progress=interactive),
        locked_packages=list(installed),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    if not again:
        size = f"{sum(record.size or 0 for record in records) / 1e6:.0f} MB"
        print(f"attnsim: {len(records)} packages, {size}, to {prefix}", file=sys.stderr)
    await rattler.install(
        records, prefix, downloads / "packages", reinstall_packages=again, show_progress=interactive
    )
