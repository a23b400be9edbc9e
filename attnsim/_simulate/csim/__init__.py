"""C simulation: the kernel's LLVM IR, with a check on every access, run as a native program.

It shares only the front end with the compiler, so the two can be held against each other.
"""

import contextvars
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from attnsim._compiler import Kernel
from attnsim._core import Call, Outcome
from attnsim._simulate.csim.budget import seconds_for, steps_for
from attnsim._simulate.csim.faults import Fault, explain
from attnsim._simulate.csim.guards import guard
from attnsim._simulate.csim.processes import has_tasks
from attnsim._simulate.csim.program import build, execute
from attnsim._toolchain import cores, job_threads

_SLOWEST_FEED_BYTES_PER_S = 5_000_000
_MOST_PROCESSES = 2
#: A call with fewer multiply-adds is over sooner than the compiler could make vectors of it.
LONG_CALL_MACS = 2_000_000


def run(
    kernel: Kernel,
    samples: Sequence[Call],
    await_calls: Callable[[], Sequence[Call]],
    work_dir: Path,
    macs: int,
    on_printed: Callable[[str], None] = lambda _: None,
) -> list[Outcome]:
    """What each call leaves in its writable arguments. `macs`, of one call, sets the budget.

    It builds while the calls are still being made. `samples` have their sizes and writable ranges.
    The first build is the fastest: it runs dataflow processes one after another, and does not say
    where an access strays. A kernel that needs either is built again. `on_printed` gets
    all that the kernel has printed, after each build's run.
    """
    steps = steps_for(macs)
    work_dir = work_dir.absolute()
    work_dir.mkdir(parents=True, exist_ok=True)
    concurrent, exact = has_tasks(kernel.linked_text), False
    guarded = guard(kernel, samples, steps, concurrent)
    while True:
        with job_threads(1) as pool:
            program = pool.submit(
                build, guarded.module(exact), work_dir / "native", vectorised=macs >= LONG_CALL_MACS
            )
            calls = await_calls()
            result = _run_calls(
                program, kernel, calls, guarded.has_state, steps, work_dir, on_printed
            )
        if not isinstance(result, Fault):
            return result
        if result.kind == "feedback" and not concurrent:
            concurrent = True
            guarded = guard(kernel, samples, steps, concurrent)
        elif result.kind == "stray" and not exact:
            exact = True
        else:
            raise explain(result, kernel, calls, guarded.tables)


def _run_calls(
    program: Future[Path],
    kernel: Kernel,
    calls: Sequence[Call],
    has_state: bool,
    steps: int,
    work_dir: Path,
    on_printed: Callable[[str], None],
) -> list[Outcome] | Fault:
    """Calls that cannot affect each other are shared between processes, unless they are huge."""
    in_order = has_state or any(call.carried or call.on_demand for call in calls)
    workers = 1 if in_order else min(_MOST_PROCESSES, cores())
    share = -(-len(calls) // workers)
    timeout_s = seconds_for(share * steps)
    timeout_s += sum(sum(call.on_demand.values()) for call in calls) // _SLOWEST_FEED_BYTES_PER_S

    printed: dict[int, str] = {}

    def run_share(start: int) -> list[Outcome] | Fault:
        own = calls[start : start + share]
        keep = partial(printed.__setitem__, start)
        return execute(program.result, kernel.parameters, own, work_dir, timeout_s, start, keep)

    with job_threads(workers) as pool:
        running = {start: pool.submit(run_share, start) for start in range(0, len(calls), share)}
    on_printed("".join(text for _, text in sorted(printed.items())))
    outcomes = []
    for start, future in running.items():
        result = future.result()
        if isinstance(result, Fault):
            return replace(result, call=start + result.call)
        outcomes += result
    return outcomes
