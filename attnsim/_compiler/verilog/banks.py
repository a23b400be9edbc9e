"""Bind pipelined float operations to the lanes of shared operator banks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from attnsim._compiler.ir.ops import Op
from attnsim._compiler.schedule.result import Schedule
from attnsim._compiler.verilog.expressions import Expressions
from attnsim._compiler.verilog.syntax import Assign, Instance, Module, Signal, Statement, constant
from attnsim._operators import OPERATORS

#: Anything quicker is a plain function call, followed by ordinary pipeline registers.
_LEAST_LATENCY = 2
_Kind = tuple[str, int]


class Banks:
    """One process's banks. Blocks run one at a time, so each numbers its lanes from zero."""

    def __init__(self, module: Module, name: str, schedules: Sequence[Schedule], run: str) -> None:
        #: By operation and block: its bank, its lane, and the lanes that are busy in its slot.
        self._lanes: dict[tuple[Op, Schedule], tuple[_Kind, int]] = {}
        self._busy: Counter[tuple[_Kind, Schedule, int]] = Counter()
        for schedule in schedules:
            for op in schedule.ops:
                if op.kind == "core" and schedule.units[op].latency >= _LEAST_LATENCY:
                    kind = (op.detail, schedule.units[op].latency)
                    self._lanes[op, schedule] = (
                        kind,
                        self._busy[kind, schedule, schedule.slot(op)],
                    )
                    self._busy[kind, schedule, schedule.slot(op)] += 1
        sizes: dict[_Kind, int] = {}
        for (kind, _, _), lanes in self._busy.items():
            sizes[kind] = max(sizes.get(kind, 0), lanes)
        self._signals = {
            kind: _build(module, name, kind, lanes, run) for kind, lanes in sizes.items()
        }

    def holds(self, op: Op, schedule: Schedule) -> bool:
        return (op, schedule) in self._lanes

    def rest(self) -> list[Statement]:
        return [Assign(signals["lanes_i"], "'0") for signals in self._signals.values()]

    def issue(self, op: Op, schedule: Schedule, values: Expressions) -> list[Statement]:
        kind, lane = self._lanes[op, schedule]
        signals, sizes = self._signals[kind], OPERATORS[op.detail].operand_bits
        busy = constant(self._busy[kind, schedule, schedule.slot(op)], 32)
        return [
            Assign(signals["lanes_i"], busy),
            *(
                Assign(signals[pin].lane(lane, bits), values.text(operand, bits))
                for pin, operand, bits in zip(("a_i", "b_i"), op.args, sizes, strict=False)
            ),
        ]

    def result(self, op: Op, schedule: Schedule) -> Signal:
        kind, lane = self._lanes[op, schedule]
        return self._signals[kind]["y_o"].lane(lane, OPERATORS[op.detail].result_bits)


def _build(module: Module, owner: str, kind: _Kind, lanes: int, run: str) -> dict[str, Signal]:
    """The operand registers are the operator's first stage."""
    operator, latency = OPERATORS[kind[0]], kind[1]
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
    }
    parameters |= {"Y_WIDTH": operator.result_bits, "LANES": lanes, "LATENCY": latency - 1}
    connections: dict[str, str | Signal] = {"clk_i": module.clock, "en_i": run, **signals}
    module.instances.append(Instance("attnsim_op_bank", name, parameters, connections))
    return signals
