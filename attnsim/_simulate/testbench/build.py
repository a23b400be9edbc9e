"""Compile a test bench and its kernel into one program."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from attnsim._compiler import (
    Kernel,
    Places,
    bodies_of,
    compile_natively,
    find_top,
    link_units,
    model_library,
)
from attnsim._core import Flags, InternalError, KernelError, Sources, Testbench
from attnsim._simulate.csim import maths
from attnsim._simulate.csim.processes import has_tasks
from attnsim._simulate.testbench.hook import hook, list_locals
from attnsim._toolchain import (
    SOUND_OPTIMISER,
    ToolResult,
    cached_build,
    current_job,
    job_threads,
    run_tool,
    running,
    tool,
)

#: Vitis defines this for the test bench of a cosim.
COSIM_MACRO = "__RTL_SIMULATION__"
_BUILD_LIMIT_S = 600
_RUNTIME = Path(__file__).with_name("runtime")
_CODE = [
    "-O1",
    *SOUND_OPTIMISER,
    "-ffp-contract=off",
    "-fno-pie",
    "-gline-tables-only",
    "-fno-optimize-sibling-calls",
]
# A test bench that leans on undefined behaviour passes in Vitis, which does not optimise it.
# With no garbage in its variables, it also gives the RTL what it gave the C++.
_LENIENT = ["-fwrapv", "-fno-delete-null-pointer-checks", "-ftrivial-auto-var-init=zero"]


@dataclass(frozen=True)
class Program:
    """A built test bench."""

    path: Path
    #: Knows each of the user's files that went into it.
    places: Places
    #: The one that defines `main`, as a report names it.
    main_file: str
    #: The address and the size of each global variable.
    globals: list[tuple[int, int]]


def build(
    kernel: Kernel, sources: Sources, testbench: Testbench, folder: Path, *, for_cosim: bool = False
) -> Program:
    """Build in `folder`, without `__SYNTHESIS__`. Each call of the top goes to the runtime."""
    places, symbol = Places(sources.files[0]), find_top(bodies_of(kernel.linked_text))
    own = {file.resolve() for file in sources.files}
    benches = [file for file in testbench.files if file.resolve() not in own]
    shared = Flags(defines={COSIM_MACRO: "1"} if for_cosim else {})
    together = _together(sources, benches, testbench, shared)
    # The runtime then gives each hls::task its own thread_local variables.
    flags = ["-femulated-tls"] * has_tasks(kernel.linked_text)

    def compile_(numbered: tuple[int, Path]) -> _Unit:
        number, file = numbered
        work_dir = folder / f"unit{number}"
        work_dir.mkdir(parents=True)
        text, included = compile_natively(file, together, [*_CODE, *_LENIENT], work_dir, places)
        if file not in benches:
            text = _with_hardware_maths(text, places)
        hooked = hook(text, symbol, kernel.parameters)
        has_main = " @main(" in text
        _to_object(hooked or text, work_dir, flags, may_call=has_main or file in benches)
        return _Unit(file, work_dir / "unit.o", included, hooked is not None, has_main)

    with job_threads(2) as pool:
        units = list(pool.map(compile_, enumerate(together.files)))
    # A test bench may take the kernel in whole, by `#include "kernel.cpp"`.
    units = [
        u for u in units if not any(u is not o and u.file.resolve() in o.included for o in units)
    ]
    if not any(unit.has_top for unit in units):
        message = f"`{kernel.top}` is missing, or has other parameters, without __SYNTHESIS__"
        file, line = kernel.location
        raise KernelError("compile", message, file=file, line=line)
    main = next((unit.file for unit in units if unit.has_main), testbench.files[0])
    main_file = places.show(str(main.absolute()))
    _link([unit.object for unit in units], folder, main_file)
    return Program(folder / "testbench", places, main_file, _globals(folder))


@dataclass(frozen=True)
class _Unit:
    file: Path
    object: Path
    included: set[Path]
    has_top: bool
    has_main: bool


def _together(
    sources: Sources, benches: Sequence[Path], testbench: Testbench, shared: Flags
) -> Sources:
    """A test bench finds the kernel's headers, but not the macros that a script gives it."""
    headers = (each.parent for each in testbench.data if each.suffix.lower().startswith(".h"))
    last = shared + Flags((*sources.folders(), *headers))
    files = (*benches, *sources.files)
    cflags = {
        file: sources.cflags.get(file, Flags()) + testbench.cflags.get(file, Flags()) + last
        for file in files
    }
    return replace(sources, files=files, cflags=cflags)


