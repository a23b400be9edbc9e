"""Whether two calls need the same hardware, once their arrays and parameters are set aside."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from attnsim._compiler.ir.ops import Op, Transfer, Value, is_wiring, walk
from attnsim._compiler.ir.regions import Block, Invoke, Loop, Node, control_values, nodes
from attnsim._compiler.ir.storage import Memory
from attnsim._compiler.netlist import End, Ram
from attnsim._compiler.schedule.result import Schedule
from attnsim._compiler.schedule.widths import Widths


class Likeness(NamedTuple):
    """Calls with equal `circuit`s differ only in their `ends`, which correspond by position."""

    circuit: Hashable
    ends: list[End]


class Describer:
    """Writes out a call's whole schedule, with its values and ends numbered as they appear."""

    def __init__(
        self, schedules: Mapping[Block, Schedule], widths: Widths, rams: Mapping[Memory, Ram]
    ) -> None:
        self._schedules, self._widths, self._rams = schedules, widths, rams
        self._facts: list[Hashable] = []
        self._numbers: dict[Op, int] = {}
        self._ends: dict[End, int] = {}

    def likeness(self, call: Invoke) -> Likeness:
        self._facts, self._numbers, self._ends = [call.call.symbol], {}, {}
        self._declare(call.parameters)
        for node in nodes(call.body):
            self._node(node)
        return Likeness(tuple(self._facts), list(self._ends))

    def _declare(self, held: list[Op]) -> None:
        for op in held:
            self._numbers[op] = len(self._numbers)
            self._facts.append((op.kind, op.lo, op.hi, self._widths[op]))

    def _node(self, node: Node) -> None:
        if not isinstance(node, Block):
            self._facts.append(
                (type(node).__name__, len(node.body), *map(self._name, control_values(node)))
            )
            if isinstance(node, Loop):
                self._declare([level.counter for level in node.levels])
            elif isinstance(node, Invoke):
                self._declare(node.parameters)
            return
        schedule = self._schedules[node]
        self._facts.append((schedule.ii, schedule.length))
        for op in schedule.ops:
            timing = (schedule.start[op], schedule.units[op], op in schedule.exports)
            self._facts.append((timing, self._access(op, schedule) if op.target else None))
            self._describe(op)

    def _describe(self, op: Op) -> None:
        # One FIFO of an array is as good as another.
        is_one_fifo = op.target is not None and op.target.kind == "stream" and len(op.banks) == 1
        arguments = (op.args[0], *op.args[2:]) if is_one_fifo else op.args
        detail = op.detail.word_bytes if isinstance(op.detail, Transfer) else op.detail
        shape = (op.kind, detail, op.lo < 0, op.lanes, self._widths[op])
        self._facts.append((shape, *map(self._name, arguments)))
        self._numbers[op] = len(self._numbers)

    def _name(self, value: Value) -> Hashable:
        """A constant stands for itself, and so does a value from outside the call."""
        if isinstance(value, int):
            return value
        if value not in self._numbers:
            for op in walk([value], self._numbers, is_wiring):
                if is_wiring(op):
                    self._describe(op)
        return (self._numbers[value],) if value in self._numbers else value

    def _access(self, op: Op, schedule: Schedule) -> Hashable:
        memory, layout = op.memory, list[Hashable]()
        if memory.kind == "stream":
            ends: list[End] = [(memory, bank) for bank in op.banks]
            layout += (memory.bits, memory.is_external, len(op.banks) > 1 and op.banks)
        elif bundle := memory.bundle:
            ends = [(memory, 0), (bundle, 0)]
            layout += (bundle.data_bits,)
        else:
            ends = [(memory, 0)]
            layout += (memory.bits, memory.banks, op.banks, op.bank_step, bool(op.rotation))
            if ram := self._rams.get(memory):
                ends = [(memory, ram.port_of(op, schedule))]
                layout += (ram.addresses, ram.address_bits, memory.is_external)
        return (*layout, *(self._ends.setdefault(end, len(self._ends)) for end in ends))
