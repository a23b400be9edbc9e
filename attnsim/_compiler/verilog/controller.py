"""A module's controller: a state for each block, and a valid bit for each of its stages.

Where another module runs a call, a process or a loop, the controller has a state in which it waits.
The start and the done of that module are combinational, so neither takes a cycle.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from attnsim._compiler.ir.ops import Value, bits_for, bounds
from attnsim._compiler.ir.regions import (
    Arm,
    Block,
    Dataflow,
    Invoke,
    Level,
    Loop,
    Node,
    Task,
    block_at,
    free_tasks,
)
from attnsim._compiler.ir.regions import If as Branch
from attnsim._compiler.netlist import Fifos
from attnsim._compiler.verilog.context import Context
from attnsim._compiler.verilog.datapath import Datapath, Stage, is_move, usage_of
from attnsim._compiler.verilog.scope import Driver, Scope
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

_ByState = dict[str, list[Statement]]


class _Stages(NamedTuple):
    """A valid bit for each stage of the block that runs, in this cycle and in the next."""

    now: Signal
    next: Signal


class Controller:
    """Making one declares its registers, and those of the modules under it. `build` writes all."""

    def __init__(self, context: Context, scope: Scope) -> None:
        self._context, self._scope, self._body = context, scope, scope.module.body
        text, schedules = scope.text, context.design.schedules
        module, outlined = (
            scope.module,
            {call for child in scope.module.children for call in child.calls},
        )
        self._loop = module.calls[0] if module.calls and isinstance(module.calls[0], Loop) else None
        stops = dict(_stops(self._body, module.site.name.partition("<")[0], outlined))
        names = ["idle", *stops.values(), *["done"] * (scope.parent is None)]
        bits = bits_for(0, len(names) - 1)
        self._idle, *labels = [text.state(name, code, bits) for code, name in enumerate(names)]
        self._labels = dict(zip(stops, labels, strict=False))
        self._final = self._idle if scope.parent else labels[-1]
        self._state, self._next = text.register("state", bits), text.temporary("state", bits)
        scope.state = self._state
        self._schedules = [schedules[node] for node in stops if isinstance(node, Block)]
        # Blocks run one at a time, so they share their valid bits.
        longest = max(schedule.length for schedule in self._schedules)
        self._stages = _Stages(text.register("valid", longest), text.temporary("valid", longest))
        self._stall: tuple[Signal, Signal] | None = None
        if any(is_move(op) for schedule in self._schedules for op in schedule.ops):
            self._stall = (text.driven(text.net("run"), 1), text.driven(text.net("blocked")))
        for loop in filter(None, (self._loop, *_own_loops(self._body, outlined))):
            for counter, *_ in loop.levels:
                register = text.register(f"{loop.name}_count", bits_for(0, counter.hi))
                context.held[counter] = scope, register
        self._usage = usage_of(context, self._schedules)
        self._holding = list(self._hold_operators())
        self._declare_handshake()
        self._children = [Controller(context, child) for child in scope.children]
        self._serving = {
            call: child for child in self._children for call in child._scope.module.calls
        }
        for child in (child for child in scope.children if not child.module.is_process):
            child.running_for = [self._labels[call] for call in child.module.calls]
        self._stalls: _ByState = {}
        self._drives: _ByState = {}
        self._updates: _ByState = {}

    def _hold_operators(self) -> Iterator[Statement]:
        """While this module stalls, so do the operators that it has started."""
        text = self._scope.text
        if self._stall and self._usage.seats:
            # A wire would lead out of the block and back, so a simulator would run that twice.
            yield Assign(stalled := text.driven(text.net("stalled")), f"!{self._stall[0]}", "=")
            for row in self._usage.seats:
                self._scope.offer(row.stall, [f"{row.unit.name}_stall"], Driver([stalled]))

    def _declare_handshake(self) -> None:
        """A process says whether it is idle, and any other module when it is done."""
        scope, widths = self._scope, self._context.design.widths
        #: The parent's signals: what starts this module, and with which parameters.
        self._launch: list[Signal] = []
        self._on_start: list[Statement] = []
        if scope.parent is None:
            self._start = self._context.pins.control.start
            return
        call, outer = scope.module.calls[0], scope.parent.text

        def new_input(name: str, bits: int) -> Signal:
            self._launch.append(outer.driven(outer.net(f"{scope.instance}_{name}", bits)))
            return scope.input(name, bits, self._launch[-1])

        self._start = new_input("start", 1)
        self._end, self._has_ended = scope.output("idle" if isinstance(call, Task) else "done")
        if isinstance(call, Task):
            scope.text.wires.append(Assign(self._end, f"{self._state} == {self._idle}"))
            return
        scope.text.driven(self._end)
        if isinstance(call, Loop):
            self._on_start += (Assign(self._counter(level), "'0") for level in call.levels)
        for parameter in call.parameters if isinstance(call, Invoke) else ():
            name, bits = parameter.name or "parameter", widths[parameter]
            register = scope.text.register(name, bits)
            self._on_start.append(Assign(register, new_input(name, bits)))
            self._context.held[parameter] = scope, register

    def build(self) -> None:
        text, run = self._scope.text, self._stall and str(self._stall[0])
        starting = [*self._on_start, *self._go_to(block_at(self._body, 0))]
        if self._scope.parent is None:
            self._build_top()
        self._sequence(self._body, self._loop, [self._move_to(self._final)])
        driving: list[Statement] = [Case(self._state, self._stalls)] if self._stalls else []
        driving += self._holding
        driving += when(run, [Case(self._state, self._drives)] if self._drives else [])
        # Most modules are idle in most cycles, and then cost a simulator only this test.
        is_busy = f"{self._state} != {self._idle}"
        text.combinational += when(is_busy, driving)
        # Listing readers before writers lets Verilator update most registers in place.
        arms = {**dict(reversed(self._updates.items())), self._idle: starting}
        valid, next_valid = self._stages
        step: list[Statement] = [
            Assign(self._next, self._state, "="),
            Assign(next_valid, f"{valid} << 1", "="),
            Case(self._state, arms),
            Assign(self._state, self._next),
            Assign(valid, next_valid),
        ]
        steps = f"{is_busy} ? {run} : {self._start}" if run else f"{is_busy} || {self._start}"
        text.clocked.append(If(steps, step))
        text.clocked.append(If("!ap_rst_n", [Assign(self._state, self._idle)]))
        for child in self._children:
            child.build()

    def _build_top(self) -> None:
        text, pins = self._scope.text, self._context.pins
        is_done = " && ".join([f"{self._state} == {self._final}", *pins.drained])
        text.wires.append(Assign(pins.control.idle, f"{self._state} == {self._idle}"))
        text.wires.append(Assign(pins.control.done, is_done))
        self._updates[self._final] = [If(str(pins.control.done), [self._move_to(self._idle)])]
        if any(isinstance(cell, Fifos) for cell in self._context.design.netlist.cells()):
            text.wires.append(Assign(text.port("output", "ap_deadlock"), self._is_stuck()))

    def _is_stuck(self) -> str:
        """Waiting on a FIFO, or on processes of which all are done or stuck and one is stuck."""
        stuck = {}
        for child in self._children:
            port, stuck[child] = child._scope.output("stuck")
            child._scope.text.wires.append(Assign(port, child._is_stuck()))
        reasons = [str(self._stall[1])] if self._stall else []
        reasons += [str(net) for child, net in stuck.items() if not child._scope.module.is_process]
        regions = [node for node in self._labels if isinstance(node, Dataflow)]
        for region in (region for region in regions if not region.runs_freely):
            tasks = [self._serving[task] for task in region.tasks]
            still = " && ".join(f"({stuck[task]} || {task._has_ended})" for task in tasks)
            reasons.append(f"({still} && ({' || '.join(str(stuck[task]) for task in tasks)}))")
        free = [str(stuck[self._serving[task]]) for task in free_tasks(self._body)]
        if not self._context.design.interface.ends and not reasons and free:
            return " && ".join(free)
        waits = " || ".join(reasons) or "1'b0"
        return " && ".join([f"({waits})", *free]) if free else waits

    def _go_to(self, block: Block) -> list[Statement]:
        length = self._context.design.schedules[block].length
        first = Assign(self._stages.next.part(0, length), constant(1, length), "=")
        return [self._move_to(self._labels[block]), *[first] * (length > 1)]

    def _move_to(self, label: str) -> Statement:
        return Assign(self._next, label, "=")

    def _sequence(self, body: Sequence[Node], loop: Loop | None, after: list[Statement]) -> None:
        for position in range(0, len(body) - 1, 2):
            inner, onward = body[position + 1], self._go_to(block_at(body, position + 2))
            self._block(block_at(body, position), None, inner, onward)
            if isinstance(inner, Loop) and inner not in self._serving:
                self._sequence(inner.body, inner, onward)
            elif isinstance(inner, Branch):
                for arm in inner.arms:
                    self._sequence(arm.body, None, onward)
            else:
                assert isinstance(inner, Loop | Invoke | Dataflow)
                ended = " && ".join(str(child._has_ended) for child in self._started_by(inner))
                is_awaited = not (isinstance(inner, Dataflow) and inner.runs_freely)
                leaving = when(ended if is_awaited else None, onward)
                self._updates[self._labels[inner]] = [Comment(_title(inner)), *leaving]
        self._block(block_at(body, -1), loop, None, after)

    def _started_by(self, node: Loop | Invoke | Dataflow) -> list[Controller]:
        return [
            self._serving[call] for call in (node.tasks if isinstance(node, Dataflow) else [node])
        ]

    def _block(
        self, block: Block, ends: Loop | None, enters: Node | None, after: list[Statement]
    ) -> None:
        schedule = self._context.design.schedules[block]
        valid = self._stages.now.part(0, schedule.length) if schedule.length > 1 else None
        datapath = Datapath(self._context, schedule, self._usage)
        stalls: list[Statement] = []
        drives: list[Statement] = []
        updates: list[Statement] = [Comment(_title(ends))] if ends else []
        overlaps = schedule.ii is not None and schedule.ii < schedule.length
        if overlaps and valid:
            is_last = f"{valid} == {valid.bits}'(1) << {valid.bits - 1}"
            updates.append(If(is_last, after))
            if ends is self._loop:
                drives.append(If(is_last, [Assign(self._end, "1'b1", "=")]))
        for stage in reversed(range(schedule.length)):
            waits = Stage(datapath, stage)
            if self._stall:
                datapath.stalls(waits, *self._stall)
            ports = Stage(datapath, stage, after=waits)
            datapath.drives(ports)
            values = Stage(datapath, stage, after=ports, clocked=True)
            if stage == schedule.start[schedule.exit]:
                self._signal_exit(block, enters, ports, overlaps)
                if enters is not None:
                    choice = self._enter(enters, values, after)
                elif ends is None:
                    choice = after
                elif overlaps and valid:
                    choice = self._repeat(
                        ends, values, [Assign(self._stages.next.part(0, 1), "1'b1", "=")], []
                    )
                else:
                    choice = self._repeat(ends, values, self._go_to(block_at(ends.body, 0)), after)
                values.in_order += choice
            datapath.updates(values)
            for statements, made in ((stalls, waits), (drives, ports), (updates, values)):
                statements += when(valid and str(valid.part(stage, 1)), made.statements())
        if valid:
            updates += datapath.shifts(valid)
        for states, statements in (
            (self._stalls, stalls),
            (self._drives, drives),
            (self._updates, updates),
        ):
            if statements:
                states[self._labels[block]] = statements

    def _signal_exit(
        self, block: Block, enters: Node | None, values: Stage, overlaps: bool
    ) -> None:
        """Start the modules that run next, or tell the caller that this one is done."""
        module = self._scope.module
        if block is self._body[-1] and module.calls and not (module.is_process or overlaps):
            is_done = f"!({self._goes_on(self._loop, values)})" if self._loop else "1'b1"
            values.in_order.append(Assign(self._end, is_done, "="))
        if isinstance(enters, Loop | Invoke | Dataflow) and enters in self._labels:
            passed = enters.arguments if isinstance(enters, Invoke) else []
            for child in self._started_by(enters):
                start, *inputs = child._launch
                values.in_order.append(Assign(start, _runs(enters, values) or "1'b1", "="))
                for net, value in zip(inputs, passed, strict=True):
                    values.in_order.append(Assign(net, values.text(value, net.bits), "="))

    def _goes_on(self, loop: Loop, values: Stage) -> str:
        more = [_has_more(level, self._counter(level), values) or "1'b1" for level in loop.levels]
        return " && ".join(filter(None, (values.flag(loop.again), f"({' || '.join(more)})")))

    def _enter(self, node: Node, values: Stage, skip: list[Statement]) -> list[Statement]:
        if isinstance(node, Branch):
            taken = (
                when(values.flag(a.guard), self._go_to(block_at(a.body, 0))) for a in node.arms
            )
            return [*skip, *(statement for arm in taken for statement in arm)]
        assert isinstance(node, Loop | Invoke | Dataflow)
        start: list[Statement]
        if isinstance(node, Loop) and node not in self._labels:
            start = [Assign(self._counter(level), "'0") for level in node.levels]
            start += self._go_to(block_at(node.body, 0))
        else:
            start = [self._move_to(self._labels[node])]
        condition = _runs(node, values)
        return [If(condition, start, skip)] if condition else start

    def _counter(self, level: Level) -> Signal:
        return self._context.held[level.counter][1]

    def _repeat(
        self, loop: Loop, values: Stage, again: list[Statement], leave: list[Statement]
    ) -> list[Statement]:
        """An odometer: the innermost unfinished level steps, and those inside it restart."""
        choice = leave
        for position, level in enumerate(loop.levels):
            counter = self._counter(level)
            step: list[Statement] = [Assign(counter, f"{counter} + 1'b1")]
            step += [Assign(self._counter(inner), "'0") for inner in loop.levels[position + 1 :]]
            has_more = _has_more(level, counter, values)
            choice = [If(has_more, [*step, *again], choice)] if has_more else [*step, *again]
        goes_on = values.flag(loop.again)
        return [If(goes_on, choice, leave)] if goes_on else choice


def _stops(
    body: Sequence[Node], owner: str, outlined: Container[Node]
) -> Iterator[tuple[Node, str]]:
    """Each node that has a state, and the state's name."""
    for position, node in enumerate(body):
        if not isinstance(node, Block):
            if isinstance(node, Dataflow) or node in outlined:
                yield node, f"in_{node.name.partition('<')[0]}"
            else:
                yield from _stops(node.body, node.name, outlined)
        elif position + 1 < len(body):
            following = body[position + 1]
            assert not isinstance(following, Block)
            yield node, f"before_{following.name.partition('<')[0]}"
        else:
            yield node, f"end_of_{owner}" if position else owner


def _own_loops(body: Sequence[Node], outlined: Container[Node]) -> Iterator[Loop]:
    for node in body:
        if isinstance(node, Loop | Branch | Arm) and node not in outlined:
            yield from [node] if isinstance(node, Loop) else ()
            yield from _own_loops(node.body, outlined)


def _runs(node: Loop | Invoke | Dataflow, values: Stage) -> str:
    """When a region is entered; empty if it always is."""
    levels = node.levels if isinstance(node, Loop) else []
    tests = [values.flag(node.guard), *(_is_positive(level.trips, values) for level in levels)]
    return " && ".join(filter(None, tests))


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


def _title(node: Loop | Invoke | Dataflow) -> str:
    where = node.where
    kind = (
        "loop" if isinstance(node, Loop) else "call of" if isinstance(node, Invoke) else "dataflow"
    )
    return f"{kind} {node.name}" + (f", {where.file}:{where.line}" if where else "")
