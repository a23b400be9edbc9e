"""Give every lane its own operations, each scheduled as the first lane's is."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from attnsim._compiler.ir.ops import Op, Value, is_lane_number, sources, walk
from attnsim._compiler.ir.values import Values
from attnsim._compiler.schedule.check import check
from attnsim._compiler.schedule.result import Schedule
from attnsim._compiler.schedule.widths import Widths

_T = TypeVar("_T")


def spread(schedules: Collection[Schedule], widths: Widths) -> None:
    """Rewrite each schedule with an operation for each lane, and check it."""
    spreader = _Spreader(widths)
    for schedule in schedules:
        if any(op.lanes > 1 for op in schedule.ops):
            spreader.rewrite(schedule)
            check(schedule)


class _Spreader:
    def __init__(self, widths: Widths) -> None:
        self._widths, self._values = widths, Values()
        self._numbers: dict[Op, Sequence[Value]] = {}
        self._copies: dict[Op, list[Op]] = {}

    def rewrite(self, schedule: Schedule) -> None:
        wide = [op for op in schedule.ops if op.lanes > 1]
        for op in walk(wide, self._copies, enter=lambda op: op.lanes > 1):
            if is_lane_number(op):
                self._numbers[op] = self._count(op)
            elif op.lanes > 1:
                self._copies[op] = self._copy(op)
        schedule.block.effects = self._all(schedule.block.effects)
        schedule.ops = self._all(schedule.ops)
        schedule.operands = {op: sources(op.args) for op in schedule.ops}
        schedule.units = self._for_all(schedule.units)
        schedule.start = self._for_all(schedule.start)
        schedule.port = self._for_all(schedule.port)
        schedule.imports = self._for_all(schedule.imports)
        schedule.exports = set(self._all(schedule.exports))
        schedule.critical_path = self._in_first_lane(schedule.critical_path)
        if limit := schedule.limit:
            schedule.limit = replace(limit, ops=self._in_first_lane(limit.ops))
        schedule.edges = [
            edge._replace(before=self._in_lane(edge.before, n), after=self._in_lane(edge.after, n))
            for edge in schedule.edges
            for n in range(max(edge.before.lanes, edge.after.lanes))
        ]

    def _count(self, op: Op) -> Sequence[Value]:
        if op.kind == "lane":
            return range(op.lanes)
        return [self._values.rebuild(op, self._arguments(op, n)) for n in range(op.lanes)]

    def _copy(self, op: Op) -> list[Op]:
        """Nothing is folded, so that the schedule still holds."""
        copies = []
        for lane in range(op.lanes):
            copy = Op(op.kind, self._arguments(op, lane), op.lo, op.hi, target=op.target)
            copy.detail, copy.where, copy.born = op.detail, op.where, op.born
            copy.name, copy.binding, copy.rotation = op.name, op.binding, op.rotation
            copy.index = None if lane else op.index
            copy.banks = tuple(bank + lane * op.bank_step for bank in op.banks)
            self._widths[copy] = self._widths[op]
            copies.append(copy)
        return copies

    def _arguments(self, op: Op, lane: int) -> tuple[Value, ...]:
        return tuple(
            x
            if isinstance(x, int) or x.lanes == 1
            else (self._copies.get(x) or self._numbers[x])[lane]
            for x in op.args
        )

    def _in_lane(self, op: Op, lane: int) -> Op:
        return self._copies[op][lane] if op.lanes > 1 else op

    def _in_first_lane(self, ops: Collection[Op]) -> tuple[Op, ...]:
        return tuple(self._in_lane(op, 0) for op in ops)

    def _all(self, ops: Collection[Op]) -> list[Op]:
        return [copy for op in ops for copy in self._copies.get(op, (op,))]

    def _for_all(self, facts: Mapping[Op, _T]) -> dict[Op, _T]:
        return {copy: fact for op, fact in facts.items() for copy in self._copies.get(op, (op,))}
