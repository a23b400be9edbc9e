"""Give every lane its own operations, each scheduled as the first lane's is."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from attnsim._compiler.ir.ops import Op, Value, is_lane_number, sources, walk
from attnsim._compiler.ir.regions import Block
from attnsim._compiler.ir.values import Values
from attnsim._compiler.schedule.check import check
from attnsim._compiler.schedule.result import Edge, Schedule
from attnsim._compiler.schedule.widths import Widths

_T = TypeVar("_T")


def spread(
    schedules: Mapping[Block, Schedule], widths: Widths
) -> tuple[dict[Block, Schedule], Widths]:
    """The schedules with an operation for each lane, checked; and the widths of them all."""
    spreader = _Spreader(widths.copy())
    return {block: spreader.spread(each) for block, each in schedules.items()}, spreader.widths


class _Spreader:
    def __init__(self, widths: Widths) -> None:
        self.widths, self._values = widths, Values()
        self._numbers: dict[Op, Sequence[Value]] = {}
        self._copies: dict[Op, list[Op]] = {}

    def spread(self, schedule: Schedule) -> Schedule:
        if not (wide := [op for op in schedule.ops if op.lanes > 1]):
            return schedule
        for op in walk(wide, self._copies, enter=lambda op: op.lanes > 1):
            if is_lane_number(op):
                self._numbers[op] = self._count(op)
            elif op.lanes > 1:
                self._copies[op] = self._copy(op)
        ops, limit = self._all(schedule.ops), schedule.limit
        made = replace(
            schedule,
            ops=ops,
            operands={op: sources(op.args) for op in ops},
            units=self._for_all(schedule.units),
            start=self._for_all(schedule.start),
            port=self._for_all(schedule.port),
            imports=self._for_all(schedule.imports),
            exports=set(self._all(schedule.exports)),
            critical_path=self._in_first_lane(schedule.critical_path),
            limit=limit and replace(limit, ops=self._in_first_lane(limit.ops)),
            edges=[
                Edge(self._in_lane(before, lane), self._in_lane(after, lane), gap, distance)
                for before, after, gap, distance in schedule.edges
                for lane in range(max(before.lanes, after.lanes))
            ],
        )
        check(made)
        return made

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
            self.widths[copy] = self.widths[op]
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
