"""Build a design's timing program, run it, and read back what it counted."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from attnsim._compiler import Design, Memory, Node, Op, Task
from attnsim._core import Call, MemoryModel
from attnsim._estimate.timing import native
from attnsim._estimate.timing.program import Program, Totals
from attnsim._estimate.timing.record import Record, read_record, recording_option
from attnsim._estimate.timing.slice import Slice
from attnsim._estimate.timing.state import State

#: Counted, not timed, so that a result never depends on the machine. About ten seconds.
WORK_LIMIT = 10_000_000_000
#: Optimising a line takes as long as this much work does without it.
_WORK_A_LINE = 30_000
_MOST_OPTIMISED_LINES = 20_000
#: A kernel whose course depends on its static variables is called about this often at most.
_CALLS_TO_SETTLE = 18

#: One FIFO: a stream, and which of its banks.
Bank = tuple[Memory, int]


class Stall(NamedTuple):
    """A process that was waiting when the run ended. The top has no task."""

    task: Task | None
    op: Op
    fifo: Bank | None
    #: The FIFO's other end belongs to no process that is still waiting.
    is_abandoned: bool


class Fill(NamedTuple):
    """A FIFO's depth, the most words that it held, and those left at the end."""

    depth: int
    peak: int
    left: int


@dataclass(frozen=True)
class Trace:
    """What one run of a timing program counted."""

    ending: Literal["done", "deadlock", "endless", "limit"]
    #: From start to done, or to the ending.
    cycles: int
    work: int
    #: For each loop, task and region. One that was running at the end has negative cycles.
    totals: Mapping[Node, Totals]
    #: For each channel operation, the cycles for which it held up its process.
    stalls: Mapping[Op, int]
    fills: Mapping[Bank, Fill]
    stalled: tuple[Stall, ...]
    #: Only `run_slowest` keeps one.
    record: Record | None = None


