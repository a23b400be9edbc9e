"""Print each pool as rows of operators, and give every operation its seat in one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from attnsim._compiler.design import Design
from attnsim._compiler.ir.ops import Op, Value, bounds
from attnsim._compiler.netlist import Pool
from attnsim._compiler.operators.catalogue import OPERATORS
from attnsim._compiler.schedule.costs import Unit
from attnsim._compiler.schedule.result import Schedule
from attnsim._compiler.schedule.widths import Widths
from attnsim._compiler.verilog.scope import Scope, Wire
from attnsim._compiler.verilog.syntax import Instance, Signal, constant


@dataclass(eq=False)
class Row:
    """Some of a pool's operators, as one instance."""

    unit: Unit
    seats: range
    #: From the stage that hands over the operands to the answer.
    stages: int
    operand_bits: tuple[int, ...] = ()
    result_bits: int = 0

    @property
    def request(self) -> Wire:
        return Wire(self, 0, "operands")

    @property
    def stall(self) -> Wire:
        return Wire(self, 0, "stall")

    @property
    def results(self) -> Wire:
        return Wire(self, 0, "results")


class Seat(NamedTuple):
    """An operation's operator, and the stage that hands over its operands."""

    row: Row
    number: int
    issue: int

    @property
    def answer(self) -> int:
        return self.issue + self.row.stages


def hold_pools(scope: Scope, design: Design) -> dict[Schedule, dict[Op, Seat]]:
    """Build a module's pools, and seat all the operations that they serve.

    Nearly every float operation has a pipeline register just before or after it. A row that is one
    stage deeper takes that over: the circuit is the same, and a simulator moves one row where it
    would move every operand. So a pool has such a row, and a plain one of as few seats as will do.
    """
    pools = scope.module.pools
    schedules = dict.fromkeys(design.schedules[b] for pool in pools.values() for b in pool.seats)
    plain = {unit: 0 if unit.name in OPERATORS else pool.size for unit, pool in pools.items()}
    while True:
        rows = {
            unit: (
                Row(unit, range(count), unit.latency),
                Row(unit, range(count, pools[unit].size), unit.latency + 1),
            )
            for unit, count in plain.items()
        }
        lacking: Counter[Unit] = Counter()
        seats = {each: dict(_seat(each, pools, rows, lacking)) for each in schedules}
        if not lacking:
            break
        plain |= {unit: min(count, pools[unit].size) for unit, count in lacking.items()}
    users: dict[Row, list[Op]] = {}
    for op, seat in (pair for seated in seats.values() for pair in seated.items()):
        users.setdefault(seat.row, []).append(op)
    for row, ops in users.items():
        _build(scope, row, ops, design.widths)
    return seats


def _seat(
    schedule: Schedule,
    pools: Mapping[Unit, Pool],
    rows: Mapping[Unit, tuple[Row, Row]],
    lacking: Counter[Unit],
) -> Iterator[tuple[Op, Seat]]:
    """Where a pool's plain row proves too short, `lacking` gets the length to try next."""
    start, period = schedule.start, schedule.ii or schedule.length
    first_use: dict[Op, int] = {}
    for op in schedule.ops:
        for source in schedule.operands[op]:
            first_use[source] = min(first_use.get(source, start[op]), start[op])
    on_wire: dict[Op, int] = {}
    taken: Counter[tuple[Row, int]] = Counter()
    for op in schedule.ops:
        unit, on_wire[op] = schedule.units[op], start[op] + (op.kind == "read")
        if not unit.is_shared:
            continue
        (plain, deep), allowed = rows[unit], pools[unit].seats[schedule.block]
        can_enter_early = (
            max((on_wire.get(s, 0) for s in schedule.operands[op]), default=0) < start[op]
        )
        can_leave_late = first_use.get(op, schedule.length - 1) > schedule.ready(op)
        choices = [(deep, start[op] - 1)] * can_enter_early + [(deep, start[op])] * can_leave_late
        for row, issue in [*choices, (plain, start[op])]:
            seat = max(row.seats.start, allowed.start) + taken[row, issue % period]
            is_free = seat < min(row.seats.stop, allowed.stop)
            if is_free or row is plain:
                taken[row, issue % period] += 1
                on_wire[op] = issue + row.stages
                yield op, Seat(row, seat - row.seats.start, issue)
                if not is_free:
                    lacking[unit] = max(lacking[unit], seat + 1)
                break


def operands_of(op: Op, widths: Widths) -> tuple[Value, ...]:
    """A multiplier takes the wider one first."""
    return tuple(sorted(op.args, key=lambda x: -widths[x])) if op.kind == "mul" else op.args


def use_dsp(unit: Unit) -> str | None:
    """Vivado's attribute for what BIND_OP asks."""
    return unit.impl and f'use_dsp = "{"no" if unit.impl == "fabric" else "yes"}"'


def _build(scope: Scope, row: Row, ops: list[Op], widths: Widths) -> None:
    parameters: dict[str, int | str]
    if operator := OPERATORS.get(row.unit.name):
        module, parameters = "attnsim_op_bank", {"OP": f'"{operator.name}"'}
        row.operand_bits, row.result_bits = operator.operand_bits, operator.result_bits
    else:
        is_signed = any(bounds(x)[0] < 0 for op in ops for x in op.args)
        module = "attnsim_int_operators"
        parameters = {"OP": f'"{ops[0].kind}"', "SIGNED": constant(is_signed, 1)}
        if row.unit.is_sequential:
            parameters["SEQUENTIAL"] = constant(1, 1)
        row.result_bits = max(widths[op] for op in ops)
        columns = zip(*(operands_of(op, widths) for op in ops), strict=True)
        needed = [max(widths[x] + (is_signed and bounds(x)[0] >= 0) for x in c) for c in columns]
        row.operand_bits = tuple(
            min(n, row.result_bits) if ops[0].kind == "mul" else n for n in needed
        )
    text, size = scope.text, len(row.seats)
    name = text.unique(row.unit.name)
    busy, stall = text.net(f"{name}_busy", 32), text.net(f"{name}_stall")
    operands = [
        text.net(f"{name}_{pin}", size * n) for pin, n in zip("ab", row.operand_bits, strict=False)
    ]
    results = scope.sources[row.results] = text.net(f"{name}_y", size * row.result_bits)
    scope.sinks |= {row.request: [busy, *operands], row.stall: [stall]}
    a_bits, b_bits = (*row.operand_bits, 1)[:2]
    parameters |= {"A_WIDTH": a_bits, "B_WIDTH": b_bits, "Y_WIDTH": row.result_bits}
    parameters |= {"LANES": size, "LATENCY": row.stages}
    connections: dict[str, str | Signal] = {
        "clk_i": text.clock,
        "en_i": f"!{stall}",
        "lanes_i": busy,
    }
    connections |= {
        "a_i": operands[0],
        "b_i": operands[1] if operands[1:] else "'0",
        "y_o": results,
    }
    text.instances.append(Instance(module, name, parameters, connections, use_dsp(row.unit)))
