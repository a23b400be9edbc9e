"""Build a guarded module into a program, and run calls through it."""

import os
import struct
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path

from attnsim._compiler import Parameter, model_library
from attnsim._core import Argument, Call, InternalError, Outcome
from attnsim._simulate.csim.faults import Fault
from attnsim._simulate.csim.tables import writable_ranges
from attnsim._toolchain import SOUND_OPTIMISER, ToolResult, cached_build, run_tool, tool

#: Processor time decides whether a build is too slow, so that a busy machine fails no kernel.
_BUILD_CPU_S, _BUILD_LIMIT_S = 120, 1200
#: Past this many lines of IR, optimising takes longer than it saves.
_LARGE_LINES = 150_000
#: -O2 can take minutes over a few hundred small loops. After this long, the build does without it.
_VECTORISING_CPU_S = 8
_LIGHTLY = ("-O1", "-fno-unroll-loops")
_VECTORS = (
    # Only loops become vectors, and one that would fill a vector must stay a loop.
    *("-mllvm", "-unroll-full-max-count=8"),
    # Two stores merged into one, through a chosen pointer, would keep their loop scalar.
    *("-mllvm", "-simplifycfg-sink-common=false"),
)
_RUNTIME = Path(__file__).with_name("runtime")


def build(module: str, folder: Path, *, vectorised: bool = True) -> Path:
    """Compile a guarded module for this machine, and return the program."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "kernel.ll").write_text(module, encoding="utf-8", errors="surrogateescape")
    runtime, models = _runtime_object(), model_library()
    link = [str(runtime), str(models), "-lm", "-o", "kernel"]

    def clang(arguments: list[str], cpu_s: int) -> ToolResult:
        return run_tool(
            [
                tool("clang"),
                "-march=native",
                "-ffp-contract=off",
                "-w",
                *SOUND_OPTIMISER,
                *arguments,
            ],
            cwd=folder,
            timeout_s=_BUILD_LIMIT_S,
            cpu_s=cpu_s,
            readable=(runtime.parent, models.parent),
        )

    source, result = "kernel.ll", None
    if vectorised:
        # A check with run-time bounds leaves its loop only once counters are widened and invariants
        # hoisted, which takes LLVM one round. The second can then vectorise.
        _check(clang([*_LIGHTLY, "-c", "-emit-llvm", source, "-o", "kernel.bc"], _BUILD_CPU_S))
        source = "kernel.bc"
        if module.count("\n") <= _LARGE_LINES:
            result = clang(["-O2", *_VECTORS, source, *link], _VECTORISING_CPU_S)
    if result is None or result.exceeded:
        result = clang([*_LIGHTLY, *_VECTORS, source, *link], _BUILD_CPU_S)
    _check(result)
    return folder / "kernel"


def _check(result: ToolResult) -> None:
    result.check_limits("the native build")
    if result.returncode:
        raise InternalError("internal", f"the native build failed: {result.stderr[:1000]}")


def _runtime_object() -> Path:
    def compile_runtime(folder: Path) -> None:
        flags = ["-O2", "-std=gnu17", "-Wall", "-Wextra", "-fPIE", "-r", "-nostdlib"]
        sources = sorted(_RUNTIME.glob("*.c"))
        result = run_tool(
            [tool("clang"), *flags, *sources, "-o", "runtime.o"],
            cwd=folder,
            timeout_s=_BUILD_LIMIT_S,
        )
        if result.returncode:
            raise InternalError("internal", f"csim's runtime does not build: {result.stderr}")

    return cached_build("csim", sorted(_RUNTIME.iterdir()), compile_runtime) / "runtime.o"


def execute(
    await_program: Callable[[], Path],
    parameters: Sequence[Parameter],
    calls: Sequence[Call],
    work_dir: Path,
    timeout_s: int,
    earlier_calls: int = 0,
    on_printed: Callable[[str], None] = lambda _: None,
    watching: tuple[str, Callable[[Path], None]] | None = None,
) -> list[Outcome] | Fault:
    """Run calls in one process, in order. Their inputs are written while it is being built.

    A build that watches its variables takes settings, and a function that reads the run's folder.
    """
    arguments = [parameter.argument() for parameter in parameters]
    with tempfile.TemporaryDirectory(dir=work_dir) as name:
        inputs, folder = Path(name, "inputs"), Path(name, "run")
        folder.mkdir()
        with _supplying(inputs, parameters, calls):
            program = await_program()
            result = run_tool(
                [
                    program,
                    inputs,
                    "outputs",
                    str(earlier_calls),
                    *(watching[:1] if watching else ()),
                ],
                cwd=folder,
                timeout_s=timeout_s,
                readable=(program, inputs),
            )
        if watching:
            watching[1](folder)
        if result.exceeded:
            return Fault(result.exceeded, 0, count=timeout_s)
        if result.returncode == 1 and "fault " in result.stdout:
            printed, _, last = result.stdout.rpartition("fault ")
            on_printed(printed)
            kind, *numbers = last.split()
            return Fault(kind, *map(int, numbers))
        on_printed(result.stdout)
        if result.returncode < 0:
            return Fault("signal", 0, count=-result.returncode)
        if result.returncode:
            raise InternalError("internal", f"the native run did not start: {result.stderr[:1000]}")
        with (folder / "outputs").open("rb") as file:
            return [
                Outcome({name: file.read(call.size(name)) for name in _outputs(arguments, call)})
                for call in calls
            ]


def _outputs(arguments: Sequence[Argument], call: Call) -> list[str]:
    return [a.name for a in arguments if a.name in call.writable or writable_ranges(a, call)]


def _is_in_place(argument: Argument, previous: Call, call: Call) -> bool:
    """Whether the call before left what this one needs: a cache, or weights that it only read."""
    name = argument.name
    is_untouched = argument.kind != "stream" and not writable_ranges(argument, previous)
    is_untouched &= name not in call.on_demand and name not in previous.on_demand
    return name in call.carried or (is_untouched and call.buffers[name] is previous.buffers[name])


@contextmanager
def _supplying(
    path: Path, parameters: Sequence[Parameter], calls: Sequence[Call]
) -> Iterator[None]:
    """Put the calls in a file, or feed them to a pipe if they are too large to store together."""
    if not any(call.on_demand for call in calls):
        _write_calls(path, parameters, calls)
        yield
        return
    os.mkfifo(path)
    path.chmod(0o644)  # the sandbox's user is another
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(_write_calls, path, parameters, calls)
        try:
            yield
        finally:
            while not writing.done():  # it waits for a reader, if the program never started
                os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
                wait([writing], timeout=0.05)
    with suppress(BrokenPipeError):  # the program stopped early, and says why
        writing.result()


def _write_calls(path: Path, parameters: Sequence[Parameter], calls: Sequence[Call]) -> None:
    """In the layout that runtime/main.c reads."""
    arguments = [parameter.argument() for parameter in parameters]
    declared = [parameter.declared for parameter in parameters]
    with path.open("wb") as file:

        def write(*numbers: int) -> None:
            file.write(struct.pack(f"={len(numbers)}q", *numbers))

        write(len(calls), len(arguments))
        for each in parameters:
            write(max(call.size(each.name) for call in calls), declared.index(each.declared))
            write(each.offset, each.type.size if each.holder else 0)
        for index, call in enumerate(calls):
            outputs = _outputs(arguments, call)
            for argument in arguments:
                size, ranges = call.size(argument.name), writable_ranges(argument, call)
                is_carried = index > 0 and _is_in_place(argument, calls[index - 1], call)
                write(size, len(ranges), argument.name in outputs, is_carried)
                write(argument.streams, argument.word_bytes)
                write(*(end for pair in ranges for end in pair))
                if not is_carried:
                    file.write(call.buffers[argument.name])
