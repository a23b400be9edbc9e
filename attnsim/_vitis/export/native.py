"""Building and running an exported testbench here, as Vitis's C simulation would."""

import re
from pathlib import Path

from attnsim._compiler import is_c, tokenise
from attnsim._core import KernelError, Sources, data_dir
from attnsim._toolchain import SOUND_OPTIMISER, ToolResult, run_tool, tool

TIME_LIMIT_S = 600
_BUILD_LIMIT_S = 300

# Vitis's C simulation leaves __SYNTHESIS__ undefined.
_FLAGS = (
    "-w",
    "-O2",
    *SOUND_OPTIMISER,
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    "-fsigned-char",
)
_C = ("-x", "c", "-std=gnu17", "-fgnu89-inline")
_CXX = ("-x", "c++", "-std=gnu++17", "-Wno-register", "-Wno-c++11-narrowing")


def included_files(sources: Sources, work_dir: Path) -> set[Path]:
    """The user's files that C simulation reads, as far as they can be found."""
    found: set[str] = set()
    for file in sources.files:
        _clang(["-E", *_compile_flags(file, sources), file.absolute(), "-o", "all.i"], work_dir)
        if (output := work_dir / "all.i").is_file():
            text = output.read_text(encoding="utf-8", errors="surrogateescape")
            found |= tokenise(text, is_c(file)).user_files
    return {Path(name) for name in found}


def run_testbench(sources: Sources, bench_dir: Path, work_dir: Path) -> list[str]:
    """The testbench's line for each stimulus. Raises KernelError unless it passes."""
    main = bench_dir / "testbench.cpp"
    own = Sources((main,), defines={"ATTNSIM_NATIVE_STREAMS": "1"})
    units = [*((file, sources) for file in sources.files), (main, own)]
    objects = [f"{index}.o" for index in range(len(units))]
    for (file, settings), output in zip(units, objects, strict=True):
        _check(_clang(["-c", *_compile_flags(file, settings), file, "-o", output], work_dir))
    _check(_clang([*objects, "-static-libstdc++", "-static-libgcc", "-o", "bench"], work_dir))

    result = run_tool([work_dir / "bench"], cwd=bench_dir, timeout_s=TIME_LIMIT_S)
    lines = result.stdout.splitlines()
    verdicts = [line for line in lines if re.match(r"\S+: (passed|warning|FAILED)\b", line)]
    if result.returncode == 0 and lines[-1:] == ["PASS"]:
        return verdicts
    result.check_limits("the testbench")
    faults = (line for line in lines if re.match(r"\S+: FAILED|error: ", line))
    cause = next(faults, f"it ended early, with status {result.returncode}")
    raise KernelError(
        "testbench",
        f"the testbench fails natively: {cause}",
        hint="`attnsim run` says more. If that passes, look at code under #ifndef __SYNTHESIS__, "
        "and at dataflow that needs its processes to run side by side.",
    )


def _compile_flags(file: Path, sources: Sources) -> list[str]:
    return [
        *_FLAGS,
        *(_C if is_c(file) else _CXX),
        *("-D__VITIS_HLS__", "-isystem", str(data_dir("hls") / "include")),
        *sources.moved(Path.absolute).flags(file.absolute()).words(),
    ]


def _clang(arguments: list[str | Path], work_dir: Path) -> ToolResult:
    return run_tool([tool("clang++"), *arguments], cwd=work_dir, timeout_s=_BUILD_LIMIT_S)


def _check(result: ToolResult) -> None:
    result.check_limits("the C++ compiler")
    if result.returncode == 0:
        return
    if placed := re.search(
        r"^(.+?):(\d+):\d+: (?:fatal )?error: (.*)", result.stderr, re.MULTILINE
    ):
        message = f"the testbench does not compile: {placed[3]}"
        raise KernelError("compile", message, file=placed[1], line=int(placed[2]))
    cause = re.search(r"(undefined|multiple|duplicate).*|$", result.stderr)
    raise KernelError(
        "compile",
        f"the testbench does not link: {(cause and cause[0]) or result.stderr[:300]}",
        hint="The top may not be static or inline, and the sources may not define `main`.",
    )
