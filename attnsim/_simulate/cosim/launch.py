"""Starting cocotb in a simulator, and reading back what the bench left."""

import functools
import json
import os
import re
import signal
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import find_libpython
from cocotb_tools import config

from attnsim._core import Call, InternalError, KernelError, Outcome, Progress, UsageError, data_dir
from attnsim._simulate.cosim.plan import (
    CALLS_FILE,
    PROGRESS_PREFIX,
    RESULT_FILE,
    Plan,
    output_file,
    write_plan,
)
from attnsim._toolchain import ToolResult, run_tool

#: Runs are bounded in cycles, and the bench ends one whose clock stands still.
_TIMEOUT_S = 24 * 3600
_PACKAGE = Path(__file__).resolve().parents[2]

_HINTS = {
    "timeout": "Look for a loop or a handshake that never ends. If the design is only slow, raise "
    "--max-cycles.",
    "protocol": "Run with --waves, in which cycle N lies at 10N ns.",
    "finish": "Only the bench ends a simulation. Signal done instead.",
    "missing_file": "$readmemh and $readmemb look in the design's folder. Put the file there.",
}


@dataclass(frozen=True)
class Simulator:
    """A built program, ready to run the bench."""

    argv: tuple[str | Path, ...]
    environment: dict[str, str] = field(default_factory=dict)
    readable: tuple[Path, ...] = ()


class SimulationError(KernelError):
    """The design broke a rule, or did not finish, in call number `call`."""

    call = 0
    #: Counted from reset, as in the waves.
    cycle = 0


@functools.cache
def libpython() -> str | None:
    """The path of Python's shared library, if it has one."""
    return os.environ.get("LIBPYTHON_LOC") or find_libpython.find_libpython()


def without_cocotb() -> Simulator:
    """The batched bench as a plain Python program."""
    argv = (sys.executable, "-P", "-m", "attnsim._simulate.cosim.bench")
    return Simulator(argv, {"PYTHONPATH": str(_PACKAGE.parent)})


def entry_point() -> str:
    """As `config.pygpi_entry_point`, which would import cocotb and pytest to find this one file."""
    found = PathFinder.find_spec("simulator", [str(config.libs_dir.parent)])
    assert found and found.origin
    return f"{Path(found.origin).resolve()},initialize"


def cocotb_environment(top: str) -> dict[str, str]:
    """The variables that make a simulator start cocotb on the module `top`."""
    if libpython() is None:
        raise UsageError(
            "setup",
            f"cocotb needs Python's shared library, and {sys.executable} has none",
            hint="Install it (on Debian and Ubuntu, the libpython3-dev package), or name it in "
            "LIBPYTHON_LOC.",
        )
    return {
        "GPI_USERS": f"{libpython()};{entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join([str(data_dir("sim")), str(_PACKAGE.parent)]),
        "COCOTB_TOPLEVEL": top,
        "COCOTB_TEST_MODULES": "call_design",
        "TOPLEVEL_LANG": "verilog",
    }


