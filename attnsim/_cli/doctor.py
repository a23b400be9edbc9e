"""`attnsim doctor`."""

import platform
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from attnsim import _evaluate, _simulate, _toolchain
from attnsim._core import VERSION, AttnsimError, UsageError

_SHOWN = ("clang++", "verilator", "g++", "make", "bwrap", "tclsh", "iverilog", "yosys")
_MOST_NAMED = 8
_PROGRAM = '#include <cstdio>\nint main() { std::printf("%d", 6 * 7); }\n'


@click.command("doctor")
@click.option("--all", "everything", is_flag=True, help="Install Icarus Verilog and Yosys too.")
def command(everything: bool) -> None:
    """Install the native tools, check that they work, and repair them and the cache.

    Only the service needs the sandbox, so its absence is a warning.
    """
    click.echo(f"attnsim {VERSION} on Python {platform.python_version()}")
    healthy = _check("cache", _cache)
    for bundle in _toolchain.BUNDLES:
        healthy &= _mend(bundle.name, "restored", partial(_toolchain.repair_bundle, bundle))
    healthy &= _mend("builds", "dropped, to be made again:", _toolchain.drop_damaged_builds)
    healthy &= _mend("results", "dropped, to be made again:", _evaluate.drop_damaged_results)
    for name in _SHOWN:
        bundle = _toolchain.TOOLS[name].bundle
        if (
            everything
            or bundle is _toolchain.CORE
            or _toolchain.is_complete(bundle.prefix)
            or _toolchain.own_copy(name)
        ):
            if not _check(name, partial(_tool, name)):
                sys.exit(2)
        else:
            _line("later", None, name, "installed on first use, or by `attnsim doctor --all`")
    healthy &= _check("C++", _compile_and_run)
    healthy &= _check("cosim", _simulator)
    if problem := _toolchain.sandbox_problem():
        _line("warn", "yellow", "sandbox", str(problem))
    else:
        _line("ok", "green", "sandbox", "the compiler runs in it")
    sys.exit(0 if healthy else 2)


def _check(name: str, probe: Callable[[], str]) -> bool:
    try:
        _line("ok", "green", name, probe())
    except AttnsimError as error:
        _line("FAIL", "red", name, str(error))
        return False
    return True


def _mend(name: str, action: str, mend: Callable[[], list[str]]) -> bool:
    try:
        names = mend()
    except (AttnsimError, OSError) as error:
        _line("FAIL", "red", name, f"damaged, and cannot be repaired: {error}")
        return False
    if names:
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        _line("fixed", "yellow", name, f"{action} {', '.join(names[:_MOST_NAMED])}{more}")
    return True


def _line(verdict: str, colour: str | None, name: str, text: str) -> None:
    click.echo(f"{click.style(verdict.ljust(6), fg=colour)}{name:11}{text}")


def _cache() -> str:
    folder = _toolchain.cache_dir()
    return f"{folder} ({shutil.disk_usage(folder).free / 1e9:.0f} GB free)"


def _tool(name: str) -> str:
    program = _toolchain.tool(name)
    found = _toolchain.version_of(name, program)
    if found is None:
        hint = f"Delete {_toolchain.TOOLS[name].bundle.prefix}, and attnsim installs it again."
        raise UsageError("setup", f"{program} does not run", hint=hint)
    return f"{found:8}{program}"


def _compile_and_run() -> str:
    with tempfile.TemporaryDirectory(prefix="attnsim-") as name:
        folder = Path(name)
        (folder / "main.cpp").write_text(_PROGRAM)
        result = _toolchain.run_tool(
            [_toolchain.tool("clang++"), "main.cpp", "-o", "main"], cwd=folder, timeout_s=300
        )
        if result.returncode == 0:
            result = _toolchain.run_tool([folder / "main"], cwd=folder, timeout_s=60)
    if result.stdout != "42":
        raise UsageError("setup", f"a test program fails: {result.stderr.strip()}")
    return "a test program builds and runs"


def _simulator() -> str:

    _simulate.prepare_runtime()
    return "the cocotb bench and Verilator's runtime are built"
