"""A process's controller: a state for each block, and a valid bit for each of its stages."""

from __future__ import annotations

from collections.abc import Sequence

from attnsim._compiler.design import Design, own_nodes
from attnsim._compiler.ir.ops import Value, bits_for, bounds
from attnsim._compiler.ir.regions import Block, Dataflow, Level, Loop, Node, Task, block_at
from attnsim._compiler.verilog.banks import Banks
from attnsim._compiler.verilog.context import Context
from attnsim._compiler.verilog.datapath import Datapath, Stage, is_move
from attnsim._compiler.verilog.syntax import (
    Assign,
    Case,
    Comment,
    If,
    Signal,
    Statement,
    constant,
    when,
)

_IDLE, _DONE = 0, 1
_Arms = dict[str, list[Statement]]


class Process:
    def __init__(self, design: Design, context: Context, name: str, body: list[Node]) -> None:
        self._design, self._context, self._body = design, context, body
        module = context.module
        name = module.unique(name)
        stops = [node for node in own_nodes(body) if isinstance(node, Block | Dataflow)]
        self._numbers = {node: number for number, node in enumerate(stops, _DONE + 1)}
        self._state = module.register(f"{name}_state", bits_for(0, len(stops) + _DONE))
        schedules = [design.schedules[node] for node in stops if isinstance(node, Block)]
        self._valid = {
            s.block: module.register(f"{name}_valid", s.length) for s in schedules if s.length > 1
        }
        self._stall: tuple[Signal, Signal] | None = None
        if any(is_move(op) for schedule in schedules for op in schedule.ops):
            self._stall = (
                module.driven(module.net(f"{name}_run"), 1),
                module.driven(module.net(f"{name}_blocked")),
            )
        self._run = self._stall and str(self._stall[0])
        self._banks = Banks(module, name, schedules, self._run or "1'b1")
        for loop in (node for node in own_nodes(body) if isinstance(node, Loop)):
            for counter, *_ in loop.levels:
                context.counters[counter] = module.register(
                    f"{loop.name}_count", bits_for(0, counter.hi)
                )
        self._tasks = {
            region: [
                Process(design, context, t.name, t.body) for t in region.body if isinstance(t, Task)
            ]
            for region in stops
            if isinstance(region, Dataflow)
        }
        self._stalls: _Arms = {}
        self._drives: _Arms = {}
        self._updates: _Arms = {}

    def _code(self, number: int) -> str:
        return constant(number, self._state.bits)

    def _is(self, number: int) -> str:
        return f"{self._state} == {self._code(number)}"

    def build_top(self) -> None:
        module, fabric = self._context.module, self._context.fabric
        control = fabric.control
        module.wires.append(Assign(control.idle, self._is(_IDLE)))
        module.wires.append(Assign(control.done, " && ".join([self._is(_DONE), *fabric.drained])))
        self._updates[self._code(_IDLE)] = [If(str(control.start), self._start())]
        self._updates[self._code(_DONE)] = [
            If(str(control.done), [Assign(self._state, self._code(_IDLE))])
        ]
        self._build(_DONE)
        if any(channel.is_internal for channel in fabric.channels.values()):
            module.wires.append(Assign(module.port("output", "ap_deadlock"), self._is_stuck()))

    def _build(self, final: int) -> None:
        module = self._context.module
        self._sequence(self._body, None, [Assign(self._state, self._code(final))])
        if self._stalls:
            module.combinational.append(Case(self._state, self._stalls))
        if self._drives:
            module.combinational += when(self._run, [Case(self._state, self._drives)])
        # Listing readers before writers lets Verilator update most registers in place.
        running = [*self._banks.rest(), Case(self._state, dict(reversed(self._updates.items())))]
        resetting = [Assign(self._state, self._code(_IDLE)), *self._banks.rest()]
        module.clocked.append(If("!ap_rst_n", resetting, when(self._run, running)))
        for tasks in self._tasks.values():
            for task in tasks:
                task._build(_IDLE)

    def _is_stuck(self) -> str:
        """Waiting on a FIFO, or on processes of which all are done or stuck and one is stuck."""
        reasons = [str(self._stall[1])] if self._stall else []
        for tasks in self._tasks.values():
            stuck = [self._context.module.net("stuck") for _ in tasks]
            self._context.module.wires += [
                Assign(s, t._is_stuck()) for s, t in zip(stuck, tasks, strict=True)
            ]
            still = " && ".join(
                f"({s} || {t._is(_IDLE)})" for s, t in zip(stuck, tasks, strict=True)
            )
            reasons.append(f"({still} && ({' || '.join(map(str, stuck))}))")
        return " || ".join(reasons) or "1'b0"

    def _start(self) -> list[Statement]:
        return self._go_to(block_at(self._body, 0))

    def _go_to(self, block: Block) -> list[Statement]:
        valid = self._valid.get(block)
        first = [Assign(valid, constant(1, valid.bits))] if valid else []
        return [Assign(self._state, self._code(self._numbers[block])), *first]

    def _sequence(self, body: Sequence[Node], loop: Loop | None, after: list[Statement]) -> None:
        for position in range(0, len(body), 2):
            block = block_at(body, position)
            if position + 1 == len(body):
                self._block(block, loop, None, after)
                return
            inner, onward = body[position + 1], self._go_to(block_at(body, position + 2))
            assert isinstance(inner, Loop | Dataflow)
            self._block(block, None, inner, onward)
            if isinstance(inner, Loop):
                self._sequence(inner.body, inner, onward)
            else:
                finished = " && ".join(task._is(_IDLE) for task in self._tasks[inner]) or "1'b1"
                self._updates[self._code(self._numbers[inner])] = [
                    Comment(_title(inner)),
                    If(finished, onward),
                ]

    def _block(
        self,
        block: Block,
        ends: Loop | None,
        enters: Loop | Dataflow | None,
        after: list[Statement],
    ) -> None:
        schedule, valid = self._design.schedules[block], self._valid.get(block)
        datapath = Datapath(self._context, schedule, self._banks)
        stalls: list[Statement] = []
        drives: list[Statement] = []
        updates: list[Statement] = [Comment(_title(ends))] if ends else []
        overlaps = schedule.ii is not None and schedule.ii < schedule.length
        if valid:
            updates.append(Assign(valid, f"{valid} << 1"))
        if overlaps and valid:
            updates.append(If(f"{valid} == {valid.bits}'(1) << {valid.bits - 1}", after))
        for stage in reversed(range(schedule.length)):
            active = valid and str(valid.part(stage, 1))
            if self._stall:
                stalls += when(active, datapath.stalls(stage, *self._stall))
            drives += when(active, datapath.drives(stage))
            values = Stage(datapath, stage, clocked=True)
            if stage == schedule.start[schedule.exit]:
                if enters is not None:
                    choice = self._enter(enters, values, after)
                elif ends is None:
                    choice = after
                elif overlaps and valid:
                    choice = self._repeat(ends, values, [Assign(valid.part(0, 1), "1'b1")], [])
                else:
                    choice = self._repeat(ends, values, self._go_to(block_at(ends.body, 0)), after)
                values.in_order += choice
            datapath.updates(values)
            updates += when(active, values.statements())
        label = self._code(self._numbers[block])
        for arms, statements in (
            (self._stalls, stalls),
            (self._drives, drives),
            (self._updates, updates),
        ):
            if statements:
                arms[label] = statements

    def _enter(
        self, node: Loop | Dataflow, values: Stage, skip: list[Statement]
    ) -> list[Statement]:
        tests = [values.flag(node.guard)]
        if isinstance(node, Dataflow):
            start = [statement for task in self._tasks[node] for statement in task._start()]
            start.append(Assign(self._state, self._code(self._numbers[node])))
        else:
            tests += [_is_positive(level.trips, values) for level in node.levels]
            start = [Assign(self._context.counters[level.counter], "'0") for level in node.levels]
            start += self._go_to(block_at(node.body, 0))
        condition = " && ".join(filter(None, tests))
        return [If(condition, start, skip)] if condition else start

    def _repeat(
        self, loop: Loop, values: Stage, again: list[Statement], leave: list[Statement]
    ) -> list[Statement]:
        """An odometer: the innermost unfinished level steps, and those inside it restart."""
        choice = leave
        for position, level in enumerate(loop.levels):
            counter = self._context.counters[level.counter]
            step: list[Statement] = [Assign(counter, f"{counter} + 1'b1")]
            step += [
                Assign(self._context.counters[inner.counter], "'0")
                for inner in loop.levels[position + 1 :]
            ]
            has_more = _has_more(level, counter, values)
            choice = [If(has_more, [*step, *again], choice)] if has_more else [*step, *again]
        goes_on = values.flag(loop.again)
        return [If(goes_on, choice, leave)] if goes_on else choice


def _is_positive(trips: Value | None, values: Stage) -> str | None:
    if trips is None or bounds(trips)[0] > 0:
        return None
    text = values.text(trips, values.widths[trips])
    return f"$signed({text}) > 0" if bounds(trips)[0] < 0 else f"{text} != '0"


def _has_more(level: Level, counter: Signal, values: Stage) -> str | None:
    if level.trips is None:
        return None
    if isinstance(level.trips, int):
        return f"{counter} != {constant(level.trips - 1, counter.bits)}"
    return f"{counter} + 1'b1 != {values.text(level.trips, counter.bits)}"


def _title(node: Loop | Dataflow) -> str:
    place = f", {node.where.file}:{node.where.line}" if node.where else ""
    return f"{'loop' if isinstance(node, Loop) else 'dataflow'} {node.name}{place}"