def simulate(
    plan: Plan,
    calls: Sequence[Call],
    program: Simulator,
    run_dir: Path,
    expected_cycles: int | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> list[Outcome]:
    """Run a plan, and return each call's outcome or raise the fault that stopped it."""
    (run_dir / RESULT_FILE).unlink(missing_ok=True)
    write_plan(plan, calls, run_dir)
    environment = cocotb_environment(plan.rtl.top) if plan.pin_level else {}
    quiet = {
        "COCOTB_REWRITE_ASSERTION_FILES": "",
        "COCOTB_LOG_LEVEL": "WARNING",
        "COCOTB_RANDOM_SEED": "0",
        "PYTHONWARNINGS": "ignore",
        "OPENBLAS_NUM_THREADS": "1",
    }
    try:
        result = run_tool(
            program.argv,
            cwd=run_dir,
            timeout_s=_TIMEOUT_S,
            readable=[_PACKAGE, *program.readable, *([plan.host.program] if plan.host else [])],
            env=environment | program.environment | quiet,
            on_line=on_progress and _ProgressReader(calls, expected_cycles, on_progress),
        )
    finally:
        (run_dir / CALLS_FILE).unlink(missing_ok=True)
    result.check_limits("the simulation")
    # Icarus only prints this, and goes on with a ROM full of X.
    if missing := re.search(r"\$readmem[hb]: Unable to open (\S+)", result.stdout + result.stderr):
        message = f"the design reads `{missing[1]}`, which is missing"
        raise KernelError("missing_file", message, hint=_HINTS["missing_file"])
    try:
        answer = json.loads((run_dir / RESULT_FILE).read_text("utf-8"))
    except (OSError, ValueError):
        raise _crash(result) from None
    if "fault" in answer:
        raise _simulation_error(answer["fault"], len(answer["cycles"]), result)
    return [
        Outcome({} if plan.host else _outputs(plan, calls[number], number, run_dir), cycles)
        for number, cycles in enumerate(answer["cycles"])
    ]


def _outputs(plan: Plan, call: Call, number: int, run_dir: Path) -> dict[str, bytes]:
    buffers = {}
    for index, argument in enumerate(plan.rtl.arguments):
        if argument.name in call.writable:
            file = run_dir / output_file(number, index)
            buffers[argument.name] = file.read_bytes()
            file.unlink()
    return buffers


def _printed(result: ToolResult) -> list[str]:
    lines = (result.stdout + result.stderr).splitlines()
    return [line for line in lines if line.strip() and not line.startswith(PROGRESS_PREFIX)]


def _simulation_error(fault: dict[str, Any], call: int, result: ToolResult) -> SimulationError:
    message = fault["message"]
    if fault["code"] == "assertion":
        said = [line for line in _printed(result) if "Assertion failed" in line or "FATAL" in line]
        message += f": {said[-1].split(': ', 3)[-1][:300]}" if said else ""
    error = SimulationError(
        fault["code"],
        message,
        file=fault["file"] or None,
        line=fault["line"] or None,
        hint=_HINTS.get(fault["code"]),
    )
    error.call, error.cycle = call, fault["cycle"]
    return error


def _crash(result: ToolResult) -> KernelError | InternalError:
    if result.returncode == -signal.SIGVTALRM:
        message = "a clock cycle never ends: a loop in the design runs without waiting for an edge"
        return KernelError("timeout", message)
    if result.returncode < 0:
        return KernelError("crash", f"the simulator died: {signal.strsignal(-result.returncode)}")
    tail = "\n".join(_printed(result)[-30:])
    return InternalError("internal", f"the bench ended without a result:\n{tail}")


@dataclass
class _ProgressReader:
    """Turns the bench's lines into progress. A design can print them too, to no effect but this."""

    calls: Sequence[Call]
    predicted: int | None
    report: Callable[[Progress], None]
    began: float | None = None

    def __call__(self, line: str) -> None:
        found = re.fullmatch(rf"{PROGRESS_PREFIX} (\d{{1,9}}) (\d{{1,19}}) (\d{{1,19}})", line)
        if not found or int(found[1]) >= len(self.calls):
            return
        call, cycles, earlier_cycles = map(int, found.groups())
        now = time.monotonic()
        self.began = self.began or now
        label = self.calls[call].label or f"call {call + 1} of {len(self.calls)}"
        fraction = seconds_left = None
        expected = earlier_cycles // call if call else self.predicted
        # A call that is well past the others' length could end at any time.
        if expected and cycles < 1.1 * expected:
            spent = earlier_cycles + cycles
            left = max(expected - cycles, 1) + expected * (len(self.calls) - call - 1)
            fraction = spent / (spent + left)
            if spent and now > self.began:
                seconds_left = (now - self.began) * left / spent
        self.report(Progress("cosim", fraction, seconds_left, f"{label}, cycle {cycles:,}"))
