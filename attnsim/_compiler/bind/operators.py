"""Let operations that never run in one cycle take turns on the costly operators."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import or_

from attnsim._compiler.bind.waves import Waves
from attnsim._compiler.ir.regions import Block, If, Invoke, Loop, Node
from attnsim._compiler.netlist import Module, Pool
from attnsim._compiler.schedule.costs import Unit
from attnsim._compiler.schedule.result import Schedule


def share_operators(top: Module, schedules: Mapping[Block, Schedule], waves: Waves) -> None:
    """Fill in the pools. Processes never share, since each stalls by itself."""
    for module in top.tree():
        if module.has_own_operators:
            seater = _Seater(module, schedules, waves)
            if seater.merge_fed_back():
                seater = _Seater(module, schedules, waves)
            seater.seat_all()


def busiest_cycle(schedule: Schedule, stand_ins: Mapping[Unit, Unit]) -> Counter[Unit]:
    """How many of each shared operator a block needs at once, if some stand in for others."""
    busy: Counter[tuple[Unit, int]] = Counter()
    for op, unit in schedule.units.items():
        if unit.is_shared:
            busy[stand_ins.get(unit, unit), schedule.slot(op)] += op.lanes
    most: Counter[Unit] = Counter()
    for (unit, _), count in busy.items():
        most[unit] = max(most[unit], count)
    return most


class _Seater:
    """A pool is as large as the busiest wave needs, in whatever order the source has its calls."""

    def __init__(
        self,
        owner: Module,
        schedules: Mapping[Block, Schedule],
        waves: Waves,
        stand_ins: Mapping[Unit, Unit] | None = None,
    ) -> None:
        self._stand_ins = stand_ins or {}
        self._owner, self._schedules, self._waves = owner, schedules, waves
        self._instances = {call: module for module in owner.tree() for call in module.calls}
        self._needs: dict[Node, Counter[Unit]] = {}

    def merge_fed_back(self) -> bool:
        """Let an accumulator's operator, which answers a stage early, serve the other operations.

        It does so only if fewer operators are then built. Returns whether it does.
        """
        most = self._most([self._owner.body])
        early = {unit: unit._replace(latency=unit.latency - 1) for unit in most}
        if not (stand_ins := {unit: other for unit, other in early.items() if other in most}):
            return False
        trial = _Seater(self._owner, self._schedules, self._waves, stand_ins)
        if trial._most([self._owner.body]).total() >= most.total():
            return False
        for schedule in (self._schedules[node] for node in self._needs if isinstance(node, Block)):
            schedule.units = {op: stand_ins.get(unit, unit) for op, unit in schedule.units.items()}
        return True

    def seat_all(self) -> None:
        body = self._owner.body
        for unit in self._most([body]):
            self._seat(body, self._owner.pools.setdefault(unit, Pool(unit)), 0)

    def _seat(self, body: Sequence[Node], pool: Pool, first: int) -> None:
        # A function keeps the seats of its first call, so the busiest wave goes first and leaves no
        # operator idle. Seats that later waves overlap do no harm: a wave's calls run in turn.
        for wave in sorted(self._steps(body), key=lambda wave: -self._together(wave)[pool.unit]):
            taken = first
            for node in wave:
                if not (count := self._need(node)[pool.unit]):
                    continue
                if isinstance(node, Block):
                    pool.seats.setdefault(node, range(taken, taken + count))
                for inner in sorted(self._bodies(node), key=lambda b: -self._most([b])[pool.unit]):
                    self._seat(inner, pool, taken)
                taken += count

    def _need(self, node: Node) -> Counter[Unit]:
        if node not in self._needs:
            self._needs[node] = (
                busiest_cycle(self._schedules[node], self._stand_ins)
                if isinstance(node, Block)
                else self._most(self._bodies(node))
            )
        return self._needs[node]

    def _together(self, wave: Iterable[Node]) -> Counter[Unit]:
        return sum(map(self._need, wave), Counter[Unit]())

    def _most(self, bodies: Iterable[Sequence[Node]]) -> Counter[Unit]:
        waves = (wave for body in bodies for wave in self._steps(body))
        return reduce(or_, map(self._together, waves), Counter[Unit]())

    def _steps(self, body: Sequence[Node]) -> list[list[Node]]:
        return [[block] for block in body[::2]] + self._waves(body)

    def _bodies(self, node: Node) -> list[Sequence[Node]]:
        """Those inside a region that use this module's operators, one at a time."""
        if isinstance(node, If):
            return [arm.body for arm in node.arms]
        if isinstance(node, Invoke) and not (module := self._instances[node]).has_own_operators:
            return [module.body]
        return [node.body] if isinstance(node, Loop) else []