def _with_hardware_maths(text: str, places: Places) -> str:
    """The kernel gets the RTL's bits from <cmath>. The test bench keeps the system's library."""
    text = maths.bind(link_units([text], places.main))

    def made_private(header: re.Match[str]) -> str:
        rest = re.sub(r" comdat(\([^)]*\))?", "", header[2])
        return f"define internal {rest}"

    return re.sub(
        r"^define linkonce(_odr)? (?:hidden )?(.*)", made_private, text, flags=re.MULTILINE
    )


def _to_object(text: str, folder: Path, flags: Sequence[str], *, may_call: bool) -> None:
    """If the unit `may_call` the top, the runtime hears of each local that is kept in memory."""
    unit, options = folder / "unit.ll", _CODE
    unit.write_text(text, "utf-8", "surrogateescape")
    if may_call:
        _check(_clang([*_CODE, "-S", "-emit-llvm", unit.name, "-o", "optimised.ll"], folder))
        text = (folder / "optimised.ll").read_text("utf-8", "surrogateescape")
        unit.write_text(list_locals(text), "utf-8", "surrogateescape")
        options = [*_CODE, "-Xclang", "-disable-llvm-passes"]
    _check(_clang([*options, *flags, "-c", unit.name, "-o", "unit.o"], folder))


def _globals(folder: Path) -> list[tuple[int, int]]:
    with running(replace(current_job(), log=None)):  # nobody wants to read the symbols
        result = run_tool(
            ["nm", "--format=sysv", "--defined-only", "testbench"], cwd=folder, timeout_s=60
        )
    _check(result)
    # The type tells them from thread-local variables, whose values are no addresses.
    found = re.findall(r"\|([0-9a-f]+)\|[^|]+\| *OBJECT\|([0-9a-f]+)\|", result.stdout)
    return [(int(address, 16), int(size, 16)) for address, size in found]


def _link(objects: Sequence[Path], folder: Path, main_file: str) -> None:
    libraries = [_runtime_object(), model_library()]
    inputs = [str(path.relative_to(folder)) for path in objects]
    options = ["-no-pie", "-pthread"]
    result = _clang([*options, *inputs, *libraries, "-o", "testbench"], folder, libraries)
    if found := re.search(
        r"(undefined reference to|multiple definition of) `(.*?)'", result.stderr
    ):
        if found[1].startswith("multiple"):
            raise KernelError("compile", f"`{found[2]}` is defined in two files", file=main_file)
        hint = 'Name each of its files. C++ must declare a function in C as `extern "C"`.'
        message = f"the test bench needs `{found[2]}`, which no file defines"
        raise KernelError("compile", message, file=main_file, hint=hint)
    _check(result)


def _runtime_object() -> Path:
    def compile_runtime(folder: Path) -> None:
        flags = ["-O2", "-std=gnu++20", "-Wall", "-Wextra", "-fno-builtin", "-r", "-nostdlib"]
        _check(_clang([*flags, *sorted(_RUNTIME.glob("*.cpp")), "-o", "runtime.o"], folder))

    return cached_build("testbench", sorted(_RUNTIME.iterdir()), compile_runtime) / "runtime.o"


def _clang(words: Sequence[str | Path], folder: Path, readable: Sequence[Path] = ()) -> ToolResult:
    argv = [tool("clang++"), *words]
    return run_tool(argv, cwd=folder, timeout_s=_BUILD_LIMIT_S, readable=readable)


def _check(result: ToolResult) -> None:
    result.check_limits("building the test bench")
    if result.returncode:
        raise InternalError("internal", f"the test bench does not build: {result.stderr[:1000]}")
