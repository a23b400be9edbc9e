"""Installing pinned packages from conda-forge, with no conda on the machine."""

import asyncio
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rattler

from attnsim._core.diagnostics import UsageError

_CHANNEL = "conda-forge"
_DEADLINE_S = 3600
_ATTEMPTS = 3


def install(packages: Sequence[str], prefix: Path) -> None:
    if sys.platform != "linux":
        raise UsageError(
            "setup",
            f"attnsim's tools run on Linux, and this is {sys.platform}",
            hint="Use WSL 2, a virtual machine or the Dockerfile.",
        )
    specs = [package.format(platform=rattler.Subdir.current()) for package in packages]
    print(f"attnsim: installing {specs[0]} and its kin from {_CHANNEL}, once", file=sys.stderr)
    # The caller's thread may already run an event loop, as a notebook's does.
    with ThreadPoolExecutor(1) as pool:
        for _ in range(_ATTEMPTS):
            work = asyncio.wait_for(_install(specs, prefix), _DEADLINE_S)
            error = pool.submit(asyncio.run, work).exception()
            if error is None:
                return
    raise UsageError(
        "setup",
        f"could not install {', '.join(specs)} from {_CHANNEL}: {error or 'timed out'}",
        hint="Check the network and the free disk space, or point ATTNSIM_TOOLS at your own tools.",
    )


async def _install(specs: list[str], prefix: Path) -> None:
    downloads = prefix.parent / "downloads"
    interactive = sys.stderr.isatty()
    records = await rattler.solve(
        [_CHANNEL],
        specs,
        gateway=rattler.Gateway(downloads / "index", show_progress=interactive),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"attnsim: {len(records)} packages, {megabytes:.0f} MB, to {prefix}", file=sys.stderr)
    await rattler.install(records, prefix, downloads / "packages", show_progress=interactive)