class Model:
    """A design's timing program, which can be run with other FIFO depths."""

    def __init__(
        self, design: Design, memory: MemoryModel, folder: Path, calls: Sequence[Call] = ()
    ) -> None:
        """One call stands for all, unless control reads an argument or a static variable."""
        self.slice = Slice(design, memory, has_data=bool(calls))
        if any(op.lanes > 1 for op in self.slice.ops):
            design = design.without_lanes
            self.slice = Slice(design, memory, has_data=bool(calls))
        self._design, self._memory, self._folder = design, memory, folder
        self._lasting = self.slice.lasting_memories()
        self._statics = [memory for memory in self._lasting if not memory.is_external]
        counted = calls if self._lasting or self.slice.reads_data else calls[-1:]
        self._calls: Sequence[Call | None] = counted or [None]
        self._executable = _Executable(folder)
        #: The static variables through which a later call may be slower than those that count.
        self.unsettled: list[Memory] = []

    @property
    def lines(self) -> int:
        """Of its program in C."""
        return self._executable.source.count("\n")

    def run_slowest(self, work_limit: int) -> Trace:
        """Run the calls in turn, and return the slowest, or the first that does not finish.

        From then on, `run` repeats that call.
        """
        slowest: tuple[Trace, State, Program] | None = None
        may_fail = True
        for number, (state, program) in enumerate(self._course()):
            trace = self._executable.run({}, recording_option(program), work_limit)
            is_repeat = number >= len(self._calls)
            if trace.ending != "done" and may_fail and not is_repeat:
                return trace
            is_slower = slowest is None or trace.cycles > slowest[0].cycles
            if trace.ending != "done" or (is_slower and is_repeat and state.call is not None):
                self.unsettled = self._statics
                break
            if is_slower:
                slowest = trace, state, program
            # No FIFO's words are handed on, so a later call that needs them proves no fault.
            may_fail &= not any(f.left for (m, _), f in trace.fills.items() if not m.is_external)
        assert slowest is not None
        self._executable.load(*slowest[1:])
        return slowest[0]

    def _course(self) -> Iterator[tuple[State, Program]]:
        """Load each call in turn, and go round again until the static variables recur."""
        left: dict[Memory, bytes] = {}
        seen: list[list[bytes]] = []
        for _ in range(max(2, -(-_CALLS_TO_SETTLE // len(self._calls)))):
            for call in self._calls:
                yield self._prepare(call, left)
                left = self._left_behind()
            values = [left[memory] for memory in self._statics]
            if not values or values in seen:
                return
            seen.append(values)
        self.unsettled = [m for m, a, b in zip(self._statics, *seen[-2:], strict=True) if a != b]

    def _prepare(self, call: Call | None, left: Mapping[Memory, bytes]) -> tuple[State, Program]:
        carried = call.carried if call else ()
        kept = {m: data for m, data in left.items() if not m.is_external or m.argument in carried}
        state = State(self._design, self._memory, call, self.slice.memories, kept, self._lasting)
        program = Program(state, self.slice)
        self._executable.load(state, program)
        return state, program

    def _left_behind(self) -> dict[Memory, bytes]:
        files = (self._folder / f"left{number}.bin" for number in range(len(self._lasting)))
        return {m: file.read_bytes() for m, file in zip(self._lasting, files, strict=True)}

    def run(
        self,
        depths: Mapping[Bank, int] | None = None,
        mode: Literal["skip", "grow", "exact"] = "skip",
        work_limit: int = WORK_LIMIT,
    ) -> Trace:
        """`grow` deepens FIFOs to end each deadlock, and `exact` skips no repeated period."""
        if not self._executable.source:
            self._prepare(self._calls[0], {})
        return self._executable.run(depths or {}, mode, work_limit)


class _Executable:
    def __init__(self, folder: Path) -> None:
        self._folder, self.source = folder, ""

    def load(self, state: State, program: Program) -> None:
        """Get ready to run one call. Calls that differ only in their data share a build."""
        self._state, self._program = state, program
        self._folder.mkdir(parents=True, exist_ok=True)
        for name, contents in state.files.items():
            (self._folder / name).write_bytes(contents)
        if program.source != self.source:
            self.source = program.source
            self._build(optimised=False)

    def run(self, depths: Mapping[Bank, int], mode: str, work_limit: int) -> Trace:
        options = [mode, *(f"{self._state.fifos[bank].number}={n}" for bank, n in depths.items())]
        lines = self.source.count("\n")
        if not self._is_optimised and lines <= _MOST_OPTIMISED_LINES:
            trace = self._execute(min(work_limit, lines * _WORK_A_LINE), options)
            if trace.ending != "limit" or work_limit <= lines * _WORK_A_LINE:
                return trace
            self._build(optimised=True)
        return self._execute(work_limit, options)

    def _build(self, optimised: bool) -> None:
        cores = self._program.operations.cores
        native.build(self._folder, self.source, optimised=optimised, uses_operators=bool(cores))
        self._is_optimised = optimised

    def _execute(self, work_limit: int, options: list[str]) -> Trace:
        found: dict[str, Any] = json.loads(native.run(self._folder, [str(work_limit), *options]))
        program, linear, fifos = self._program, found["linear"], self._state.fifos
        stall_words, banks = program.operations.stall_words, list(fifos)
        if found["ending"] == "done":  # tasks are still running, or waiting
            for word in (*stall_words.values(), *(each.cycles for each in program.totals.values())):
                linear[word] += found["end"] * (linear[word] < 0)
        waiting = {word: op for op, word in stall_words.items()}
        return Trace(
            ending=found["ending"],
            cycles=found["cycles"],
            work=found["work"],
            totals={n: Totals(*(linear[w] for w in words)) for n, words in program.totals.items()},
            stalls={op: linear[word] for op, word in stall_words.items()},
            fills={
                bank: Fill(depth, peak, linear[ends.fill])
                for (bank, ends), (depth, peak) in zip(fifos.items(), found["fifos"], strict=True)
            },
            stalled=tuple(
                Stall(task, waiting[word], banks[fifo] if fifo >= 0 else None, bool(is_abandoned))
                for (task, *_), (word, fifo, is_abandoned) in zip(
                    program.places, found["stalled"], strict=True
                )
                if word
            ),
            record=read_record(found, program, self._state.ports) if "spans" in found else None,
        )
