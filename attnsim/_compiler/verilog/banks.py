"""Bind pipelined float operations to the lanes of shared operator banks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attnsim._compiler.ir.ops import Op
from attnsim._compiler.operators import OPERATORS
from attnsim._compiler.schedule.result import Schedule
from attnsim._compiler.verilog.expressions import Expressions
from attnsim._compiler.verilog.syntax import Assign, Instance, Module, Signal, Statement, constant

#: Anything quicker is a plain function call, followed by ordinary pipeline registers.
_LEAST_LATENCY = 2


class _Kind(NamedTuple):
    operator: str
    latency: int


class Lane(NamedTuple):
    kind: _Kind
    number: int
    #: The stage that hands over the operands.
    issue: int

    @property
    def answer(self) -> int:
        return self.issue + self.kind.latency


def _spans(schedule: Schedule) -> Iterator[tuple[Op, int, int]]:
    """Each banked operation, with the stages in which it enters and leaves its bank.

    Nearly all have a pipeline register just before or after them. The bank takes that over: the
    circuit is the same, and a simulator moves one row where it would move every lane.
    """
    start = schedule.start
    first_use: dict[Op, int] = {}
    for op in schedule.ops:
        for source in schedule.operands[op]:
            first_use[source] = min(first_use.get(source, start[op]), start[op])
    on_wire: dict[Op, int] = {}
    for op in schedule.ops:
        on_wire[op] = start[op] + (op.kind == "read")
        if op.kind == "core" and schedule.units[op].latency >= _LEAST_LATENCY:
            enters, leaves = start[op], schedule.ready(op)
            if max((on_wire.get(s, 0) for s in schedule.operands[op]), default=0) < enters:
                enters -= 1
            elif first_use.get(op, schedule.length - 1) > leaves:
                leaves += 1
            on_wire[op] = leaves
            yield op, enters, leaves


class Banks:
    """One process's banks. Blocks run one at a time, so each numbers its lanes from zero."""

    def __init__(self, module: Module, name: str, schedules: Sequence[Schedule], run: str) -> None:
        self.lanes: dict[Schedule, dict[Op, Lane]] = {schedule: {} for schedule in schedules}
        self._busy: Counter[tuple[_Kind, Schedule, int]] = Counter()
        for schedule in schedules:
            for op, enters, leaves in sorted(_spans(schedule), key=lambda span: span[1]):
                kind = _Kind(op.detail, leaves - enters)
                slot = (kind, schedule, enters % (schedule.ii or schedule.length))
                self.lanes[schedule][op] = Lane(kind, self._busy[slot], enters)
                self._busy[slot] += 1
        sizes: dict[_Kind, int] = {}
        for (kind, _, _), lanes in self._busy.items():
            sizes[kind] = max(sizes.get(kind, 0), lanes)
        self._signals = {k: _build(module, name, k, lanes, run) for k, lanes in sizes.items()}

    def rest(self) -> list[Statement]:
        return [Assign(signals["lanes_i"], "'0") for signals in self._signals.values()]

    def issue(self, op: Op, schedule: Schedule, values: Expressions) -> list[Statement]:
        kind, lane, stage = self.lanes[schedule][op]
        signals, sizes = self._signals[kind], OPERATORS[op.detail].operand_bits
        busy = self._busy[kind, schedule, stage % (schedule.ii or schedule.length)]
        return [
            Assign(signals["lanes_i"], constant(busy, 32)),
            *(
                Assign(signals[pin].lane(lane, bits), values.text(operand, bits))
                for pin, operand, bits in zip(("a_i", "b_i"), op.args, sizes, strict=False)
            ),
        ]

    def result(self, lane: Lane) -> Signal:
        bits = OPERATORS[lane.kind.operator].result_bits
        return self._signals[lane.kind]["y_o"].lane(lane.number, bits)


def _build(module: Module, owner: str, kind: _Kind, lanes: int, run: str) -> dict[str, Signal]:
    """The operand registers are the bank's first stage."""
    operator = OPERATORS[kind.operator]
    name = module.unique(f"{owner}_{operator.name}")
    a_bits, b_bits = (*operator.operand_bits, 1)[:2]
    signals = {
        "lanes_i": module.register(f"{name}_lanes", 32),
        "a_i": module.register(f"{name}_a", lanes * a_bits),
        "b_i": module.register(f"{name}_b", lanes * b_bits, None if b_bits > 1 else 0),
        "y_o": module.net(f"{name}_y", lanes * operator.result_bits),
    }
    parameters: dict[str, int | str] = {
        "OP": f'"{operator.name}"',
        "A_WIDTH": a_bits,
        "B_WIDTH": b_bits,
        "Y_WIDTH": operator.result_bits,
        "LANES": lanes,
        "LATENCY": kind.latency - 1,
    }
    connections: dict[str, str | Signal] = {"clk_i": module.clock, "en_i": run, **signals}
    module.instances.append(Instance("attnsim_op_bank", name, parameters, connections))
    return signals
