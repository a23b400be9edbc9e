"""Build a design's timing program, run it, and read back what it counted."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from attnsim._compiler import Design, Memory, Node, Op, Task
from attnsim._core import Call, MemoryModel
from attnsim._estimate.timing import native
from attnsim._estimate.timing.program import Program, Totals
from attnsim._estimate.timing.slice import Slice
from attnsim._estimate.timing.state import State

#: Counted, not timed, so that a result never depends on the machine. About ten seconds.
WORK_LIMIT = 10_000_000_000
#: Optimising a line takes as long as this much work does without it.
_WORK_A_LINE = 150_000
_MOST_OPTIMISED_LINES = 20_000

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


class Model:
    """A design's timing program, which can be run with other FIFO depths."""

    def __init__(
        self,
        design: Design,
        memory: MemoryModel,
        folder: Path,
        call: Call | None,
        earlier: Sequence[Call] = (),
    ) -> None:
        """The `earlier` calls are run first, if they leave anything that control reads."""
        self.slice = Slice(design, has_data=call is not None)
        if any(op.lanes > 1 for op in self.slice.ops):
            design.spread_lanes()
            self.slice = Slice(design, has_data=call is not None)
        self._design, self._memory, self._folder = design, memory, folder
        self._calls = [*earlier, call]
        self._lasting = self.slice.lasting_memories() if earlier and call else []

    @cached_property
    def _executable(self) -> _Executable:
        left: dict[Memory, bytes] = {}
        calls = self._calls if self._lasting else self._calls[-1:]
        for number, call in enumerate(calls, 1):
            carried = call.carried if call else ()
            kept = {
                m: data for m, data in left.items() if not m.is_external or m.argument in carried
            }
            is_last = number == len(calls)
            lasting = () if is_last else self._lasting
            state = State(self._design, self._memory, call, self.slice.memories, kept, lasting)
            executable = _Executable(state, Program(state, self.slice), self._folder)
            if is_last or executable.run({}, "skip", WORK_LIMIT).ending != "done":
                break
            left = {m: (self._folder / f"left{n}.bin").read_bytes() for n, m in enumerate(lasting)}
        return executable

    def run(
        self,
        depths: Mapping[Bank, int] | None = None,
        mode: Literal["skip", "grow", "exact"] = "skip",
        work_limit: int = WORK_LIMIT,
    ) -> Trace:
        """`grow` deepens FIFOs to end each deadlock, and `exact` skips no repeated period."""
        return self._executable.run(depths or {}, mode, work_limit)


class _Executable:
    def __init__(self, state: State, program: Program, folder: Path) -> None:
        self._state, self._program, self._folder = state, program, folder
        self._build(optimised=False)

    def run(self, depths: Mapping[Bank, int], mode: str, work_limit: int) -> Trace:
        options = [mode, *(f"{self._state.fifos[bank].number}={n}" for bank, n in depths.items())]
        lines = self._program.source.count("\n")
        if not self._is_optimised and lines <= _MOST_OPTIMISED_LINES:
            trace = self._execute(min(work_limit, lines * _WORK_A_LINE), options)
            if trace.ending != "limit" or work_limit <= lines * _WORK_A_LINE:
                return trace
            self._build(optimised=True)
        return self._execute(work_limit, options)

    def _build(self, optimised: bool) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        for name, contents in self._state.files.items():
            (self._folder / name).write_bytes(contents)
        source, cores = self._program.source, self._program.operations.cores
        native.build(self._folder, source, optimised=optimised, uses_operators=bool(cores))
        self._is_optimised = optimised

    def _execute(self, work_limit: int, options: list[str]) -> Trace:
        found: dict[str, Any] = json.loads(native.run(self._folder, [str(work_limit), *options]))
        program, linear, fifos = self._program, found["linear"], self._state.fifos
        stall_words, banks = program.operations.stall_words, list(fifos)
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
                for task, (word, fifo, is_abandoned) in zip(
                    program.tasks, found["stalled"], strict=True
                )
                if word
            ),
        )
