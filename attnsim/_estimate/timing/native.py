"""Compile a timing program against the engine, and run it."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from pathlib import Path

from attnsim._compiler import MODELS, model_library
from attnsim._core import InternalError, KernelError
from attnsim._toolchain import SOUND_OPTIMISER, cached_build, run_tool, tool

_TIMEOUT_S = 600
_ENGINE = Path(__file__).with_name("engine")
_LAUNCHER = Path(__file__).with_name("launcher.c")
_FLAGS = ("-std=gnu23", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-fPIC")


def build(folder: Path, source: str, *, optimised: bool, uses_operators: bool) -> None:
    """Through clang's driver and against libc, linking would take as long as compiling does."""
    (folder / "timing.c").write_text(source, encoding="utf-8")
    runtime = _runtime()
    libraries = [runtime / "engine.o", *([model_library()] if uses_operators else [])]
    libraries.append(runtime / "builtins.a")
    options = ["-O1" if optimised else "-O0", "-w", f"-I{_ENGINE}", f"-I{MODELS}"]
    _call(
        [tool("clang"), *_FLAGS, *SOUND_OPTIMISER, *options, "-c", "timing.c"],
        folder,
        [_ENGINE, MODELS],
    )
    _call(
        ["ld", "-shared", "-Bsymbolic", "timing.o", *libraries, "-o", "timing.so"],
        folder,
        [library.parent for library in libraries],
    )


def run(folder: Path, arguments: Sequence[str]) -> str:
    """Run the timing program in `folder`, and return what it prints."""
    runtime = _runtime()
    return _call([runtime / "launcher", *arguments], folder, [runtime])


def _call(command: Sequence[str | Path], folder: Path, readable: Sequence[Path] = ()) -> str:
    result = run_tool(command, cwd=folder, timeout_s=_TIMEOUT_S, readable=readable)
    if result.exceeded:
        raise KernelError("limit", f"counting the cycles passed the {result.exceeded} limit")
    if result.returncode:
        reason = result.stderr[:1000] or f"exit status {result.returncode}"
        raise InternalError("internal", f"the timing model failed: {reason}")
    return result.stdout


def _runtime() -> Path:
    def make(folder: Path) -> None:
        clang: list[str | Path] = [tool("clang"), *_FLAGS, "-O2", "-Wall", "-Wextra"]
        sources = sorted(_ENGINE.glob("*.c"))
        _call(
            [*clang, "-fno-semantic-interposition", "-r", "-nostdlib", *sources, "-o", "engine.o"],
            folder,
        )
        _call([*clang, _LAUNCHER, "-Wl,--no-as-needed", "-ldl", "-lm", "-o", "launcher"], folder)
        # Wide division and half floats are calls to the compiler's own library.
        builtins = _call([*clang, "-print-libgcc-file-name"], folder).strip()
        shutil.copyfile(builtins, folder / "builtins.a")

    return cached_build("timing", [_FLAGS, _LAUNCHER, *sorted(_ENGINE.iterdir())], make)
