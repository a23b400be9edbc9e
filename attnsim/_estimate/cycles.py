"""Count the slowest call's cycles, or say why they cannot be counted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from attnsim._compiler import Arm, Block, Design, Loop, Memory, Node, Op, effects, loops, place_of
from attnsim._core import Call, Diagnostic, MemoryModel, Severity
from attnsim._estimate.deadlock import explain_deadlock
from attnsim._estimate.timing import Model, Trace
from attnsim._estimate.timing.model import WORK_LIMIT

_NEEDS_DATA = "`attnsim run` counts the cycles that a workload really takes."


@dataclass(frozen=True)
class Count:
    """What counting cycles found, and the model that can be run again."""

    model: Model
    #: A run that finished, or that really deadlocks.
    trace: Trace | None
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def finished(self) -> Trace | None:
        return self.trace if self.trace and self.trace.ending == "done" else None


def count_cycles(
    design: Design,
    memory: MemoryModel,
    folder: Path,
    calls: Sequence[Call] = (),
    work_limit: int | None = None,
) -> Count:
    """Build the design's timing program in `folder`, and run it."""
    model = Model(design, memory, folder, calls)
    if not calls and (port := _endless_input(design)):
        message = (
            f"the latency is unknown: the design runs for as long as `{port.memory.name}` has words"
        )
        hint = "A workload or a test bench says how many there are."
        return Count(model, None, (_about(port, "note", "latency", message, hint),))
    if loop := next(model.slice.unbounded_loops(), None):
        message = f"the latency is unknown: only the data bounds loop `{loop.name}`"
        return Count(model, None, (_about(loop, "note", "latency", message, _NEEDS_DATA),))
    trace, guessed = model.run_slowest(work_limit or WORK_LIMIT), model.slice.guessed

    if trace.ending == "limit" and calls and model.slice.reads_data:
        count = count_cycles(design, memory, folder / "worst", (), work_limit)
        hint = "Following this much data is past the estimate's limit; cosim counts the cycles."
        notes = (replace(d, hint=hint) if d.code == "latency" else d for d in count.diagnostics)
        return replace(count, diagnostics=tuple(notes))
    if trace.ending == "limit":
        message = (
            f"the latency is unknown: counting stopped at its limit, after {trace.cycles:,} cycles"
        )
        hint = "Check that every loop ends, or estimate at a smaller size."
        where = _running_loop(design, trace)
        return Count(model, None, (_about(where, "warning", "limit", message, hint),))
    if trace.ending == "done":
        unsettled = tuple(map(_never_settles, model.unsettled[:1]))
        if not guessed:
            return Count(model, trace, unsettled)
        costliest = max(guessed, key=lambda each: _cycles_in(each, trace))
        message = f"the latency is a worst case: the data decides {_decision(costliest)}"
        note = _about(costliest, "note", "latency", message, _NEEDS_DATA)
        return Count(model, trace, (note, *unsettled))

    # A worst case need not be a run that can happen, so its faults prove nothing.
    if doubtful := [each for each in guessed if _may_mislead(each, trace)]:
        message = f"the latency is unknown: the data decides {_decision(doubtful[0])}"
        return Count(model, None, (_about(doubtful[0], "note", "latency", message, _NEEDS_DATA),))
    if trace.ending == "deadlock":
        return Count(model, trace, (explain_deadlock(design, model, trace),))
    loop = _running_loop(design, trace)
    if not calls and loop and any(map(_reads_a_port, effects(design.body))):
        message = f"the latency is unknown: loop `{loop.name}` runs for as long as input comes"
        hint = "To be simulated, a call must end: give the loop a count of words."
        return Count(model, None, (_about(loop, "note", "latency", message, hint),))
    message = f"{f'loop `{loop.name}`' if loop else 'the design'} never ends"
    hint = "A call must finish. Check the loop's exit test, and any stream that it polls."
    return Count(model, None, (_about(loop, "error", "timeout", message, hint),))


def _about(
    subject: Node | Op | None, severity: Severity, code: str, message: str, hint: str
) -> Diagnostic:
    where = None if subject is None or isinstance(subject, Block) else subject.where
    return Diagnostic(severity, code, message, *place_of(where), hint)


def _never_settles(static: Memory) -> Diagnostic:
    message = f"the cycles depend on `{static.name}`, which changes from call to call"
    hint = "A later call may be slower than any that was counted. Reset it in each call."
    return Diagnostic("warning", "unsettled", message, *place_of(static.where), hint)


def _decision(subject: Node | Op) -> str:
    if isinstance(subject, Op):
        return f"how often `{subject.memory.name}` is used"
    assert not isinstance(subject, Block)
    if isinstance(subject, Arm):
        return "whether this branch runs"
    return f"how often {'loop ' * isinstance(subject, Loop)}`{subject.name}` runs"


def _cycles_in(subject: Node | Op, trace: Trace) -> int:
    return 0 if isinstance(subject, Op) else trace.totals[subject].cycles


def _may_mislead(guess: Node | Op, trace: Trace) -> bool:
    if trace.ending != "deadlock" or any(stall.fifo is None for stall in trace.stalled):
        return True
    ops = [guess] if isinstance(guess, Op) else effects([guess])
    return any(op.memory.kind == "stream" for op in ops)


def _endless_input(design: Design) -> Op | None:
    """A read of a port by a task, or by a top that never ends."""
    reads = filter(_reads_a_port, effects(design.body))
    return next((op for op in reads if op.memory in design.interface.free_ports), None)


def _reads_a_port(op: Op) -> bool:
    return op.kind == "pop" and op.memory.is_external


def _running_loop(design: Design, trace: Trace) -> Loop | None:
    """Of the loops that had not ended, the likeliest to be the reason."""
    running = [loop for loop in loops(design.body) if trace.totals[loop].cycles < 0]
    unbounded = [loop for loop in running if loop.levels[0].trips is None]
    return min(unbounded or running, key=lambda loop: trace.totals[loop].entries, default=None)
