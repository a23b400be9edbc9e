"""A design's control as C for the engine: a function for each process."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from attnsim._compiler.ir.ops import Op, walk
from attnsim._compiler.ir.regions import Block, Dataflow, Loop, Node, Task
from attnsim._compiler.schedule.result import Schedule
from attnsim._estimate.timing.expressions import (
    Code,
    Scope,
    is_recomputed,
    literal,
    type_of,
    width_of,
)
from attnsim._estimate.timing.operations import Operations
from attnsim._estimate.timing.slice import TESTS, Slice, is_channel
from attnsim._estimate.timing.state import State

#: A unit of work is roughly a nanosecond. These are for a pass through a block, and an operation.
_BLOCK_WORK, _CHANNEL_WORK, _CORE_WORK = 2, 8, 3
_Atoms = Callable[[Op], Code]


class Totals(NamedTuple):
    """The linear words in which a loop or a task is counted."""

    cycles: int
    entries: int
    trips: int


class Program:
    def __init__(self, state: State, slice_: Slice) -> None:
        self.state, self._slice = state, slice_
        self.operations = Operations(state, slice_)
        self.totals: dict[Node, Totals] = {}
        #: The top, for which there is no task, and then the tasks.
        self.tasks: list[Task | None] = [None]
        self._counters: dict[Op, int] = {}
        self._site_count = 0
        self._lines: list[str] = []
        self._process = 0
        while self._process < len(self.tasks):
            self._write_process(self.tasks[self._process])
            self._process += 1
        self.source = "\n".join(
            [
                '#include "engine.h"',
                *(
                    f"uint64_t attnsim_{c}(uint64_t, uint64_t);"
                    for c in sorted(self.operations.cores)
                ),
                f"static Site sites[{self._site_count}];",
                *state.declarations(len(self.tasks)),
                *self._lines,
                "",
            ]
        )

    def _emit(self, *lines: str) -> None:
        self._lines += lines

    @contextmanager
    def _braces(self, head: str = "", atom: _Atoms | None = None) -> Iterator[Scope]:
        self._emit(f"{head} {{")
        yield Scope(self.state, self._lines, atom or self._atom)
        self._emit("}")

    def _atom(self, op: Op) -> Code:
        if op.kind == "counter":
            return _linear(self._counters[op])
        if op.kind == "input":
            assert self.state.call is not None
            given = int.from_bytes(self.state.call.buffers[op.detail], "little")
            return Code(literal(given & op.hi))
        return Code(self.operations.kept(op))

    def _write_process(self, task: Task | None) -> None:
        with self._braces(f"static void process{self._process}(Process *self)"):
            self._emit("Word t = now;")
            with self._braces("switch (self->resume)"):
                self._emit("case 0:")
                if task is None:
                    self._body(self.state.design.body)
                else:
                    with self._counted(task):
                        self._body(task.body)
                    self._emit("CYCLE()")
            self._emit("finish(self, t);")

    @contextmanager
    def _counted(self, node: Node) -> Iterator[Totals]:
        totals = self.totals[node] = Totals(*(self.state.word() for _ in Totals._fields))
        self._emit(f"linear[{totals.cycles}] -= t, linear[{totals.entries}]++;")
        yield totals
        self._emit(f"linear[{totals.cycles}] += t;")

    def _body(self, body: Sequence[Node]) -> None:
        for node in body:
            if isinstance(node, Block):
                self._block(self.state.design.schedules[node])
            elif isinstance(node, Loop):
                self._loop(node)
            elif isinstance(node, Dataflow):
                self._dataflow(node)

    def _dataflow(self, region: Dataflow) -> None:
        with (
            self._braces() as scope,
            self._braces(f"if ({scope.text(self._slice.worst(region.guard))})"),
        ):
            tasks = [task for task in region.body if isinstance(task, Task)]
            with self._counted(region):
                for task in tasks:
                    self._emit(f"start_task(self, &processes[{len(self.tasks)}], t);")
                    self.tasks.append(task)
                self._emit("AWAIT_TASKS()" if tasks else "t++;")

    def _stages(self, schedule: Schedule) -> dict[int, list[Op]]:
        """What a block must run, by stage. With no channel, stages are of no account."""
        ops = [
            op
            for op in schedule.ops
            if (op in self._slice.ops and not is_recomputed(op))
            or (is_channel(op) and op.kind not in TESTS)
        ]
        is_timed = any(map(is_channel, ops))
        stages: dict[int, list[Op]] = defaultdict(list)
        for op in ops:
            stages[schedule.start[op] if is_timed else 0].append(op)
        return dict(sorted(stages.items()))

    def _charge(self, stages: Mapping[int, list[Op]]) -> None:
        ops = [op for stage in stages.values() for op in stage]
        arguments = [argument for op in ops for argument in self._slice.arguments(op)]
        work = sum(_CHANNEL_WORK if is_channel(op) else _CORE_WORK for op in ops)
        work += sum(1 for _ in walk(arguments, enter=is_recomputed)) // 2
        self._emit(f"work += {_BLOCK_WORK + work};")

    def _block(self, schedule: Schedule) -> None:
        stages, elapsed = self._stages(schedule), 0
        self._charge(stages)
        for stage, ops in stages.items():
            self._emit(f"t += {stage - elapsed};")
            self._cycle([_Stage(ops, "1", self._atom, {})], _is_untimed(stages))
            elapsed = stage
        self._emit(f"t += {schedule.length - elapsed};")

    def _cycle(self, stages: Sequence[_Stage], in_order: bool) -> None:
        """Stages that run in one cycle; or with `in_order`, a whole block as a program would."""
        operations, process = self.operations, self._process
        timed = [stage for stage in stages if any(map(is_channel, stage.ops))]
        if timed:
            self._emit(f"if ({' || '.join(stage.active for stage in timed)}) {{ CYCLE(); }}")
        polls = any(op.kind in TESTS for stage in stages for op in stage.ops)
        for stage in stages:
            with self._braces(f"if ({stage.active})", stage.atom) as scope:
                for op in stage.ops:
                    operations.look(op, scope, process, polls)
                    if op in stage.rings:
                        self._emit(f"{stage.rings[op]} = {operations.kept(op)};")
                    if in_order:
                        operations.act(op, scope, process)
        for stage in () if in_order else stages:
            with self._braces(f"if ({stage.active})", stage.atom) as scope:
                for op in stage.ops:
                    operations.act(op, scope, process)

    def _loop(self, loop: Loop) -> None:
        state, worst = self.state, self._slice.worst
        with self._braces() as scope:
            conditions, limits = [scope.text(worst(loop.guard))], []
            for counter, trips, _ in loop.levels:
                limit = "ENDLESS" if trips is None else scope.count(worst(trips))
                if trips is not None and not isinstance(worst(trips), int):
                    kept = state.plain("Word", f"trips{counter.serial}")
                    self._emit(f"{kept} = {limit};")
                    limit = kept
                conditions.append(f"{limit} > 0")
                limits.append(limit)
            with self._braces(f"if ({' && '.join(conditions)})"), self._counted(loop) as totals:
                if schedule := state.design.pipeline(loop):
                    self._pipeline(loop, schedule, limits, totals)
                else:
                    self._sequential(loop, limits, totals)

    def _site(self) -> str:
        self._site_count += 1
        return f"&sites[{self._site_count - 1}]"

    def _zero(self, word: int) -> str:
        return f"pin({self.state.guard(((word, 1),))}), linear[{word}] = 0;"

    def _is_below(self, word: int, limit: str) -> str:
        return f"is_negative({self.state.guard(((word, 1),))}, linear[{word}] - ({limit}))"

    def _sequential(self, loop: Loop, limits: Sequence[str], totals: Totals) -> None:
        [level], [limit], site = loop.levels, limits, self._site()
        word = self._counters[level.counter] = self.state.word()
        self._emit(self._zero(word), f"restart({site});")
        with self._braces(f"for (;; linear[{word}]++)"):
            self._emit(f"VISIT({site})", f"linear[{totals.trips}]++;")
            self._body(loop.body)
            with self._braces() as scope:
                again = scope.text(self._slice.worst(loop.again))
                self._emit(f"if (!{again} || !{self._is_below(word, f'{limit} - 1')}) break;")

    def _pipeline(
        self, loop: Loop, schedule: Schedule, limits: Sequence[str], totals: Totals
    ) -> None:
        """A beat is `ii` cycles. In beat k, a stage with a lag of q beats has iteration k - q."""
        assert schedule.ii is not None
        ii, stages, again = schedule.ii, self._stages(schedule), self._slice.worst(loop.again)
        trips = self.state.plain("Word", f"total{loop.levels[0].counter.serial}")
        self._emit(f"{trips} = 1;", *(f"{trips} = times({trips}, {limit});" for limit in limits))
        self._charge(stages)
        if not stages and again == 1:
            self._emit(f"t = least(t + times({trips} - 1, {ii}) + {schedule.length}, ENDLESS);")
            self._emit(f"linear[{totals.trips}] += {trips};")
            return
        beat, site = self.state.word(), self._site()
        self._emit(self._zero(beat), f"restart({site});")
        prologue, last_lag = len(self._lines), max(stages, default=0) // ii
        iterations = _Iterations(self, loop, beat, trips)
        iterations.plan_rings(stages, ii)
        with self._braces(
            f"for (; {self._is_below(beat, f'{trips} + {last_lag}')}; linear[{beat}]++)"
        ):
            head = len(self._lines)
            self._emit(f"VISIT({site})")
            self._charge(stages)
            elapsed = 0
            for slot in sorted({stage % ii for stage in stages}):
                self._emit(f"t += {slot - elapsed};")
                alike = [s for s in reversed(stages) if s % ii == slot]
                self._cycle(
                    [iterations.stage(stages[s], s // ii) for s in alike], _is_untimed(stages)
                )
                elapsed = slot
            self._emit(f"t += {ii - elapsed};")
            if again != 1:
                first = iterations.stage([], 0)
                with self._braces(f"if ({first.active})", first.atom) as scope:
                    self._emit(
                        f"if (!{scope.text(again)}) pin({self.state.guard(((beat, 1),))}), {trips} = linear[{beat}] + 1;"
                    )
            self._step_odometers(iterations, limits, site, prologue, head)
        self._emit(f"t += {schedule.length - (last_lag + 1) * ii};")
        self._emit(f"linear[{totals.trips}] += {trips};")

    def _step_odometers(
        self, iterations: _Iterations, limits: Sequence[str], site: str, prologue: int, head: int
    ) -> None:
        """Step a flattened nest's counters, for each lag that turned out to read them."""
        if not iterations.odometers:
            return
        for lag, words in iterations.odometers.items():
            step = f"linear[{words[0]}]++;"
            for word, limit in zip(words[1:], limits[1:], strict=True):
                carry = f"{self._zero(word)} {step}"
                step = f"if ({self._is_below(word, f'{limit} - 1')}) linear[{word}]++; else {{ {carry} }}"
            self._emit(f"if ({iterations.is_active(lag)}) {{ {step} }}")
        words = iterations.odometers[min(iterations.odometers)]
        sites = [*(self._site() for _ in words[1:]), site]
        visits = []
        for depth in range(len(words) - 1):
            is_first = " && ".join(f"!linear[{word}]" for word in words[depth + 1 :])
            visits.append(
                f"if ({is_first}) {{ VISIT({sites[depth]}) restart({sites[depth + 1]}); }}"
            )
        self._lines[head:head] = visits
        self._lines[prologue:prologue] = [
            *(self._zero(word) for words in iterations.odometers.values() for word in words),
            f"restart({sites[0]});",
        ]


