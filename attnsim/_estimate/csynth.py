"""Latency by csynth's rules, which never run the kernel: they add up the worst and best paths."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, prod

from attnsim._compiler.design import Design
from attnsim._compiler.ir.logic import excludes
from attnsim._compiler.ir.ops import Value, bounds
from attnsim._compiler.ir.regions import Block, Dataflow, Level, Loop, Node

#: Past this, a trip count is bounded only by its type, and csynth prints `?`.
_MOST_TRIPS = (1 << 31) - 2


def latency_bounds(design: Design) -> tuple[int | None, int | None]:
    """The least and most cycles. None is csynth's `?`."""
    least, most = (_Path(design, longest).body(design.body) - 1 for longest in (False, True))
    return (None, None) if most == inf else (int(least), int(most))


class _Path:
    def __init__(self, design: Design, longest: bool) -> None:
        self._design, self._longest = design, longest

    def body(self, body: Sequence[Node]) -> float:
        total = 0.0
        branches: list[tuple[Value, float]] = []
        for node in body:
            if isinstance(node, Block):
                total += self._design.schedules[node].length
            elif isinstance(node, Loop | Dataflow) and (self._longest or node.guard == 1):
                cycles = self._loop(node) if isinstance(node, Loop) else self._dataflow(node)
                before = [end for guard, end in branches if not excludes(guard, node.guard)]
                branches.append((node.guard, max(before, default=0) + cycles))
        return total + max((end for _, end in branches), default=0)

    def _trips(self, loop: Loop, level: Level) -> float:
        if isinstance(level.trips, int) and loop.again == 1:
            return level.trips
        if level.tripcount is not None:
            return level.tripcount[self._longest]
        if level.trips is None or bounds(level.trips)[1] > _MOST_TRIPS:
            return inf if self._longest else 0
        least, most = bounds(level.trips)
        return most if self._longest else max(0, least) if loop.again == 1 else 1

    def _loop(self, loop: Loop) -> float:
        trips = prod(self._trips(loop, level) for level in loop.levels)
        if not trips > 0:
            return 0
        if schedule := self._design.pipeline(loop):
            return (trips - 1) * (schedule.ii or 1) + schedule.length + 1
        return trips * self.body(loop.body)

    def _dataflow(self, region: Dataflow) -> float:
        return max(self.body(task.body) for task in region.body if not isinstance(task, Block))
