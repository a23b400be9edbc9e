"""Latency by csynth's rules, which never run the kernel: they add up its worst and best paths."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, prod
from typing import NamedTuple

from attnsim._compiler.design import Design
from attnsim._compiler.ir.logic import excludes
from attnsim._compiler.ir.ops import Value, bounds
from attnsim._compiler.ir.regions import Block, Dataflow, Level, Loop, Node, Task, effects
from attnsim._compiler.ir.storage import Memory
from attnsim._estimate.overlap import Step, call_depth, in_waves
from attnsim._estimate.split_ports import reported_ii

#: Past this, a trip count is bounded only by its type, and csynth prints `?`.
_MOST_TRIPS = (1 << 30) - 1
#: Vitis makes each pipelined loop a function, whose start and end take this long.
_WRAPPER_CYCLES = 2


def latency_bounds(design: Design) -> tuple[int | None, int | None]:
    """The least and most cycles. None is csynth's `?`."""
    least, most = (_Path(design, longest).function(design.body) for longest in (False, True))
    return (None, None) if most == inf else (int(least), int(most))


class _Run(NamedTuple):
    start: float
    end: float
    #: The cycles from a word's entry to its exit, where the process is a single pipeline.
    fill: float | None


class _Path:
    def __init__(self, design: Design, longest: bool) -> None:
        self._design, self._longest = design, longest

    def function(self, body: Sequence[Node], depth: int = 1) -> float:
        """The last state overlaps the caller's next, and a lone loop needs no wrapper."""
        is_lone = len(body) == 3 and (isinstance(body[1], Dataflow) or self._is_pipeline(body))
        return max(0, self.body(body, depth) - 1 - 2 * is_lone)

    def body(self, body: Sequence[Node], depth: int = 1) -> float:
        """`depth` is how many calls enclose it."""
        total = sum(self._design.schedules[n].length for n in body if isinstance(n, Block))
        return total + self._waves(body, depth)

    def _waves(self, body: Sequence[Node], depth: int) -> float:
        """Of branches that exclude each other, only the longest counts."""
        ends: list[tuple[Value, float]] = []
        for wave in in_waves(body, depth):
            if self._longest or wave[0].guard == 1:
                cycles = max(self._step(step, depth) for step in wave)
                before = [end for guard, end in ends if not excludes(guard, wave[0].guard)]
                ends.append((wave[0].guard, max(before, default=0) + cycles))
        return max((end for _, end in ends), default=0)

    def _step(self, step: Step, depth: int) -> float:
        if len(step.nodes) > 1:
            return self._waves(step.nodes, depth + 1) + 1
        (node,) = step.nodes
        if isinstance(node, Dataflow):
            return self._dataflow(node) + 1
        assert isinstance(node, Loop)
        return self._loop(node)

    def _loop(self, loop: Loop) -> float:
        trips = self._trips(loop)
        if not trips:
            return 0
        if schedule := self._design.pipeline(loop):
            # A flattened nest spends a stage on finding its counters.
            stages = schedule.length + (len(loop.levels) > 1)
            ii = reported_ii(schedule)
            return (trips - 1) * ii + max(stages - (schedule.ii or 1) + ii, 2) + _WRAPPER_CYCLES
        return trips * self.body(loop.body, len(loop.calls))

    def _trips(self, loop: Loop) -> float:
        counts = [self._count(loop, level) for level in loop.levels]
        return prod(counts) if all(counts) else 0

    def _count(self, loop: Loop, level: Level) -> float:
        if isinstance(level.trips, int) and loop.again == 1:
            return level.trips
        if level.tripcount is not None:
            return level.tripcount[self._longest]
        if level.trips is None or bounds(level.trips)[1] > _MOST_TRIPS:
            return inf if self._longest else 0
        least, most = bounds(level.trips)
        return most if self._longest else max(0, least) if loop.again == 1 else 1

    def _is_pipeline(self, body: Sequence[Node]) -> bool:
        return len(body) == 3 and isinstance(body[1], Loop) and bool(self._design.pipeline(body[1]))

    def _dataflow(self, region: Dataflow) -> float:
        tasks = [task for task in region.body if isinstance(task, Task)]
        around = [task.body[1] for task in tasks if len(task.body) == 3]
        repeated = [loop for loop in around if isinstance(loop, Loop) and loop.repeats_region]
        if not repeated:
            return self._processes([task.body for task in tasks])[0]
        first, interval = self._processes([loop.body for loop in repeated])
        trips = self._trips(repeated[0])
        return trips and first + 2 + (trips > 1 and (trips - 1) * interval)

    def _processes(self, bodies: Sequence[Sequence[Node]]) -> tuple[float, float]:
        """A region's latency and interval.

        A buffer's reader starts when its writer ends. A FIFO's reader starts with its writer, and
        csynth sees it wait for words only where both are single pipelines.
        """
        buffers: dict[Memory, _Run] = {}
        fifos: dict[Memory, _Run] = {}
        started: dict[Memory, float] = {}
        latency = interval = 0.0
        for body in bodies:
            own, used = self.function(body, call_depth(body)), {op.memory for op in effects(body)}
            fill, feeders = self._fill(body, own), [fifos[m] for m in used if m in fifos]
            after = [buffers[memory].end + 1 for memory in used if memory in buffers]
            start = max([0, *after, *(run.start + (run.fill or 0) for run in feeders)])
            # Two processes that share an array argument are started together, whatever else holds.
            start = min([start, *(started[memory] for memory in used if memory in started)])
            started |= {memory: start for memory in used if memory.kind == "array_port"}
            paced = [run.end + fill for run in feeders if fill is not None and run.fill is not None]
            run = _Run(start, max([start + own, *paced]), fill)
            for op in effects(body):
                if op.kind in ("write", "set"):
                    buffers[op.memory] = run
                elif op.kind == "push" and not op.memory.is_token:
                    fifos[op.memory] = run
            latency, interval = max(latency, run.end), max(interval, own + 1)
        return latency, interval

    def _fill(self, body: Sequence[Node], cycles: float) -> float | None:
        loop = body[1] if self._is_pipeline(body) and cycles < inf else None
        if not isinstance(loop, Loop) or not (schedule := self._design.pipeline(loop)):
            return None
        return max(0, cycles - self._trips(loop) * reported_ii(schedule))