class _Stage(NamedTuple):
    ops: Sequence[Op]
    active: str
    atom: _Atoms
    #: Where to leave the results that later beats read.
    rings: Mapping[Op, str]


class _Iterations:
    """How the stages of a pipeline find their own iteration's counters and results."""

    def __init__(self, program: Program, loop: Loop, beat: int, trips: str) -> None:
        self._program, self._beat, self._trips = program, beat, trips
        self._levels = [level.counter for level in loop.levels]
        self._lags: dict[Op, int] = {}
        self._ring_sizes: dict[Op, int] = {}
        #: For a flattened nest, by lag: a linear word for each level.
        self.odometers: dict[int, list[int]] = {}

    def plan_rings(self, stages: Mapping[int, list[Op]], ii: int) -> None:
        self._lags = {op: stage // ii for stage, ops in stages.items() for op in ops}
        for op, lag in self._lags.items():
            for source in walk(self._program._slice.arguments(op), enter=is_recomputed):
                if (beats := lag - self._lags.get(source, lag)) > 0:
                    size = max(self._ring_sizes.get(source, 0), 1 << beats.bit_length())
                    self._ring_sizes[source] = size

    def is_active(self, lag: int) -> str:
        is_below = self._program._is_below
        has_begun = f"!{is_below(self._beat, str(lag))} && " if lag else ""
        return f"({has_begun}{is_below(self._beat, f'{self._trips} + {lag}')})"

    def stage(self, ops: Sequence[Op], lag: int) -> _Stage:
        rings = {op: self._ring(op, lag) for op in ops if op in self._ring_sizes}
        return _Stage(ops, self.is_active(lag), lambda op: self._atom(op, lag), rings)

    def _ring(self, op: Op, lag: int) -> str:
        state, size = self._program.state, self._ring_sizes[op]
        ring = state.plain(type_of(width_of(op)), f"ring{op.serial}_{self._beat}", size)
        guard = state.guard(((self._beat, 1),), size)
        return f"{ring}[pin({guard}), (linear[{self._beat}] - {lag}) & {size - 1}]"

    def _atom(self, op: Op, lag: int) -> Code:
        if self._levels == [op]:
            return Code(f"(linear[{self._beat}] - {lag})", ((self._beat, 1),))
        if op in self._levels:
            if lag not in self.odometers:
                self.odometers[lag] = [self._program.state.word() for _ in self._levels]
            return _linear(self.odometers[lag][self._levels.index(op)])
        if self._lags.get(op, lag) < lag:
            return Code(self._ring(op, lag))
        return self._program._atom(op)


def _is_untimed(stages: Mapping[int, list[Op]]) -> bool:
    return not any(is_channel(op) for ops in stages.values() for op in ops)


def _linear(word: int) -> Code:
    return Code(f"linear[{word}]", ((word, 1),))
