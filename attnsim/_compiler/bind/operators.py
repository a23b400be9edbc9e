"""Let operations that never run in one cycle take turns on the costly operators."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from attnsim._compiler.bind.waves import Waves
from attnsim._compiler.ir.regions import Block, If, Invoke, Loop, Node
from attnsim._compiler.netlist import Module, Pool
from attnsim._compiler.schedule.costs import Unit
from attnsim._compiler.schedule.result import Schedule


def share_operators(top: Module, schedules: Mapping[Block, Schedule], waves: Waves) -> None:
    """Fill in the pools. Processes never share, since each stalls by itself."""
    for module in top.tree():
        if module.has_own_operators:
            _Seater(module, schedules, waves).seat(module.body, Counter())


def busiest_cycle(schedule: Schedule) -> Counter[Unit]:
    """How many of each shared operator a block needs at once."""
    busy: Counter[tuple[Unit, int]] = Counter()
    for op, unit in schedule.units.items():
        if unit.is_shared:
            busy[unit, schedule.slot(op)] += op.lanes
    most: Counter[Unit] = Counter()
    for (unit, _), count in busy.items():
        most[unit] = max(most[unit], count)
    return most


class _Seater:
    def __init__(self, owner: Module, schedules: Mapping[Block, Schedule], waves: Waves) -> None:
        self._pools, self._schedules, self._waves = owner.pools, schedules, waves
        self._instances = {call: module for module in owner.tree() for call in module.calls}
        self._seated: dict[Module, Counter[Unit]] = {}

    def seat(self, body: Sequence[Node], taken: Counter[Unit]) -> Counter[Unit]:
        """Seat a body's blocks after the first `taken` operators. Returns how many it reaches."""
        reached = Counter(taken)
        for schedule in (self._schedules[node] for node in body if isinstance(node, Block)):
            for unit, count in busiest_cycle(schedule).items():
                seats = range(taken[unit], taken[unit] + count)
                self._pools.setdefault(unit, Pool(unit)).seats[schedule] = seats
                reached[unit] = max(reached[unit], seats.stop)
        for wave in self._waves(body):
            together = taken
            for node in wave:
                together = self._seat_region(node, together)
            reached |= together
        return reached

    def _seat_region(self, node: Node, taken: Counter[Unit]) -> Counter[Unit]:
        if isinstance(node, Loop):
            return self.seat(node.body, taken)
        reached = Counter(taken)
        if isinstance(node, If):
            for arm in node.arms:
                reached |= self.seat(arm.body, taken)
        elif isinstance(node, Invoke) and not (module := self._instances[node]).has_own_operators:
            if module not in self._seated:
                self._seated[module] = self.seat(module.body, taken)
            reached |= self._seated[module]
        return reached
