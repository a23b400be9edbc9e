"""C simulation: the kernel's LLVM IR, with a check on every access, run as a native program.

It shares only the front end with the compiler, so the two can be held against each other.
"""

import contextvars
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from attnsim._boundary import Call, Outcome
from attnsim._frontend import Kernel
from attnsim._simulate.csim.budget import STEPS_PER_MAC
from attnsim._simulate.csim.faults import Fault, explain
from attnsim._simulate.csim.guards import guard
from attnsim._simulate.csim.program import build, execute

_LEAST_STEPS = 1 << 28
#: Stands in for the workload's count where the caller gives none.
_MACS_PER_WORD = 128
# The budget is what stops a kernel. The clock is there for what the budget fails to count.
_SLOWEST_STEPS_PER_S = 20_000_000
_MOST_PROCESSES = 2


def run(
    kernel: Kernel, calls: Sequence[Call], work_dir: Path, *, macs: int | None = None
) -> list[Outcome]:
    """What each call leaves in its writable arguments. `macs`, of one call, sets the budget."""
    return Simulator(kernel, calls, work_dir, macs=macs).run(calls) if calls else []


class Simulator:
    """A kernel built for calls with the sizes and writable ranges of `samples`, whatever they hold.

    The first build is the fastest: it runs dataflow processes one after another, and does not say
    where an access strays. A kernel that needs either is built again.
    """

    def __init__(
        self, kernel: Kernel, samples: Sequence[Call], work_dir: Path, *, macs: int | None = None
    ) -> None:
        if macs is None:
            most_bytes = max(sum(map(len, call.buffers.values())) for call in samples)
            macs = _MACS_PER_WORD * most_bytes // 4
        self._kernel, self._samples, self._folder = kernel, samples, work_dir.absolute() / "native"
        self._steps = _LEAST_STEPS + STEPS_PER_MAC * macs
        self._concurrent = self._exact = False
        self._guarded = guard(kernel, samples, self._steps, self._concurrent)
        self._program = build(self._guarded.module(self._exact), self._folder)

    def run(self, calls: Sequence[Call]) -> list[Outcome]:
        kernel, steps = self._kernel, self._steps
        while True:
            result = _run_calls(self._program, kernel, calls, self._guarded.has_state, steps)
            if not isinstance(result, Fault):
                return result
            if result.kind == "feedback" and not self._concurrent:
                self._concurrent = True
                self._guarded = guard(kernel, self._samples, steps, self._concurrent)
            elif result.kind == "stray" and not self._exact:
                self._exact = True
            else:
                raise explain(result, kernel, calls, self._guarded.tables)
            self._program = build(self._guarded.module(self._exact), self._folder)


def _run_calls(
    program: Path, kernel: Kernel, calls: Sequence[Call], has_state: bool, steps: int
) -> list[Outcome] | Fault:
    """Calls that cannot affect each other are shared between processes."""
    in_order = has_state or any(call.carried for call in calls)
    workers = 1 if in_order else min(_MOST_PROCESSES, len(os.sched_getaffinity(0)))
    share = -(-len(calls) // workers)
    timeout_s = 30 + share * steps // _SLOWEST_STEPS_PER_S

    def run_share(start: int) -> list[Outcome] | Fault:
        return execute(program, kernel.arguments, calls[start : start + share], timeout_s)

    with ThreadPoolExecutor(workers) as pool:
        running = {
            start: pool.submit(contextvars.copy_context().run, run_share, start)
            for start in range(0, len(calls), share)
        }
    outcomes = []
    for start, future in running.items():
        result = future.result()
        if isinstance(result, Fault):
            return replace(result, call=start + result.call)
        outcomes += result
    return outcomes
